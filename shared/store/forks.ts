import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { EXISTS, either, holds, IS_NEW } from './expressions.ts';
import { all, list } from './listing.ts';
import { type DueKeys, dueKeys, partitions } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const FORK_PREFIX = 'fork#';
export const FORK_KEY_PREFIX = 'forked#';

const MOST_INLINE_BYTES = 4 * 1024;

/** The work of copying a thread into a fork. While it is stored, the source is not erased. */
export interface ForkJob {
  source: ThreadRef;
  fork: ThreadRef;
  createdAt: number;
}

/** What a fork is given. */
export interface ForkPlan {
  runs: string[];
  /** How many rewinds the source had announced. */
  rewinds?: number;
}

export type ForkItem = Key & DueKeys & Packed & ForkJob;

/** The unfinished forks of one thread, and the idempotency keys that it has been forked with. */
export class Forks {
  readonly #backend: Backend;
  readonly #source: ThreadRef;
  readonly #blobs: Blobs;

  constructor(backend: Backend, source: ThreadRef, blobs: Blobs) {
    this.#backend = backend;
    this.#source = source;
    this.#blobs = blobs;
  }

  async add(fork: ThreadRef, plan: ForkPlan): Promise<void> {
    const job: ForkJob = { source: this.#source, fork, createdAt: this.#backend.now() };
    const packed = await this.#blobs.pack(plan, MOST_INLINE_BYTES);
    await this.#backend.table.put({ ...this.#key(fork), ...job, ...packed, ...this.#due(fork), v: 2 });
  }

  /** Binds a key's hash to the id of its fork. False if it is bound to another. */
  bindKey(hash: string, forkId: string): Promise<boolean> {
    const key = { pk: partitions.thread(this.#source), sk: FORK_KEY_PREFIX + hash };
    return this.#backend.table.put({ ...key, forkId, v: 2 }, either(IS_NEW, holds({ forkId })));
  }

  async planOf(fork: ThreadRef): Promise<ForkPlan | undefined> {
    const item = await this.#backend.table.get<ForkItem>(this.#key(fork));
    return item && this.#blobs.unpack(item);
  }

  async isEmpty(): Promise<boolean> {
    const source = { partition: partitions.thread(this.#source), prefix: FORK_PREFIX };
    return (await all(list(this.#backend.table, source, (item) => item))).length === 0;
  }

  async postpone(fork: ThreadRef): Promise<void> {
    await this.#backend.table.update(this.#key(fork), { set: { ...this.#due(fork) } }, EXISTS);
  }

  async remove(fork: ThreadRef): Promise<void> {
    await this.#backend.table.delete(this.#key(fork));
  }

  #due({ inner }: ThreadRef): DueKeys {
    const { now, settings } = this.#backend;
    return dueKeys('due:erase', inner, now() + settings.overdueSeconds * 1000);
  }

  #key({ inner }: ThreadRef): Key {
    return { pk: partitions.thread(this.#source), sk: FORK_PREFIX + inner };
  }
}
