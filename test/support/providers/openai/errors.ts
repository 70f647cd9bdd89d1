import type { Dialect, HttpError } from '../dialect.ts';
import type { Rule, Wording } from '../rules.ts';

const INVALID = 'invalid_request_error';

const error = (status: number, type: string, code: string | null, message: string, param?: string): HttpError => ({
  status,
  body: { error: { message, type, param: param ?? null, code } },
});

/** The errors that have a code, name a parameter, or are not a 400. */
const PARTICULARS: Partial<Record<Rule, { status?: number; code?: string; param?: string }>> = {
  temperature: { code: 'unsupported_parameter', param: 'temperature' },
  'max-tokens-name': { code: 'unsupported_parameter', param: 'max_tokens' },
  'tools-with-reasoning': { param: 'reasoning_effort' },
  'too-many-tools': { code: 'array_above_max_length', param: 'tools' },
  'stale-signature': { code: 'invalid_encrypted_content' },
  'stored-item': { status: 404, param: 'input' },
};

export const invalid: Dialect['invalid'] = (message, rule) => {
  const { status = 400, code = null, param } = (rule && PARTICULARS[rule]) ?? {};
  return error(status, INVALID, code, message, param);
};

export const serverError = error(
  500,
  'server_error',
  null,
  'The server had an error while processing your request. Sorry about that!',
);

export const fault: Dialect['fault'] = (name, { model, tokens, contextWindow }) =>
  ({
    throttle: error(429, 'tokens', 'rate_limit_exceeded', `Rate limit reached for ${model} on tokens per min (TPM).`),
    overloaded: error(503, 'server_error', null, 'The engine is currently overloaded, please try again later.'),
    server: serverError,
    auth: error(401, INVALID, 'invalid_api_key', 'Incorrect API key provided.'),
    'unknown-model': error(
      404,
      INVALID,
      'model_not_found',
      `The model \`${model}\` does not exist or you do not have access to it.`,
    ),
    'bad-request': invalid('Unrecognized request argument supplied: extra'),
    context: error(
      400,
      INVALID,
      'context_length_exceeded',
      `This model's maximum context length is ${contextWindow} tokens. However, your messages resulted in ${Math.max(tokens, contextWindow + 1)} tokens. Please reduce the length of the messages.`,
    ),
    quota: error(
      429,
      'insufficient_quota',
      'insufficient_quota',
      'You exceeded your current quota, please check your plan and billing details.',
    ),
    'spend-cap': error(
      400,
      'billing_limit_user_error',
      'billing_hard_limit_reached',
      'Billing hard limit has been reached.',
    ),
    subscription: error(
      403,
      INVALID,
      'model_not_found',
      `Project \`proj_Zx81kQp0TnV4\` does not have access to model \`${model}\``,
    ),
    'content-filter': error(
      400,
      INVALID,
      'invalid_prompt',
      'Invalid prompt: your prompt was flagged as potentially violating our usage policy.',
    ),
  })[name];

const badName = (at: string) =>
  `Invalid '${at}.function.name': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]{1,64}$'.`;
const badFile = () =>
  "You uploaded an unsupported file. Please make sure it is a PDF or has one of the following formats: ['png', 'jpeg', 'gif', 'webp'].";

const badOutput = (why: string) => () => `Invalid schema for response_format 'response': ${why}`;

export const wording: Wording = {
  'lone-surrogate': () =>
    'Invalid body: failed to parse JSON value. Please check the value to ensure it is valid JSON.',
  temperature: () => "Unsupported parameter: 'temperature' is not supported with this model.",
  effort: (_, effort) => `Unsupported value: 'reasoning_effort' does not support '${effort}' with this model.`,
  'output-limit': (asked, most) =>
    `max_tokens is too large: ${asked}. This model supports at most ${most} completion tokens, whereas you provided ${asked}.`,
  'max-tokens-name': () =>
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  'tools-with-reasoning': (_, model) =>
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
  'tools-when-streaming': () => 'Cannot use tools with stream',
  'no-constrained-output': () =>
    "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model.",
  'output-root': badOutput('schema must be a JSON Schema of \'type: "object"\'.'),
  'output-open': badOutput("'additionalProperties' is required to be supplied and to be false."),
  'output-optional': badOutput(
    "'required' is required to be supplied and to be an array including every key in properties.",
  ),
  'too-many-tools': (_, count) =>
    `Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length ${count} instead.`,
  'tool-schema-root': (_, name) =>
    `Invalid schema for function '${name}': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`,
  'tool-name': badName,
  'tool-schema': (_, name) =>
    `Invalid schema for function '${name}': schema must be a JSON Schema of 'type: "object"'.`,
  'no-messages': () => "Invalid 'messages': empty array. Expected an array with minimum length 1.",
  'empty-content': (at) => `Invalid value for '${at}.content': expected a string or a non-empty array.`,
  'call-id': (at, id) =>
    `Invalid '${at}.id': Expected a string with maximum length 40, but got a string with length ${id.length} instead.`,
  'call-name': badName,
  'call-without-result': (_, ids) =>
    `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${ids}`,
  'result-without-call': () =>
    "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
  'no-media': () => 'Invalid content type. image_url is only supported by certain models.',
  'media-type': badFile,
  'media-bytes': badFile,
  'media-in-result': (at) => `Invalid '${at}'. Image URLs are only allowed for messages with role 'user'.`,
};
