import * as z from 'zod';
import { ACCESS_ROUTES } from './access-routes.ts';
import { ACTIVITY_ROUTES } from './activity.ts';
import { AGENT_ROUTES } from './agent-routes.ts';
import { VersionNumber } from './agent-versions.ts';
import { FileName, JsonObject, OpaqueId, Slug, ThreadId } from './common.ts';
import { DOOR_ROUTES } from './door-routes.ts';
import { REWIND_ROUTES } from './rewind-routes.ts';
import type { Route } from './route.ts';
import { THREAD_ROUTES } from './thread-routes.ts';
import { OwnerId } from './threads.ts';
import { WEBHOOK_ROUTES } from './webhook-routes.ts';

/** The rule for each `{name}` in a path. */
export const PATH_PARAMETERS = {
  workspace: Slug,
  key: OpaqueId,
  agent: Slug,
  version: VersionNumber,
  attachment: Slug,
  thread: ThreadId,
  owner: OwnerId,
  run: OpaqueId,
  callId: OpaqueId,
  session: OpaqueId,
  name: FileName,
  webhook: Slug,
  delivery: OpaqueId,
  // Not a slug: "gpt-4.1" is a model that is not there, rather than a malformed one.
  model: z.string().min(1).max(256),
} as const;

const get = { method: 'GET', via: 'api', statuses: [200] } as const;

/** The one source of validation, OpenAPI, API Gateway's resources and the local gateway. Keys are operation ids. */
export const ROUTES = {
  health: {
    ...get,
    path: '/health',
    access: 'public',
    summary: 'Check that the service is ready',
    answer: z.object({ status: z.literal('ok') }),
  },
  getOpenApi: {
    ...get,
    via: 'stream',
    path: '/v1/openapi.json',
    access: 'public',
    summary: 'Get this document',
    answer: JsonObject,
  },

  ...ACCESS_ROUTES,
  ...AGENT_ROUTES,
  ...THREAD_ROUTES,
  ...ACTIVITY_ROUTES,
  ...REWIND_ROUTES,
  ...WEBHOOK_ROUTES,
  ...DOOR_ROUTES,
} as const satisfies Record<string, Route>;

export type Routes = typeof ROUTES;
export type RouteId = keyof Routes;

/** The names of the `{parameters}` in a path. */
export function parametersOf(path: string): (keyof typeof PATH_PARAMETERS)[] {
  return [...path.matchAll(/\{(\w+)\}/g)].map((match) => match[1] as keyof typeof PATH_PARAMETERS);
}
