import type { Me } from '../contract/access.ts';
import { isJsonObject } from '../contract/json.ts';
import { Problem } from '../contract/problem.ts';
import type { DelegationInput, FileInput, MessageInput } from '../contract/runs.ts';
import type { RunSecrets } from '../contract/secrets.ts';
import { checkOwner } from '../contract/threads.ts';
import { sealSecrets } from '../runtime/sealing.ts';
import type { Services } from '../runtime/services.ts';
import { newTrace, type Trace } from '../runtime/trace.ts';
import type { SeedTurn } from '../session/entries.ts';
import { digest, runId, sessionId } from '../session/key.ts';
import type { RunHead, RunRequest, StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import type { StoredThread } from '../store/threads.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';
import { accept, wakeIfQueued } from './accept.ts';
import { checkDailyTokens } from './daily-tokens.ts';
import { findAgent, findAttachment, findSession, noSuchThread } from './find.ts';
import { findFiles, keepFile } from './input-files.ts';
import { checkOutputSchema } from './output-schema.ts';
import { routeDelegation } from './route.ts';

/** Who starts a run, and where. */
export interface Submitter {
  services: Services;
  caller: Me;
  workspace: WorkspaceStore;
  thread: string;
  idempotencyKey?: string;
  /** The caller's own trace, which the run joins. */
  trace?: Trace;
  /** The OpenAI door's `user`. It owns a thread that the request creates, and leaves alone one that has no owner. */
  user?: string;
}

export interface Submitted {
  store: ThreadStore;
  run: StoredRun;
  /** True if an earlier request with the same idempotency key created this run. */
  replayed: boolean;
}

interface Asked {
  prompt: string;
  files?: FileInput[];
  metadata?: Record<string, unknown>;
  owner?: string;
  outputSchema?: Record<string, unknown>;
  secrets?: RunSecrets;
  stream?: boolean;
  seed?: SeedTurn[];
}

/** Where a run goes. A delegation, a message and a reset each work this out in their own way. */
interface Destination {
  /** The agent to add to the thread's list of agents. A reset has none. */
  agent?: string;
  /** Works out the run's session. The id depends on the thread's inner id, so the thread must exist first. */
  place(thread: StoredThread, run: string): Pick<RunHead, 'session' | 'attachment'> & Omit<RunRequest, 'prompt'>;
}

/** Hashes a request's body. The order of its keys makes no difference. */
function fingerprintOf(body: unknown): string {
  const sorted = (_: string, value: unknown): unknown =>
    isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return digest(JSON.stringify(body, sorted));
}

/** Answers a repeated request with the run that it created before, unless its body has changed. */
async function replay(store: ThreadStore, run: StoredRun, fingerprint: string | undefined): Promise<Submitted> {
  if ((await run.request()).fingerprint === fingerprint) return { store, run, replayed: true };
  throw new Problem(
    'idempotency_key_reused',
    `Idempotency-Key: it made the run ${run.id} from another body; send that body again, or use a new key.`,
  );
}

/** The account that the thread's runs are counted under, if it has an owner. */
async function accountOf(
  { accounts, owners }: Submitter['workspace'],
  { owner, position }: StoredThread,
): Promise<string | undefined> {
  return owner && accounts.ensure(owner, () => owners.linkOf({ owner, position }));
}

/**
 * Checks a request, creates its thread if need be, and accepts the run. The checks come before the first write, so an
 * invalid request stores nothing.
 */
async function submit(
  { services, caller, workspace, thread: threadId, idempotencyKey, user, trace: joined }: Submitter,
  asked: Asked,
  findDestination: (store: ThreadStore | undefined) => Promise<Destination>,
): Promise<Submitted> {
  // A retry may differ from the first try in `stream`, or carry a renewed secret, and still be the same request.
  const fingerprint =
    idempotencyKey === undefined ? undefined : fingerprintOf({ ...asked, stream: undefined, secrets: undefined });
  const read = await workspace.threads.get(threadId);
  const owner = asked.owner ?? (read && !read.owner ? undefined : user);
  if (read) checkOwner(read, owner, asked.owner ? 'owner' : 'user');
  const before = read && workspace.thread(read);
  // A retry is answered before any check, because its attachment may have been deleted since the first try.
  const earlier = idempotencyKey !== undefined && (await before?.runs.get(runId(before.ref.inner, idempotencyKey)));
  if (before && earlier) {
    const replayed = await replay(before, earlier, fingerprint);
    await wakeIfQueued(before, earlier);
    return replayed;
  }

  await checkOutputSchema(asked.outputSchema);
  const destination = await findDestination(before);
  // A reset calls no model.
  if (destination.agent) await checkDailyTokens(workspace, caller, services.now());
  const found = await findFiles(before, threadId, asked.files ?? []);
  const defaultDays = services.settings.retentionDays;
  const { thread } = await workspace.threads.use(threadId, { agent: destination.agent, owner }, { read, defaultDays });
  // A new inner id means that the thread was deleted and created again during this request. A session or a stored file
  // that was found above belongs to the deleted thread, so it cannot be used.
  if (read && thread.inner !== read.inner && (!destination.agent || found.some((file) => !('data' in file))))
    throw noSuchThread(threadId);

  const store = workspace.thread(thread);
  const files = await Promise.all(found.map((file) => keepFile(store, file)));
  const id = runId(thread.inner, idempotencyKey ?? services.randomId() + services.randomId());
  const { session, attachment, ...placed } = destination.place(thread, id);
  const { prompt, metadata, outputSchema, seed, stream, secrets: given = {} } = asked;
  const secrets = Object.keys(given).length > 0 ? await sealSecrets(services, store.ref, id, given) : undefined;
  const account = await accountOf(workspace, thread);
  const trace = placed.kind === 'reset' ? undefined : (joined ?? newTrace(services.settings, id));
  const { run, created } = await accept(
    services,
    store,
    { id, session, owner: thread.owner, account, attachment, watched: stream || undefined, secrets, trace },
    { ...placed, prompt, files: files.length > 0 ? files : undefined, metadata, outputSchema, seed, fingerprint },
  );
  return created ? { store, run, replayed: false } : replay(store, run, fingerprint);
}

/** Starts a run of the sub-agent behind one of the parent's attachments. */
export function delegate(submitter: Submitter, input: DelegationInput): Promise<Submitted> {
  const { parent } = input;
  return submit(submitter, input, async () => {
    const attachment = await findAttachment(submitter.workspace, parent, input.attachment, 'parent');
    return {
      agent: parent,
      place: (thread, id) => {
        const { run: _, ...child } = routeDelegation(thread, attachment, id);
        return { kind: 'delegation', parent, attachment: attachment.id, ...child };
      },
    };
  });
}

/** Starts a run in an agent's own (root) session. `seed` holds earlier turns that the caller supplies as history. */
export function sendMessage(submitter: Submitter, input: MessageInput & { seed?: SeedTurn[] }): Promise<Submitted> {
  return submit(submitter, input, async () => {
    const agent = await findAgent(submitter.workspace, input.agent);
    return {
      agent: agent.id,
      place: ({ workspace, inner }) => {
        const session = sessionId({ workspace, thread: inner, mode: 'root', agent: agent.inner });
        return { kind: 'message', agent: agent.id, agentInner: agent.inner, mode: 'root', session };
      },
    };
  });
}

/** A reset is a run with no steps, so it takes its place in the session's order like any other. */
export function resetSession(submitter: Submitter, session: string): Promise<Submitted> {
  const asked = { prompt: '', reset: session };
  return submit(submitter, asked, async (store) => {
    if (!store) throw noSuchThread(submitter.thread);
    const { mode, agent, parent, attachment } = await findSession(store, session);
    if (mode === 'root') {
      throw new Problem(
        'root_session',
        "session: an orchestrator's own session is its thread's conversation; start a new thread.",
      );
    }
    return { place: () => ({ kind: 'reset', session, mode, agent, parent, attachment }) };
  });
}
