import { Problem } from '../contract/problem.ts';
import { noSuchThread } from '../contract/threads.ts';
import { withoutCuts } from '../session/cut.ts';
import { type DeliverableRef, deliveredBy } from '../session/entries.ts';
import { historyOf } from '../session/files.ts';
import type { SessionState } from '../session/state.ts';
import type { SessionLog } from '../store/log.ts';
import type { StoredAgent, StoredAttachment } from '../store/records.ts';
import type { StoredRun } from '../store/runs.ts';
import type { StoredSession } from '../store/sessions.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import type { StoredThread } from '../store/threads.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

/** How many recent runs are searched for a session that is not stored yet. This bounds the cost of a 404. */
const NEWEST_RUNS = 100;

// Each of these finds a thing that a caller named, or throws its 404. `field` is where the caller named it.

export async function findAgent(workspace: WorkspaceStore, id: string, field = 'agent'): Promise<StoredAgent> {
  const agent = await workspace.agents.get(id);
  if (agent) return agent;
  throw new Problem('agent_not_found', `${field}: there is no agent "${id}"; create it with PUT /v1/agents/${id}.`);
}

export async function findAttachment(
  workspace: WorkspaceStore,
  parent: string,
  id: string,
  parentField = 'agent',
): Promise<StoredAttachment> {
  const attachment = await workspace.attachmentsOf(parent).get(id);
  if (attachment) return attachment;
  await findAgent(workspace, parent, parentField);
  throw new Problem(
    'attachment_not_found',
    `attachment: the agent "${parent}" has no attachment "${id}"; GET /v1/agents/${parent}/attachments lists those it has.`,
  );
}

export { noSuchThread };

export async function findThread(workspace: WorkspaceStore, id: string): Promise<StoredThread> {
  const thread = await workspace.threads.get(id);
  if (!thread) throw noSuchThread(id);
  return thread;
}

export async function findThreadStore(workspace: WorkspaceStore, id: string): Promise<ThreadStore> {
  return workspace.thread(await findThread(workspace, id));
}

/** Half a copy must not pass for a thread, so whatever reads what a fork remembers is refused until that is whole. */
export function assertCopied(store: ThreadStore): ThreadStore {
  if (!store.isCopying) return store;
  throw new Problem('thread_busy', `thread: the fork "${store.ref.id}" is still being copied; try again in a moment.`);
}

export async function findRun(store: ThreadStore, id: string, field = 'run'): Promise<StoredRun> {
  const run = await store.runs.get(id);
  if (run) return run;
  throw new Problem(
    'run_not_found',
    `${field}: the thread "${store.ref.id}" has no run "${id}"; ask under the run's own thread.`,
  );
}

export function noSuchSession(thread: string, id: string, field: string): Problem {
  return new Problem(
    'session_not_found',
    `${field}: the thread "${thread}" has no session "${id}"; use the session.id of one of its runs.`,
  );
}

/** A caller has a session's id from its run's acceptance, but a worker stores the session only when it starts the run. */
async function promisedSession(store: ThreadStore, id: string): Promise<StoredSession | undefined> {
  let looked = 0;
  for await (const { value: run } of store.runs.list({ order: 'desc' })) {
    if (run.session === id) {
      const { mode, agent, parent, nested } = await run.request();
      const { attachment, createdAt } = run;
      const parentSession = nested && run.parentSession;
      return { id, thread: store.ref.id, mode, agent, parent, attachment, parentSession, createdAt };
    }
    if (++looked === NEWEST_RUNS) break;
  }
  return undefined;
}

export async function findSession(store: ThreadStore, id: string, field = 'session'): Promise<StoredSession> {
  assertCopied(store);
  const session = (await store.sessions.get(id)) ?? (await promisedSession(store, id));
  if (!session) throw noSuchSession(store.ref.id, id, field);
  return session;
}

export async function findDeliverable(
  session: { log: Pick<SessionLog, 'entry'>; state: SessionState },
  { name, version }: { name: string; version?: number },
  field = 'name',
): Promise<DeliverableRef> {
  const history = historyOf(session.state, name);
  if (!history) {
    throw new Problem(
      'deliverable_not_found',
      `${field}: the session has no deliverable ${JSON.stringify(name)}; list its deliverables.`,
    );
  }
  if (version === undefined || version === history.latest.version) return history.latest;

  const seq = history.seqs[version - 1];
  const entry = seq === undefined ? undefined : await session.log.entry(seq);
  const file = deliveredBy(entry).find((candidate) => candidate.name === name && candidate.version === version);
  if (file) return file;
  throw new Problem(
    'deliverable_not_found',
    `${field}: ${JSON.stringify(name)} has no version ${version}; use 1 to ${history.latest.version}.`,
  );
}

/** A deliverable of any session of the thread. */
export async function findInThread(
  store: ThreadStore,
  reference: { session: string; name: string; version?: number },
  field?: string,
): Promise<DeliverableRef> {
  const log = store.log(reference.session);
  const state = await assertCopied(store).memoryOf(reference.session);
  if (withoutCuts(state.cuts, state.seq) === 0)
    throw noSuchSession(store.ref.id, reference.session, field ?? 'session');
  return findDeliverable({ log, state }, reference, field);
}

/** A deliverable as one of its session's runs left it, also if a rewind has undone that run since. */
export async function findAfterRun(
  store: ThreadStore,
  id: string,
  reference: { session: string; name: string; version?: number },
): Promise<DeliverableRef> {
  const { session, endSeq } = await findRun(store, id);
  if (session !== reference.session || endSeq === undefined) {
    throw new Problem(
      'deliverable_not_found',
      `run: ${id} has not ended in this session; use a url from its deliverables.`,
    );
  }
  const log = store.log(session);
  return findDeliverable({ log, state: await log.stateBefore(endSeq + 1) }, reference);
}
