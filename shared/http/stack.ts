import { Readable, type Writable } from 'node:stream';
import middy, { type MiddlewareObj, type PluginExecutionMode } from '@middy/core';
import httpCors from '@middy/http-cors';
import httpHeaderNormalizer from '@middy/http-header-normalizer';
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from 'aws-lambda';
import type { Problem } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import { ROUTES, type RouteId } from '../contract/routes.ts';
import type { Services } from '../runtime/services.ts';
import { authorize, createAuthenticate } from './auth.ts';
import type { Answer, Handlers, RoutesVia } from './call.ts';
import { EXPOSED_HEADERS } from './cors.ts';
import { asProblem, dialectOf, errorAnswer, noRoute } from './errors.ts';
import { ungrouped } from './grouped-routes.ts';
import { checkOwnerRequest } from './owner-key.ts';
import { createRateLimit } from './rate-limit.ts';
import { baseUrlOf, readBody, readParameters, readQuery } from './request.ts';
import { revocable } from './revocable.ts';

interface HttpResult {
  statusCode: number;
  headers: Record<string, string>;
  body: string | Readable;
}

/** How Lambda calls each kind of function. */
export interface HttpHandlers {
  api(event: APIGatewayProxyEvent, context: Context): Promise<APIGatewayProxyResult>;
  stream(event: APIGatewayProxyEvent, response: Writable, context: Context): Promise<void>;
}

const ALWAYS = { 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' };

function resultOf(statusCode: number, { json, body, headers }: Answer): HttpResult {
  if (json === undefined) return { statusCode, headers: { ...ALWAYS, ...headers }, body: body ?? '' };
  return {
    statusCode,
    headers: { ...ALWAYS, 'Content-Type': 'application/json', ...headers },
    body: JSON.stringify(json),
  };
}

/** Middy streams a string in slices of UTF-16, which would break a character that lies across two. */
const streamBytes: MiddlewareObj<APIGatewayProxyEvent, HttpResult> = {
  after: ({ response }) => {
    if (typeof response?.body === 'string') response.body = Readable.from([Buffer.from(response.body)]);
  },
};

/** A Lambda that serves its share of the route table. It checks the key, the rate, the path, the query, then the body. */
export function createHttpHandler<Via extends Route['via']>(
  services: Services,
  handlers: Handlers<RoutesVia<Via>>,
  options: { executionMode?: PluginExecutionMode } = {},
): HttpHandlers[Via] {
  const authenticate = createAuthenticate(services);
  const admit = createRateLimit(services);
  const served = new Map(
    Object.entries(handlers as Record<string, (call: object) => Promise<Answer>>).map(([id, handle]) => {
      const route: Route = ROUTES[id as RouteId];
      return [`${route.method} ${route.path}`, { route, handle }];
    }),
  );

  async function dispatch(given: APIGatewayProxyEvent, { awsRequestId }: Context): Promise<HttpResult> {
    const event = ungrouped(given);
    const name = `${event.httpMethod} ${event.resource}`;
    const { route, handle } = served.get(name) ?? {};
    const toProblem = (error: unknown): Problem => asProblem(services, error, { requestId: awsRequestId, route: name });
    try {
      if (!route || !handle) throw noRoute(event.httpMethod, event.path);
      const principal = route.access === 'public' ? undefined : await authenticate(event.headers.authorization);
      if (principal) {
        await admit(principal.workspace, principal.caller.owner);
        authorize(principal.caller, route);
      }
      const asked = {
        params: readParameters(route, event),
        query: readQuery(route, event),
        body: readBody(route, event),
      };
      if (principal) checkOwnerRequest(principal.caller, asked);
      const answer = await handle({
        services,
        baseUrl: baseUrlOf(event),
        headers: event.headers,
        asProblem: toProblem,
        caller: principal?.caller,
        workspace: principal?.workspace,
        ...asked,
      });
      if (answer.body && route.answer === 'text/event-stream')
        answer.body = revocable(answer.body, () => authenticate(event.headers.authorization));
      return resultOf(answer.status ?? route.statuses[0] ?? 200, answer);
    } catch (error) {
      const problem = toProblem(error);
      return resultOf(problem.status, errorAnswer(route ? route.dialect : dialectOf(event.path), problem));
    }
  }

  const origins = services.settings.browserOrigins;
  return middy<APIGatewayProxyEvent, HttpResult>({ timeoutEarlyInMillis: 0, ...options })
    .use(httpHeaderNormalizer())
    .use(options.executionMode ? streamBytes : [])
    .use(origins.length > 0 ? httpCors({ origins, exposeHeaders: EXPOSED_HEADERS.join(', ') }) : [])
    .handler(dispatch) as unknown as HttpHandlers[Via];
}
