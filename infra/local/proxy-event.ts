import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { APIGatewayEventIdentity, APIGatewayProxyEvent } from 'aws-lambda';
import type { Match, Resource } from '../../shared/http/router.ts';
import { ACCOUNT } from './lambda.ts';

type Pair = [name: string, value: string];

/** A request's URL, split without decoding or normalising it. */
export interface Target {
  /** With the stage. */
  fullPath: string;
  /** Without the stage; undefined when the URL is outside it. */
  path?: string;
  query: string;
  stage?: string;
}

export function readTarget(url: string, stage?: string): Target {
  const [fullPath = '', ...query] = url.split('?');
  const prefix = stage ? `/${stage}` : '';
  const inside = `${fullPath}/`.startsWith(`${prefix}/`);
  return { fullPath, path: inside ? fullPath.slice(prefix.length) || '/' : undefined, query: query.join('?'), stage };
}

function allValues(pairs: Pair[]): Record<string, string[]> {
  const values = new Map<string, string[]>();
  for (const [name, value] of pairs) values.set(name, [...(values.get(name) ?? []), value]);
  return Object.fromEntries(values);
}

function orNull<Values extends object>(values: Values): Values | null {
  return Object.keys(values).length > 0 ? values : null;
}

/** The client's headers in its own spelling, but for those that API Gateway sets. */
function headersOf({ rawHeaders, headers, socket }: IncomingMessage, host: string): Pair[] {
  const sent = rawHeaders.flatMap((name, at): Pair[] => (at % 2 === 0 ? [[name, rawHeaders[at + 1] ?? '']] : []));
  return [
    ...sent.filter(([name]) => !/^(host|x-forwarded-(for|port|proto))$/i.test(name)),
    ['Host', host],
    ['X-Forwarded-For', [headers['x-forwarded-for'], socket.remoteAddress].filter(Boolean).join(', ')],
    ['X-Forwarded-Port', String(socket.localPort)],
    // Behind a tunnel, links must keep the tunnel's scheme.
    ['X-Forwarded-Proto', headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'],
  ];
}

/** The event of a REST API's Lambda proxy integration, where every media type counts as binary. */
export function toProxyEvent(
  request: IncomingMessage,
  target: Target,
  { route, parameters }: Match<Resource>,
  body: Buffer,
): APIGatewayProxyEvent {
  const { socket } = request;
  const host = request.headers.host ?? `${socket.localAddress}:${socket.localPort}`;
  const headers = headersOf(request, host);
  const query = [...new URLSearchParams(target.query)];
  const identity = { sourceIp: socket.remoteAddress, userAgent: request.headers['user-agent'] ?? null };
  return {
    resource: route.path,
    path: target.path ?? '/',
    httpMethod: route.method,
    headers: Object.fromEntries(headers),
    multiValueHeaders: allValues(headers),
    queryStringParameters: orNull(Object.fromEntries(query)),
    multiValueQueryStringParameters: orNull(allValues(query)),
    pathParameters: orNull(parameters),
    stageVariables: null,
    requestContext: {
      accountId: ACCOUNT,
      apiId: 'local',
      authorizer: undefined,
      domainName: host,
      httpMethod: route.method,
      identity: identity as APIGatewayEventIdentity,
      path: target.fullPath,
      protocol: `HTTP/${request.httpVersion}`,
      requestId: randomUUID(),
      requestTimeEpoch: Date.now(),
      resourceId: 'local',
      resourcePath: route.path,
      stage: target.stage ?? 'local',
    },
    body: body.length > 0 ? body.toString('base64') : null,
    isBase64Encoded: body.length > 0,
  };
}
