import { claudeWording } from '../anthropic/errors.ts';
import type { Dialect, HttpError } from '../dialect.ts';
import type { Wording } from '../rules.ts';

const FROM_MODEL = 'The model returned the following errors: ';

/** The exception's name travels in a header only. */
const error = (status: number, type: string, message: string): HttpError => ({
  status,
  headers: { 'x-amzn-errortype': `${type}:http://internal.amazon.com/coral/com.amazon.bedrock/` },
  body: { message },
});

export const invalid = (message: string) => error(400, 'ValidationException', message);

export const fault: Dialect['fault'] = (name) =>
  ({
    throttle: error(429, 'ThrottlingException', 'Too many requests, please wait before trying again.'),
    overloaded: error(503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'),
    server: error(
      500,
      'InternalServerException',
      'The system encountered an unexpected error during processing. Try your request again.',
    ),
    auth: error(403, 'UnrecognizedClientException', 'The security token included in the request is invalid.'),
    'unknown-model': invalid('The provided model identifier is invalid.'),
    'bad-request': invalid(`${FROM_MODEL}extra: Extra inputs are not permitted`),
    context: invalid(`${FROM_MODEL}Input is too long for requested model.`),
    quota: error(429, 'ThrottlingException', 'Too many tokens per day, please wait before trying again.'),
    'spend-cap': error(
      400,
      'ServiceQuotaExceededException',
      'Your request exceeds the service quota for your account.',
    ),
    subscription: error(
      403,
      'AccessDeniedException',
      'Model access is denied: arn:aws:sts::123456789012:assumed-role/worker/worker is not authorized to perform the required AWS Marketplace actions (aws-marketplace:ViewSubscriptions, aws-marketplace:Subscribe) in account 123456789012.',
    ),
    'content-filter': invalid(`${FROM_MODEL}Output blocked by content filtering policy`),
  })[name];

const fromModel: Wording = Object.fromEntries(
  Object.entries(claudeWording).map(([rule, say]) => [
    rule,
    (at: string, subject: string) => FROM_MODEL + say(at, subject),
  ]),
);

const constraint = (field: string, demand: string) => (at: string, value: string) =>
  `1 validation error detected: Value '${value}' at '${at}.${field}' failed to satisfy constraint: Member must ${demand}`;
const PATTERN = 'satisfy regular expression pattern: [a-zA-Z0-9_-]{1,64}';

export const wording: Wording = {
  ...fromModel,
  'lone-surrogate': () => `${FROM_MODEL}The request body is not valid JSON: no low surrogate in string`,
  'output-limit': (_, most) =>
    `The maximum tokens you requested exceeds the model limit of ${most}. Try again with a maximum tokens value that is lower than ${most}.`,
  'tools-when-streaming': () => "This model doesn't support tool use in streaming mode.",
  'no-citations': () => "This model doesn't support citations. Remove the citations field and try again.",
  'no-cache-points': () => 'You invoked an unsupported model or your request did not allow prompt caching.',
  'tool-name': constraint('toolSpec.name', PATTERN),
  'duplicate-tool': (at, name) => `The tool ${name} is already defined at toolConfig.${at}.`,
  'tool-schema': (at) =>
    `The value at toolConfig.${at}.toolSpec.inputSchema.json.type must be one of the following: object.`,
  'no-tool-config': () => 'The toolConfig field must be defined when using toolUse and toolResult content blocks.',
  'no-messages': () => 'A conversation must start with a user message.',
  'first-not-user': () => 'A conversation must start with a user message.',
  'not-alternating': () => 'A conversation must alternate between user and assistant roles.',
  'empty-content': (at) => `The content field in the Message object at ${at} is empty.`,
  'blank-text': (at) => `The text field in the ContentBlock object at ${at} is blank.`,
  'call-id': constraint('toolUse.toolUseId', PATTERN),
  'call-name': constraint('toolUse.name', PATTERN),
  'call-input': (at) =>
    `The format of the value at ${at}.toolUse.input is invalid. Provide a json object for the field.`,
  'duplicate-call': (at, id) => `The toolUse blocks at ${at} contain duplicate Ids: ${id}.`,
  'call-without-result': (at, ids) => `Expected toolResult blocks after ${at} for the following Ids: ${ids}`,
  'result-without-call': (at) =>
    `The number of toolResult blocks at ${at} exceeds the number of toolUse blocks of previous turn.`,
  'no-media': () => "This model doesn't support the image or document content block that you provided.",
  'media-type': constraint('format', 'satisfy enum value set'),
  'document-without-text': () => 'A text block must be included when using documents.',
};
