import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import type { Logger } from '@aws-lambda-powertools/logger';
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from 'aws-lambda';
import { LIMITS } from '../../shared/contract/limits.ts';
import { Problem, type ProblemBody } from '../../shared/contract/problem.ts';
import { PREFLIGHT } from '../../shared/http/cors.ts';
import { dialectOf, errorAnswer, noRoute } from '../../shared/http/errors.ts';
import { createRouter, type Resource } from '../../shared/http/router.ts';
import { invoke } from './lambda.ts';
import { type Listening, listen } from './loopback.ts';
import { readTarget, toProxyEvent } from './proxy-event.ts';
import { ResponseStream, writeHead } from './response-stream.ts';
import { BUCKET_PATH, type SignedRequestHandler } from './signed-requests.ts';
import { StartError } from './start-error.ts';

const MIB = 1024 * 1024;
/** API Gateway's limit on a request's body. */
const REQUEST_BYTES = 10 * MIB;
/** Lambda's limit on an event or a buffered result, as JSON. */
const PAYLOAD_BYTES = 6 * MIB;
const BUFFERED_SECONDS = 29;
const STREAM_SECONDS = 900;

/** A Lambda behind the gateway. */
export type Integration = { name: string; timeoutSeconds?: number } & (
  | { buffered(event: APIGatewayProxyEvent, context: Context): Promise<APIGatewayProxyResult> }
  | { streaming(event: APIGatewayProxyEvent, stream: ResponseStream, context: Context): unknown }
);

export interface GatewayRoute extends Resource {
  integration: Integration;
}

export interface Gateway extends Listening {
  /** Replaces the routes. Until the first call, every request is answered 503. */
  serve(routes: readonly GatewayRoute[], bucket?: SignedRequestHandler): void;
}

export interface GatewayOptions {
  port: number;
  /** A first path segment, as a deployed API has. */
  stage?: string;
  /** Origins whose preflights it answers, or `*`. */
  browserOrigins?: string[];
  log: Pick<Logger, 'error'>;
}

function answerWith(problem: ProblemBody, headers?: Record<string, string>): APIGatewayProxyResult {
  return {
    statusCode: problem.status,
    headers: { 'Content-Type': 'application/problem+json', ...headers },
    body: JSON.stringify(problem),
  };
}

export const STARTING = answerWith(
  {
    type: 'urn:subthread:problem:starting',
    title: 'The service is starting',
    status: 503,
    code: 'starting',
    detail: 'It is not ready yet; retry in a second.',
  },
  { 'Retry-After': '1' },
);

/** A deployed API turns its 502 and 504 into the same problem. */
const NO_ANSWER = new Problem(
  'internal_error',
  'The service gave no answer; retry, with the same Idempotency-Key if there was one. Its log has the cause.',
);

function tooLarge(cause: string): Problem {
  return new Problem('too_large', `body: ${cause}; send at most ${LIMITS.requestBytes / MIB} MiB.`);
}

/** As on a deployed API, no function is called, and any other origin is refused by being told the first allowed one. */
function preflight({ headers: { origin = '' } }: IncomingMessage, allowed: string[]): APIGatewayProxyResult {
  const headers = {
    'Access-Control-Allow-Origin': allowed.find((one) => one === origin || one === '*') ?? allowed[0] ?? '',
    'Access-Control-Allow-Headers': PREFLIGHT.allowHeaders.join(),
    'Access-Control-Allow-Methods': 'OPTIONS,GET,PUT,POST,DELETE,PATCH,HEAD',
    'Access-Control-Max-Age': PREFLIGHT.maxAgeSeconds,
    Vary: 'Origin',
  };
  return { statusCode: 204, headers, body: '' };
}

const jsonBytes = (payload: unknown): number => Buffer.byteLength(JSON.stringify(payload));

/** Reads to the end even past the limit: a client that is still sending would see a reset, not the answer. */
async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= REQUEST_BYTES) chunks.push(chunk);
  }
  if (bytes > REQUEST_BYTES) throw tooLarge(`it has ${bytes} bytes`);
  return Buffer.concat(chunks);
}

function send(response: ServerResponse, result: APIGatewayProxyResult): void {
  writeHead(response, result);
  response.end(Buffer.from(result.body ?? '', result.isBase64Encoded ? 'base64' : 'utf8'));
}

async function integrate(lambda: Integration, event: APIGatewayProxyEvent, response: ServerResponse): Promise<void> {
  if ('buffered' in lambda) {
    const { name, timeoutSeconds = BUFFERED_SECONDS } = lambda;
    const result = await invoke(name, timeoutSeconds, (context) => lambda.buffered(event, context));
    if (jsonBytes(result) > PAYLOAD_BYTES) throw new Error(`The answer of ${name} is over Lambda's 6 MB`);
    return send(response, result);
  }
  const { name, timeoutSeconds = STREAM_SECONDS } = lambda;
  const stream = new ResponseStream(response);
  const handle = async (context: Context): Promise<void> => {
    await lambda.streaming(event, stream, context);
    if (!stream.writableEnded) throw new Error(`${name} returned without ending its stream`);
  };
  try {
    await invoke(name, timeoutSeconds, (context) => Promise.all([finished(stream), handle(context)]));
  } finally {
    stream.destroy();
  }
}

/** Stands in for a regional REST API with Lambda proxy integrations. Any `Host` is served, so that tunnels work. */
export async function startGateway({ port, stage, browserOrigins = [], log }: GatewayOptions): Promise<Gateway> {
  let route: ReturnType<typeof createRouter<GatewayRoute>> | undefined;
  let signed: SignedRequestHandler | undefined;
  // As on a deployed API, the gateway's own errors hold nothing private, and any page may read them.
  const cors = browserOrigins.length > 0 ? { 'Access-Control-Allow-Origin': '*' } : undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '' } = request;
    const target = readTarget(url, stage);
    if (signed && target.path?.startsWith(`${BUCKET_PATH}/`)) return signed(request, response);
    const body = await readBody(request);
    if (!route) return send(response, STARTING);
    if (method === 'OPTIONS' && browserOrigins.length > 0) return send(response, preflight(request, browserOrigins));
    const match = target.path === undefined ? undefined : route(method, target.path);
    if (!match) {
      const { headers, json } = errorAnswer(dialectOf(target.fullPath), noRoute(method, target.fullPath));
      return send(response, { statusCode: 404, headers: { ...headers, ...cors }, body: JSON.stringify(json) });
    }
    const event = toProxyEvent(request, target, match, body);
    if (jsonBytes(event) > PAYLOAD_BYTES) throw tooLarge("encoded into Lambda's event, it is over 6 MB");
    await integrate(match.route.integration, event, response);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) => {
      if (response.destroyed && !response.writableEnded) return;
      if (!(error instanceof Problem)) log.error('A request failed', { error });
      if (response.writableEnded) return;
      // Past the status line, only a cut connection tells the client that the answer is not whole.
      if (response.headersSent) return void response.destroy();
      for (const name of response.getHeaderNames()) response.removeHeader(name);
      send(response, answerWith((error instanceof Problem ? error : NO_ANSWER).toJSON(), cors));
    });
  });

  const { url, close } = await listen(server, { port }).catch(({ code }: NodeJS.ErrnoException) => {
    const cause = code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${code})`;
    throw new StartError(`Port ${port} ${cause}; choose another with --port.`);
  });
  return {
    url: stage ? `${url}/${stage}` : url,
    close,
    serve(routes, bucket) {
      signed = bucket;
      route = createRouter(routes);
    },
  };
}
