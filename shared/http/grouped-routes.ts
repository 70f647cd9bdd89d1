/**
 * Each path and each method of API Gateway is a resource of the stack, which may have only 500. So the gateway knows a
 * path only as far as it must to choose a function. A greedy path takes the rest, and that function finds the route.
 */
import type { APIGatewayProxyEvent } from 'aws-lambda';
import type { Route } from '../contract/route.ts';
import { ROUTES } from '../contract/routes.ts';
import { createRouter } from './router.ts';

const GREEDY = '{proxy+}';

const routes = Object.values<Route>(ROUTES);

/** How many segments at the start of two paths are the same. */
function commonSegments(segments: string[], other: string): number {
  const theirs = other.split('/');
  const differing = segments.findIndex((segment, at) => segment !== theirs[at]);
  return differing < 0 ? segments.length : differing;
}

/**
 * The path of the gateway that a route's requests arrive on. Where the two functions' paths part, the stream function
 * has a named branch and the api function the greedy one. The gateway thus never has to back out of a partial match.
 */
export function gatewayPathOf({ path, via }: Pick<Route, 'path' | 'via'>): string {
  const segments = path.split('/');
  const others = routes.filter((other) => other.via !== via);
  const common = Math.max(...others.map((other) => commonSegments(segments, other.path)));
  const named = via === 'stream' ? common + 1 : common;
  const next = segments[named];
  return next === undefined || next.startsWith('{') ? path : [...segments.slice(0, named), GREEDY].join('/');
}

const findRoute = createRouter(routes);

/** The event as it would be if its route had a path of its own. */
export function ungrouped(event: APIGatewayProxyEvent): APIGatewayProxyEvent {
  if (!event.resource.endsWith(GREEDY)) return event;
  const path = event.resource.replace(/\{(\w+)\+?\}/g, (_, name) => event.pathParameters?.[name] ?? '');
  const match = findRoute(event.httpMethod, path);
  return match ? { ...event, resource: match.route.path, pathParameters: match.parameters } : event;
}
