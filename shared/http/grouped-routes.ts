/**
 * Each path and each method of API Gateway is a resource of the stack, which may have only 500. So the collections under
 * `/v1` that the api function serves whole share one greedy path, and that function finds their routes itself.
 */
import type { APIGatewayProxyEvent } from 'aws-lambda';
import type { Route } from '../contract/route.ts';
import { ROUTES } from '../contract/routes.ts';
import { createRouter } from './router.ts';

export const GROUP_PATH = '/v1/{proxy+}';

const routes = Object.values<Route>(ROUTES);
const collectionOf = (path: string): string | undefined => /^\/v1\/([^/]+)/.exec(path)?.[1];

/** A collection is grouped whole or not at all, so the gateway never has to back out of a path that began to match. */
function isGrouped({ path }: Route): boolean {
  const collection = collectionOf(path);
  return !!collection && routes.every((other) => other.via === 'api' || collectionOf(other.path) !== collection);
}

/** The path of the gateway that a route's requests arrive on. */
export function gatewayPathOf(route: Route): string {
  return isGrouped(route) ? GROUP_PATH : route.path;
}

const findGrouped = createRouter(routes.filter(isGrouped));

/** The event as it would be if its route had a path of its own. */
export function ungrouped(event: APIGatewayProxyEvent): APIGatewayProxyEvent {
  const match = event.resource === GROUP_PATH && findGrouped(event.httpMethod, `/v1/${event.pathParameters?.proxy}`);
  return match ? { ...event, resource: match.route.path, pathParameters: match.parameters } : event;
}
