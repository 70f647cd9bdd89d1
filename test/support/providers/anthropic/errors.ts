import type { Dialect, HttpError } from '../dialect.ts';
import type { Wording } from '../rules.ts';

const error = (status: number, type: string, message: string): HttpError => ({
  status,
  body: { type: 'error', error: { type, message } },
});

export const invalid = (message: string) => error(400, 'invalid_request_error', message);

export const fault: Dialect['fault'] = (name, { model, tokens, contextWindow }) =>
  ({
    throttle: error(429, 'rate_limit_error', 'This request would exceed the rate limit for your organization.'),
    overloaded: error(529, 'overloaded_error', 'Overloaded'),
    server: error(500, 'api_error', 'Internal server error'),
    auth: error(401, 'authentication_error', 'invalid x-api-key'),
    'unknown-model': error(404, 'not_found_error', `model: ${model}`),
    'bad-request': invalid('metadata.extra: Extra inputs are not permitted'),
    context: invalid(`prompt is too long: ${Math.max(tokens, contextWindow + 1)} tokens > ${contextWindow} maximum`),
    quota: invalid(
      'Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.',
    ),
    'spend-cap': {
      status: 429,
      body: {
        type: 'error',
        error: {
          type: 'rate_limit_error',
          message:
            'Your organization has crossed its monthly threshold. You will regain access on the first of next month.',
          details: { error_code: 'enforced_spend_limit_reached' },
        },
      },
    },
    subscription: error(
      403,
      'permission_error',
      'Your API key does not have permission to use the specified resource.',
    ),
    'content-filter': invalid('Output blocked by content filtering policy'),
  })[name];

/** The model's own checks, which Bedrock passes on. */
export const claudeWording = {
  temperature: () => '`temperature` is deprecated for this model.',
  effort: (_, effort) =>
    ({
      none: '"thinking.type.disabled" is not supported for this model.',
      budget: '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".',
    })[effort] ?? 'This model does not support the effort parameter.',
  'thinking-budget': () => '`max_tokens` must be greater than `thinking.budget_tokens`, which is at least 1024.',
  'output-limit': (asked, most) =>
    `max_tokens: ${asked} > ${most}, which is the maximum allowed number of output tokens for this model`,
  'tool-schema-root': (at) =>
    `${at}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
  'no-constrained-output': () => 'output_config.format: Extra inputs are not permitted',
  'output-open': () =>
    "output_config.format.schema: For 'object' type, 'additionalProperties' must be explicitly set to false",
  'output-bounds': () =>
    "output_config.format.schema: For 'integer' type, properties maximum, minimum are not supported",
  'output-with-citations': () => 'Citations cannot be enabled when output_config.format is set.',
  'forced-tool': () => 'tool_choice: type "tool" and "any" are not supported for this model.',
  'cache-points': (_, count) => `A maximum of 4 blocks with cache_control may be provided. Found ${count}.`,
  'last-not-user': () =>
    'This model does not support assistant message prefill. The conversation must end with a user message.',
  'blank-result': () => 'messages: text content blocks must contain non-whitespace text',
  'stale-signature': (at) =>
    `${at}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
  'media-bytes': (at, type) =>
    type === 'application/pdf'
      ? `${at}.pdf.source.base64.data: The PDF specified was not valid.`
      : `${at}.image.source.base64.data: Image does not match the provided media type ${type}`,
} satisfies Wording;

export const wording: Wording = {
  ...claudeWording,
  'lone-surrogate': () => 'The request body is not valid JSON: no low surrogate in string',
  'no-max-tokens': () => 'max_tokens: Field required',
  'tool-name': (at) => `${at}.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'`,
  'duplicate-tool': () => 'tools: Tool names must be unique.',
  'tool-schema': (at) => `${at}.custom.input_schema.type: Input should be 'object'`,
  'no-messages': () => 'messages: at least one message is required',
  'first-not-user': () => 'messages: first message must use the "user" role',
  'empty-content': (at) =>
    `${at}: all messages must have non-empty content except for the optional final assistant message`,
  'blank-text': (at) => `${at}: text content blocks must contain non-whitespace text`,
  'call-id': (at) => `${at}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`,
  'call-name': (at) => `${at}.tool_use.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'`,
  'call-input': (at) => `${at}.tool_use.input: Input should be a valid dictionary`,
  'duplicate-call': (at) => `${at}: \`tool_use\` ids must be unique`,
  'call-without-result': (at, ids) =>
    `${at}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${ids}.`,
  'result-without-call': (at, id) => `${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}.`,
  'no-media': (at) => `${at}: this model does not support image or document input.`,
  'media-type': (at) =>
    `${at}.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'`,
};
