import { FINAL_STATUSES, type FinalStatus, type Mode, type RunKind, type RunStatus } from '../contract/runs.ts';
import type { Trace } from '../runtime/trace.ts';
import type { FileRef, SeedTurn } from '../session/entries.ts';
import { digest } from '../session/key.ts';
import type { Stop } from '../session/next.ts';
import { type ActivityKeys, type Shelf, shelfOf, shelved, tagged } from './activity-keys.ts';
import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { MissingObjectError } from './bucket.ts';
import type { Receiver } from './deliveries.ts';
import { both, type Condition, either, holds, IS_NEW, oneOf } from './expressions.ts';
import { runFormat } from './formats.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { type DueKeys, dueKeys, NOT_DUE, partitions } from './partitions.ts';
import type { Sealed } from './records.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';
import type { TreeLimit } from './tree-limits.ts';

/** A run item is written three times and polled, each time billed whole, so little of it stays inline. */
const MOST_INLINE_BYTES = 4 * 1024;

export const RUN_PREFIX = 'run#';

/** What was asked. It never changes after acceptance. */
export interface RunRequest {
  kind: RunKind;
  agent: string;
  /** Tells the agent from a later one with the same id. Runs stored in format 1 may lack it. */
  agentInner?: string;
  /** The attachment's parent agent. */
  parent?: string;
  mode: Mode;
  prompt: string;
  files?: FileRef[];
  metadata?: Record<string, unknown>;
  seed?: SeedTurn[];
  /** It takes the place of the agent's own. */
  outputSchema?: Record<string, unknown>;
  /** A hash of the caller's body, kept with an idempotency key. */
  fingerprint?: string;
  switchedOn?: true;
  /** Its parent is a sub-agent, whose session stands as the parent thread. */
  nested?: true;
  /** What the runs above it allow. */
  tree?: { depthLeft: number; budgets: TreeLimit[] };
  /** The object that held the request is gone from the bucket, and only its outline is known. */
  missing?: true;
}

/** What an item keeps of a request that is too large for it. */
type Outline = Pick<RunRequest, 'kind' | 'agent' | 'parent' | 'mode' | 'nested'>;

/** How many workers in a row have died on a run, with `seq` as its newest entry. */
export interface Crashes {
  seq: number;
  /** Deaths that count against the run. */
  count: number;
  /** Deaths of workers that it shared with other sessions. They count against none. */
  shared?: number;
  /** If the latest attempt fails, or has, no other session can be the cause. */
  answerable?: true;
}

/** A model call that has failed and is tried again. It is over once the log has an entry after `seq`. */
export interface Retrying {
  seq: number;
  code: string;
  since: number;
}

/** What is fixed at acceptance and needed without the request. */
export interface RunHead {
  id: string;
  session: string;
  /** The owner that its thread had when its tree began. */
  owner?: string;
  /** What that owner's usage is counted under. */
  account?: string;
  attachment?: string;
  parentRun?: string;
  parentSession?: string;
  /** Someone wants its text as it is written. */
  watched?: true;
  /** The secrets of its whole tree. Only a top-level run has them, and only until it is final. */
  secrets?: Sealed;
  /** The top-level run whose secrets hold for this one. */
  secretsFrom?: string;
  trace?: Trace;
}

/** Where the calls are that keep a run paused. */
export interface Pause {
  /** When the first of them expires. */
  until: number;
  /** Changes whenever they do, at any depth. */
  version: string;
  /** The step that holds the run's own. */
  stepSeq?: number;
  children: PausedChild[];
}

export interface PausedChild extends Pick<Pause, 'until' | 'version'> {
  run: string;
}

export interface StoredRun extends RunHead {
  status: RunStatus;
  /** Its place in the thread's list of runs. */
  position: string;
  createdAt: number;
  stop?: Stop;
  crashes?: Crashes;
  retrying?: Retrying;
  /** No entry of the run is at or before this one. */
  afterSeq?: number;
  /** While it waits and is not paused: when it times out. */
  deadline?: number;
  pause?: Pause;
  /** A hash of all the writes of `pause` so far, by which a write that comes late is refused. */
  pauseStamp?: string;
  /** How often an answer has brought new `secrets`. */
  secretsVersion?: number;
  /** Its `ended` entry. A run that was cancelled before it started has none, and `endedAt` instead. */
  endSeq?: number;
  endedAt?: number;
  /** Who is to be told of its end, until the outbox has their deliveries. It stays due for that long. */
  toTell?: Receiver[];
  request(): Promise<RunRequest>;
  /** The request's agent. Unlike the request, it never takes a read. */
  agent(): Promise<string>;
}

export type RunItem = Key &
  DueKeys &
  ActivityKeys &
  Packed &
  Omit<StoredRun, 'id' | 'position' | 'request' | 'agent'> & {
    thread: string;
    lpk: string;
    lsk: string;
    outline?: Outline;
  };

export function threadOfRun({ pk, thread: id }: RunItem): ThreadRef {
  const [, workspace = '', inner = ''] = pk.split('#');
  return { workspace, id, inner };
}

const IS_QUEUED = oneOf('status', ['queued']);
/** `running` too: the worker that claimed it may have died before it appended `started`. */
const IS_CLAIMABLE = oneOf('status', ['queued', 'running']);
const IS_UNDER_WAY = oneOf('status', ['running', 'waiting']);
const IS_NOT_PAUSED = both(IS_UNDER_WAY, holds({ pause: undefined }));
const IS_NOT_FINAL = oneOf('status', ['queued', 'running', 'waiting']);

/** The write that makes a run final also erases its secrets, so no crash can leave them behind. */
const WHEN_FINAL = { ...NOT_DUE, secrets: undefined, pause: undefined, pauseStamp: undefined };

/** A thread's run items. Each change is conditional on the status, so none revives a final or an erased run. */
export class Runs {
  readonly #backend: Backend;
  readonly #thread: ThreadRef;
  readonly #blobs: Blobs;

  constructor(backend: Backend, thread: ThreadRef, blobs: Blobs) {
    this.#backend = backend;
    this.#thread = thread;
    this.#blobs = blobs;
  }

  /** A read that is not `consistent` costs half, and may show the item as it was a moment ago, or miss a new one. */
  async get(id: string, { consistent = true } = {}): Promise<StoredRun | undefined> {
    const item = await this.#backend.table.get<RunItem>(this.#key(id), { consistent });
    return item && this.read(item);
  }

  list(from?: ListFrom): Listing<StoredRun> {
    return list(
      this.#backend.table,
      { listed: partitions.runList(this.#thread) },
      (item: RunItem) => this.read(item),
      from,
    );
  }

  /** From the table itself, so that none is missed; in no useful order. */
  everything(): Listing<StoredRun> {
    const source = { partition: partitions.thread(this.#thread), prefix: RUN_PREFIX };
    return list(this.#backend.table, source, (item: RunItem) => this.read(item));
  }

  /** Undefined if the run exists. One that is born cancelled only bars a stale worker from accepting it. */
  async create(
    head: RunHead,
    request: RunRequest,
    born: { dueAt: number } | 'cancelled',
  ): Promise<StoredRun | undefined> {
    const { table, now, nextPosition } = this.#backend;
    const { id, ...fields } = head;
    const createdAt = now();
    const packed = await this.#blobs.pack(request, MOST_INLINE_BYTES);
    const { kind, agent, parent, mode, nested } = request;
    const position = nextPosition(id);
    const item: RunItem = {
      ...this.#key(id),
      ...fields,
      ...(born === 'cancelled'
        ? { status: born, endedAt: createdAt }
        : { status: 'queued', ...dueKeys('due:run', id, born.dueAt) }),
      thread: this.#thread.id,
      createdAt,
      lpk: partitions.runList(this.#thread),
      lsk: position,
      ...this.#shelved(id, born === 'cancelled' ? born : 'rest'),
      ...tagged(position, { agent, owner: head.owner }),
      ...packed,
      // Through JSON, so that it equals what is read back after a retried write.
      outline: packed.blob && JSON.parse(JSON.stringify({ kind, agent, parent, mode, nested })),
    };
    return (await table.put({ ...item, v: runFormat(head, request) }, IS_NEW))
      ? { ...this.read(item), request: async () => request }
      : undefined;
  }

  claim(id: string, afterSeq: number): Promise<StoredRun | undefined> {
    return this.#update(id, { status: 'running', afterSeq }, IS_CLAIMABLE);
  }

  /** No worker stays with a waiting run, so the janitor must wake it by its deadline. */
  markWaiting(id: string, times: { deadline: number; dueAt: number }): Promise<StoredRun | undefined> {
    return this.#update(
      id,
      { status: 'waiting', deadline: times.deadline, ...dueKeys('due:run', id, times.dueAt) },
      IS_NOT_PAUSED,
    );
  }

  /**
   * A paused run is `waiting`, and one whose pause is over is `running` again. Undefined if the run has ended, or if
   * another pause was written since it was read. A retry of this same write succeeds.
   */
  setPause(run: StoredRun, pause: Pause | undefined, dueAt: number): Promise<StoredRun | undefined> {
    const { id } = run;
    const pauseStamp = digest(run.pauseStamp ?? '', pause?.version ?? '');
    const isNext = either(holds({ pauseStamp: run.pauseStamp }), oneOf('pauseStamp', [pauseStamp]));
    const status = pause ? 'waiting' : 'running';
    const keys = { ...dueKeys('due:run', id, dueAt), ...this.#shelved(id, pause ? 'paused' : 'rest') };
    return this.#update(id, { status, pause, pauseStamp, deadline: undefined, ...keys }, both(IS_UNDER_WAY, isNext));
  }

  /** Undefined if the run has ended, or if its secrets have changed since it was read. */
  setSecrets({ id, secretsVersion }: StoredRun, secrets: Sealed): Promise<StoredRun | undefined> {
    const set = { secrets, secretsVersion: (secretsVersion ?? 0) + 1 };
    return this.#update(id, set, both(IS_UNDER_WAY, holds({ secretsVersion })));
  }

  markRunning(id: string): Promise<StoredRun | undefined> {
    return this.#update(id, { status: 'running' }, IS_NOT_PAUSED);
  }

  /** The first mark stands. */
  markStop(id: string, stop: Stop): Promise<StoredRun | undefined> {
    return this.#update(id, { stop }, both(IS_UNDER_WAY, holds({ stop: undefined })));
  }

  setCrashes(id: string, crashes: Crashes | undefined): Promise<StoredRun | undefined> {
    return this.#update(id, { crashes }, IS_UNDER_WAY);
  }

  setRetrying(id: string, retrying: Retrying): Promise<StoredRun | undefined> {
    return this.#update(id, { retrying }, IS_UNDER_WAY);
  }

  markWatched(id: string): Promise<StoredRun | undefined> {
    return this.#update(id, { watched: true }, IS_NOT_FINAL);
  }

  cancelQueued(id: string, toTell: Receiver[] = []): Promise<StoredRun | undefined> {
    return this.#update(id, { endedAt: this.#backend.now(), ...this.#final(id, 'cancelled', toTell) }, IS_QUEUED);
  }

  finish(id: string, status: FinalStatus, endSeq: number, toTell: Receiver[] = []): Promise<StoredRun | undefined> {
    return this.#update(id, { endSeq, ...this.#final(id, status, toTell) }, IS_NOT_FINAL);
  }

  async markTold(id: string): Promise<void> {
    await this.#update(id, { toTell: undefined, ...NOT_DUE }, oneOf('status', FINAL_STATUSES));
  }

  /** Only while it is as `run` was read: a run that has begun to wait has a due time of its own. */
  async postpone(run: Pick<StoredRun, 'id' | 'status'>, dueAt: number): Promise<void> {
    await this.#update(run.id, dueKeys('due:run', run.id, dueAt), holds({ status: run.status }));
  }

  read(item: RunItem): StoredRun {
    const { pk, sk, lpk, lsk, dpk, dsk, apk, ask, thread, json, br, blob, outline, ...fields } = item;
    const request = (): Promise<RunRequest> => this.#request(item);
    const agent = async (): Promise<string> => (outline ?? (await request())).agent;
    return { ...fields, id: sk.slice(RUN_PREFIX.length), position: lsk, request, agent };
  }

  async #request(item: RunItem): Promise<RunRequest> {
    try {
      return await this.#blobs.unpack(item);
    } catch (error) {
      if (!(error instanceof MissingObjectError)) throw error;
      // The first release stored no outline.
      const guess = item.attachment
        ? ({ kind: 'delegation', mode: 'shared' } as const)
        : ({ kind: 'message', mode: 'root' } as const);
      return { ...guess, agent: '', ...item.outline, prompt: '', missing: true };
    }
  }

  #shelved(id: string, shelf: Shelf): ActivityKeys {
    return shelved(this.#thread.workspace, id, shelf);
  }

  #final(id: string, status: FinalStatus, toTell: Receiver[]): Partial<RunItem> {
    const final = { ...WHEN_FINAL, status, ...this.#shelved(id, shelfOf(status)) };
    if (toTell.length === 0) return final;
    const { now, settings } = this.#backend;
    return { ...final, toTell, ...dueKeys('due:run', id, now() + settings.overdueSeconds * 1000) };
  }

  async #update(id: string, set: Partial<RunItem>, when: Condition): Promise<StoredRun | undefined> {
    const item = await this.#backend.table.update<RunItem>(this.#key(id), { set }, when);
    return item && this.read(item);
  }

  #key(id: string): Key {
    return { pk: partitions.thread(this.#thread), sk: RUN_PREFIX + id };
  }
}
