import * as z from 'zod';
import { Key, KeyInput, Me, NewKey, Providers, Resealed, Workspace } from './access.ts';
import { ACTIVITY_ROUTES } from './activity.ts';
import { AGENT_VERSION_ROUTES, VersionNumber } from './agent-versions.ts';
import { Agent, AgentInput, AgentTree, Attachment, AttachmentInput, AttachmentPatch } from './agents.ts';
import { FileName, JsonObject, OpaqueId, PageQuery, pageOf, Slug, ThreadId } from './common.ts';
import { DOOR_ROUTES } from './door-routes.ts';
import { LinkQuery, Upload, UploadInput } from './files.ts';
import { AnswerInput } from './pending.ts';
import { REWIND_ROUTES } from './rewind-routes.ts';
import type { Route } from './route.ts';
import { DelegationInput, Deliverable, MessageInput, RUN_STATUSES, Run, WaitQuery } from './runs.ts';
import { RunContext, Session, SessionDetail, TimelineEntry } from './sessions.ts';
import { EventsQuery } from './streamed.ts';
import { NewThreadInput, OwnerId, Thread, ThreadInput } from './threads.ts';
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

const READ = ['read', 'run'] as const;
const START = ['run'] as const;
const READ_AGENTS = ['read', 'run', 'configure'] as const;

const get = { method: 'GET', via: 'api', statuses: [200] } as const;
const getStream = { ...get, via: 'stream', access: READ } as const;
const download = { ...getStream, answer: '*/*', mayLink: true } as const;
const configure = { via: 'api', access: ['configure'], headers: ['If-Match', 'If-None-Match'] } as const;
const put = { ...configure, method: 'PUT', statuses: [200, 201] } as const;
const patch = { ...configure, method: 'PATCH', statuses: [200] } as const;
const remove = { ...configure, method: 'DELETE', statuses: [204] } as const;
const act = { method: 'POST', via: 'api', access: ['run'], query: WaitQuery, answer: Run } as const;
const startRun = { ...act, headers: ['Idempotency-Key', 'traceparent'], statuses: [202, 200] } as const;

const AGENT = '/v1/agents/{agent}';
const ATTACHMENT = `${AGENT}/attachments/{attachment}`;
const THREAD = '/v1/threads/{thread}';
const RUN = `${THREAD}/runs/{run}`;
const SESSION = `${THREAD}/sessions/{session}`;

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
  getMe: {
    ...get,
    path: '/v1/me',
    access: 'key',
    owners: READ,
    summary: "Get the key's workspace and scopes",
    answer: Me,
  },
  getProviders: {
    ...get,
    path: '/v1/providers',
    access: 'key',
    summary: 'Get the providers and the default model',
    answer: Providers,
  },

  createKey: {
    method: 'POST',
    via: 'api',
    path: '/v1/keys',
    access: ['admin'],
    summary: 'Create a key',
    description: 'A repeat with the same Idempotency-Key replaces the key that the first request made.',
    headers: ['Idempotency-Key'],
    body: KeyInput,
    statuses: [201],
    answer: NewKey,
  },
  listKeys: {
    ...get,
    path: '/v1/keys',
    access: ['admin'],
    summary: "List keys: the workspace's own, then owner keys",
    query: PageQuery.extend({ workspace: Slug.optional(), owner: OwnerId.optional() }),
    answer: pageOf(Key),
  },
  deleteKey: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/keys/{key}',
    access: ['admin'],
    summary: 'Revoke a key',
    statuses: [204],
  },
  deleteOwner: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/owners/{owner}',
    access: ['admin'],
    summary: "Erase an owner's threads and keys",
    statuses: [202],
  },

  listWorkspaces: {
    ...get,
    path: '/v1/workspaces',
    access: 'root',
    summary: 'List workspaces',
    query: PageQuery,
    answer: pageOf(Workspace),
  },
  getWorkspace: {
    ...get,
    path: '/v1/workspaces/{workspace}',
    access: 'root',
    summary: 'Get a workspace',
    answer: Workspace,
  },
  resealWorkspace: {
    method: 'POST',
    via: 'api',
    path: '/v1/workspaces/{workspace}/reseal',
    access: 'root',
    summary: "Encrypt a page of a workspace's agents' headers and webhooks' secrets under the first header key",
    query: PageQuery,
    statuses: [200],
    answer: pageOf(Resealed),
  },
  deleteWorkspace: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/workspaces/{workspace}',
    access: 'root',
    summary: 'Erase a workspace',
    statuses: [202],
    answer: Workspace,
  },

  listAgents: {
    ...get,
    path: '/v1/agents',
    access: READ_AGENTS,
    summary: 'List agents',
    query: PageQuery,
    answer: pageOf(Agent),
  },
  getAgent: { ...get, path: AGENT, access: READ_AGENTS, summary: 'Get an agent', answer: Agent },
  putAgent: { ...put, path: AGENT, summary: 'Create or replace an agent', body: AgentInput, answer: Agent },
  patchAgent: { ...patch, path: AGENT, summary: 'Change an agent', body: AgentInput, answer: Agent },
  deleteAgent: { ...remove, path: AGENT, summary: 'Delete an agent and its own attachments' },
  ...AGENT_VERSION_ROUTES,
  getAgentTree: {
    ...get,
    via: 'stream',
    path: `${AGENT}/tree`,
    access: READ_AGENTS,
    summary: 'Get everything under an agent',
    answer: AgentTree,
  },

  searchAttachments: {
    ...get,
    path: '/v1/attachments',
    access: READ_AGENTS,
    summary: "List the workspace's attachments",
    query: PageQuery.extend({ target: Slug.optional() }),
    answer: pageOf(Attachment),
  },
  listAttachments: {
    ...get,
    path: `${AGENT}/attachments`,
    access: READ_AGENTS,
    summary: 'List attachments',
    query: PageQuery,
    answer: pageOf(Attachment),
  },
  getAttachment: { ...get, path: ATTACHMENT, access: READ_AGENTS, summary: 'Get an attachment', answer: Attachment },
  putAttachment: { ...put, path: ATTACHMENT, summary: 'Attach a sub-agent', body: AttachmentInput, answer: Attachment },
  patchAttachment: {
    ...patch,
    path: ATTACHMENT,
    summary: 'Change an attachment, or flip its switch',
    body: AttachmentPatch,
    answer: Attachment,
  },
  deleteAttachment: { ...remove, path: ATTACHMENT, summary: 'Detach a sub-agent' },

  listThreads: {
    ...get,
    path: '/v1/threads',
    access: READ,
    owners: READ,
    summary: 'List threads, newest first',
    query: PageQuery.extend({ agent: Slug.optional(), owner: OwnerId.optional() }),
    answer: pageOf(Thread),
  },
  createThread: {
    method: 'POST',
    via: 'api',
    path: '/v1/threads',
    access: ['run'],
    owners: START,
    summary: 'Create a thread with a random id',
    description: 'With an `Idempotency-Key`, the same body gets the same thread again.',
    headers: ['Idempotency-Key'],
    body: NewThreadInput,
    statuses: [201],
    answer: Thread,
  },
  getThread: { ...get, path: THREAD, access: READ, owners: READ, summary: 'Get a thread', answer: Thread },
  putThread: {
    method: 'PUT',
    via: 'api',
    path: THREAD,
    access: ['run'],
    owners: START,
    summary: 'Create or change a thread',
    body: ThreadInput,
    statuses: [200, 201],
    answer: Thread,
  },
  deleteThread: {
    method: 'DELETE',
    via: 'api',
    path: THREAD,
    access: ['admin'],
    owners: START,
    summary: 'Erase a thread',
    statuses: [202],
  },
  exportThread: {
    ...getStream,
    path: `${THREAD}/export`,
    owners: READ,
    summary: 'Export a thread',
    description: 'Each line is an `ExportLine`. An export that lacks the last, `end`, was cut off.',
    answer: 'application/x-ndjson',
  },

  createUpload: {
    method: 'POST',
    via: 'api',
    path: `${THREAD}/files`,
    access: ['run'],
    owners: START,
    summary: 'Get a signed request that uploads a file',
    description: 'With an `Idempotency-Key`, the same body gets the same `id` again, with a fresh URL.',
    headers: ['Idempotency-Key'],
    body: UploadInput,
    statuses: [201],
    answer: Upload,
  },

  delegate: { ...startRun, path: `${THREAD}/delegations`, summary: 'Delegate to a sub-agent', body: DelegationInput },
  sendMessage: {
    ...startRun,
    path: `${THREAD}/messages`,
    owners: START,
    summary: 'Send a message to a hosted orchestrator',
    body: MessageInput,
  },
  listRuns: {
    ...get,
    path: `${THREAD}/runs`,
    access: READ,
    owners: READ,
    summary: 'List runs, oldest first, nested ones too',
    query: PageQuery.extend({
      parentRun: OpaqueId.optional(),
      attachment: Slug.optional(),
      status: z.enum(RUN_STATUSES).optional(),
    }),
    answer: pageOf(Run),
  },
  getRun: {
    ...get,
    path: RUN,
    access: READ,
    owners: READ,
    summary: 'Get a run, or wait for its end',
    query: WaitQuery,
    answer: Run,
  },
  cancelRun: {
    ...act,
    path: `${RUN}/cancel`,
    owners: START,
    summary: 'Cancel a run and all under it',
    statuses: [200],
  },
  answerCall: {
    ...act,
    path: `${RUN}/calls/{callId}`,
    owners: START,
    summary: 'Approve, deny or answer a call that waits',
    body: AnswerInput,
    statuses: [200],
  },
  getRunEvents: {
    ...getStream,
    path: `${RUN}/events`,
    owners: READ,
    summary: 'Watch a run',
    description:
      'Each event is a `TimelineEntry`, named by its `type` and with its `seq` as the id, except that `delta` and `reasoning_delta` hold a `Delta`, `pending` holds `{pending}` as in a `Run`, and `ended` holds the `Run`. If the stream closes before `ended`, connect again with `Last-Event-ID`. With `tree=true`, each event has a `run`, ids are opaque, and the last event is the `ended` of this run.',
    query: EventsQuery,
    headers: ['Last-Event-ID'],
    answer: 'text/event-stream',
  },
  getRunFile: {
    ...download,
    path: `${RUN}/files/{name}`,
    owners: READ,
    summary: 'Download a file that the run was sent',
    query: LinkQuery,
  },
  getRunContext: {
    ...getStream,
    path: `${RUN}/context`,
    summary: "Get the history sent at the run's first step",
    answer: RunContext,
  },

  listSessions: {
    ...get,
    path: `${THREAD}/sessions`,
    access: READ,
    owners: READ,
    summary: 'List sessions, oldest first',
    query: PageQuery,
    answer: pageOf(Session),
  },
  getSession: { ...get, path: SESSION, access: READ, owners: READ, summary: 'Get a session', answer: SessionDetail },
  getTimeline: {
    ...getStream,
    path: `${SESSION}/timeline`,
    owners: READ,
    summary: "List a session's entries",
    query: PageQuery.extend({ run: OpaqueId.optional() }),
    answer: pageOf(TimelineEntry),
  },
  resetSession: { ...startRun, path: `${SESSION}/reset`, summary: 'Make a session forget, in its turn' },
  listDeliverables: {
    ...get,
    path: `${SESSION}/deliverables`,
    access: READ,
    owners: READ,
    summary: 'List the latest version of each deliverable',
    query: PageQuery,
    answer: pageOf(Deliverable),
  },
  getDeliverable: {
    ...download,
    path: `${SESSION}/deliverables/{name}`,
    owners: READ,
    summary: 'Download a deliverable',
    query: LinkQuery.extend({
      version: z.coerce.number().int().min(1).optional(),
      run: OpaqueId.optional().meta({ description: 'As it was when this run of the session ended, undone or not.' }),
    }),
  },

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
