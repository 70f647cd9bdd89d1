import type { Dialect } from '../dialect.ts';
import { IMAGES_AND_PDF } from '../media.ts';
import { fault, invalid, wording } from './errors.ts';
import { parse } from './parse.ts';
import { encoder, whole } from './stream.ts';

const KEY = 'test-anthropic-key';

export const anthropic: Dialect = {
  model: 'claude-test',
  env: (url) => ({ ANTHROPIC_BASE_URL: `${url}/v1`, ANTHROPIC_API_KEY: KEY }),
  route: /^\/v1\/messages$/,
  authorized: (headers) => headers['x-api-key'] === KEY,
  parse,
  wording,
  mediaTypes: [...IMAGES_AND_PDF, 'text/plain'],
  toolCallId: { prefix: 'toolu_', legal: /^[\w-]+$/ },
  caching: 'explicit',
  fault,
  invalid,
  contentType: 'text/event-stream',
  requestIdHeader: 'request-id',
  encoder,
  whole,
};
