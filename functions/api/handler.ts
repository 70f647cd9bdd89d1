import { createHttpHandler, type HttpHandlers } from '../../shared/http/stack.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { activity } from './activity.ts';
import { agentVersions } from './agent-versions.ts';
import { agents } from './agents.ts';
import { attachments } from './attachments.ts';
import { deliveries } from './deliveries.ts';
import { keys } from './keys.ts';
import { rewinds } from './rewinds.ts';
import { runs } from './runs.ts';
import { service } from './service.ts';
import { sessions } from './sessions.ts';
import { threads } from './threads.ts';
import { uploads } from './uploads.ts';
import { webhooks } from './webhooks.ts';
import { workspaces } from './workspaces.ts';

export function createApiHandler(services: Services): HttpHandlers['api'] {
  const handlers = {
    ...service,
    ...keys,
    ...workspaces,
    ...agents,
    ...agentVersions,
    ...attachments,
    ...threads,
    ...rewinds,
    ...runs,
    ...activity,
    ...sessions,
    ...uploads,
    ...webhooks,
    ...deliveries,
  };
  return createHttpHandler<'api'>(services, handlers);
}
