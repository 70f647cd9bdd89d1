import type { Dialect } from '../dialect.ts';
import { IMAGES_AND_PDF } from '../media.ts';
import { fault, invalid, wording } from './errors.ts';
import { parse } from './parse.ts';
import { encoder, whole } from './stream.ts';

const KEY = 'test-openai-key';

export const openai: Dialect = {
  model: 'gpt-test',
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY }),
  route: /^\/v1\/chat\/completions$/,
  authorized: ({ authorization }) => authorization === `Bearer ${KEY}`,
  parse,
  wording,
  mediaTypes: IMAGES_AND_PDF,
  toolCallId: { prefix: 'call_', legal: /^.{1,40}$/s },
  caching: 'automatic',
  fault,
  invalid,
  contentType: 'text/event-stream',
  requestIdHeader: 'x-request-id',
  encoder,
  whole,
};
