import { pendingRewind } from '../session/cut.ts';
import { rewound } from '../session/fold.ts';
import type { SessionState } from '../session/state.ts';
import { ANSWER_PREFIX, Answers } from './answers.ts';
import type { Backend } from './backend.ts';
import { Blobs } from './blobs.ts';
import { DELIVERY_PREFIX } from './deliveries.ts';
import { FORK_KEY_PREFIX, Forks } from './forks.ts';
import { SessionLog } from './log.ts';
import { ANNOUNCED_PREFIX, Outbox } from './outbox.ts';
import { partitions } from './partitions.ts';
import { COPIER } from './queue.ts';
import { REWIND_PREFIX, Rewinds } from './rewinds.ts';
import { RUN_PREFIX, type RunHead, Runs } from './runs.ts';
import { Sessions } from './sessions.ts';
import { LAST } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';
import type { StoredThread } from './threads.ts';
import { TREE_LIMIT_PREFIX, TreeLimits } from './tree-limits.ts';
import { UPLOAD_PREFIX, Uploads } from './uploads.ts';
import { UsageStore } from './usage.ts';

/** What a store needs to know from its thread's item. */
export type ThreadTraits = Pick<StoredThread, 'owner' | 'rewinds' | 'copyFrom'>;

/** All that one life of a thread has. A run, a session or a file of another thread cannot be named from here. */
export class ThreadStore {
  readonly ref: ThreadRef;
  readonly owner?: string;
  /** The views then show only what an owner may see. */
  readonly hidesTraces: boolean;
  /** It is a fork whose copy is not whole yet. */
  readonly isCopying: boolean;
  readonly blobs: Blobs;
  readonly rewinds: Rewinds;
  readonly forks: Forks;
  readonly runs: Runs;
  readonly answers: Answers;
  readonly outbox: Outbox;
  readonly sessions: Sessions;
  readonly treeLimits: TreeLimits;
  readonly uploads: Uploads;
  /** The workspace's, where this thread's runs are counted. */
  readonly usage: UsageStore;
  readonly #backend: Backend;

  constructor(
    backend: Backend,
    ref: ThreadRef,
    { owner, rewinds, copyFrom, hidesTraces = false }: ThreadTraits & { hidesTraces?: boolean } = {},
  ) {
    this.#backend = backend;
    this.ref = ref;
    this.owner = owner;
    this.hidesTraces = hidesTraces;
    this.blobs = new Blobs(backend.bucket, ref);
    this.isCopying = Boolean(copyFrom);
    this.rewinds = new Rewinds(backend, ref, this.blobs, rewinds);
    this.forks = new Forks(backend, ref, this.blobs);
    this.runs = new Runs(backend, ref, this.blobs);
    this.answers = new Answers(backend, ref, this.blobs);
    this.outbox = new Outbox(backend, ref);
    this.sessions = new Sessions(backend, ref);
    this.treeLimits = new TreeLimits(backend, ref);
    this.uploads = new Uploads(backend, ref);
    this.usage = new UsageStore(backend, ref.workspace);
  }

  log(session: string): SessionLog {
    return new SessionLog(this.#backend, partitions.log(this.ref, session), this.blobs);
  }

  /** What a session remembers now. Its log learns of a rewind only when its next run comes, so that is applied here. */
  async memoryOf(session: string): Promise<SessionState> {
    const log = this.log(session);
    const state = await log.load();
    const to = pendingRewind(await this.rewinds.cutsIn(session), state.cuts);
    return to === undefined ? state : rewound(state, await log.stateBefore(to + 1), state.seq);
  }

  wakeCopier(): Promise<void> {
    return this.wake({ id: COPIER, session: COPIER });
  }

  wake({ id, session, parentRun }: RunHead, { child }: { child?: string } = {}): Promise<void> {
    const hasParent = parentRun ? true : undefined;
    return this.#backend.queue.send({ thread: this.ref, session, run: id, hasParent, child });
  }

  /**
   * Deletes the thread's data, and yields after each batch. Session items go only in the `last` sweep, when no
   * writer is left: they are how a log is found, and a stale worker may append to one until then. An earlier sweep
   * therefore needs `after` to resume, and yields the id of each session that it has finished.
   */
  async *erase({ last, after }: { last: boolean; after?: string }): AsyncGenerator<unknown> {
    const { table, bucket } = this.#backend;
    const items = (prefix: string): AsyncGenerator<void> =>
      table.erase({ partition: partitions.thread(this.ref), from: prefix, to: prefix + LAST });

    for await (const { value: session } of this.sessions.everything({ after: last ? undefined : after })) {
      yield* table.erase({ partition: partitions.log(this.ref, session.id) });
      if (last) await this.sessions.remove(session.id);
      yield session.id;
    }
    yield* items(DELIVERY_PREFIX);
    yield* items(ANNOUNCED_PREFIX);
    yield* items(UPLOAD_PREFIX);
    yield* bucket.erase(partitions.staging(this.ref));
    yield* bucket.erase(partitions.objects(this.ref));
    yield* items(TREE_LIMIT_PREFIX);
    yield* items(ANSWER_PREFIX);
    yield* items(RUN_PREFIX);
    yield* items(REWIND_PREFIX);
    yield* items(FORK_KEY_PREFIX);
  }
}
