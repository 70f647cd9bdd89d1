import * as z from 'zod';
import { OpaqueId, PageQuery, pageOf, Slug } from './common.ts';
import { LinkQuery, Upload, UploadInput } from './files.ts';
import { AnswerInput } from './pending.ts';
import type { Route } from './route.ts';
import { DelegationInput, Deliverable, MessageInput, RUN_STATUSES, Run, WaitQuery } from './runs.ts';
import { RunContext, Session, SessionDetail, TimelineEntry } from './sessions.ts';
import { EventsQuery } from './streamed.ts';
import { NewThreadInput, OwnerId, Thread, ThreadInput } from './threads.ts';

const READ = ['read', 'run'] as const;
const START = ['run'] as const;

const get = { method: 'GET', via: 'api', statuses: [200] } as const;
const getStream = { ...get, via: 'stream', access: READ } as const;
const download = { ...getStream, answer: '*/*', mayLink: true } as const;
const act = { method: 'POST', via: 'api', access: ['run'], query: WaitQuery, answer: Run } as const;
const startRun = { ...act, headers: ['Idempotency-Key', 'traceparent'], statuses: [202, 200] } as const;

const THREAD = '/v1/threads/{thread}';
const RUN = `${THREAD}/runs/{run}`;
const SESSION = `${THREAD}/sessions/{session}`;

/** Threads, and the files, runs and sessions in them. */
export const THREAD_ROUTES = {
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
} as const satisfies Record<string, Route>;
