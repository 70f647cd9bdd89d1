import { createApiHandler } from '../../../functions/api/handler.ts';
import { createContext } from '../../../infra/local/lambda.ts';
import { ROUTES, type RouteId } from '../../../shared/contract/routes.ts';
import type { Services } from '../../../shared/runtime/services.ts';

export const ROOT = { SUBTHREAD_ADMIN_KEY: 'root-key' };

/** Calls the api function as API Gateway does, under the stage `prod`. */
export function apiOf(services: Services) {
  const handler = createApiHandler(services);
  return async (id: RouteId, { body, headers, query, key = ROOT.SUBTHREAD_ADMIN_KEY, ...pathParameters } = {}) => {
    const { method, path } = ROUTES[id];
    const event = {
      httpMethod: method,
      resource: path,
      pathParameters,
      queryStringParameters: query,
      headers: { Host: 'api.example', Authorization: `Bearer ${key}`, ...headers },
      requestContext: { path: `/prod${path}` },
      body: body === undefined ? null : JSON.stringify(body),
    };
    const result = await handler(event, createContext('api', 29));
    return { status: result.statusCode, headers: result.headers, body: result.body && JSON.parse(result.body) };
  };
}
