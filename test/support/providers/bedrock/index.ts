import type { Dialect } from '../dialect.ts';
import { IMAGES_AND_PDF } from '../media.ts';
import { fault, invalid, wording } from './errors.ts';
import { DOCUMENT_TYPES, parse, ROUTE } from './parse.ts';
import { encoder, whole } from './stream.ts';

/** Only the form is checked, so a stack may bring the dummy credentials that its other emulators want. */
const SIGV4 =
  /^AWS4-HMAC-SHA256 Credential=[^/]+\/\d{8}\/[\w-]+\/bedrock\/aws4_request, ?SignedHeaders=.+Signature=\w{64}$/;

export const bedrock: Dialect = {
  model: 'us.anthropic.claude-test-v1:0',
  env: (url) => ({
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
  }),
  route: ROUTE,
  authorized: ({ authorization = '' }) => SIGV4.test(authorization),
  parse,
  wording,
  mediaTypes: [...IMAGES_AND_PDF, ...Object.values(DOCUMENT_TYPES)],
  toolCallId: { prefix: 'tooluse_', legal: /^[\w-]{1,64}$/ },
  caching: 'explicit',
  fault,
  invalid,
  contentType: 'application/vnd.amazon.eventstream',
  requestIdHeader: 'x-amzn-requestid',
  encoder,
  whole,
};
