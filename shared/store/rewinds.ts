import { type Cut, isWithin, type PlacedRun } from '../session/cut.ts';
import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { IS_NEW } from './expressions.ts';
import { partitions } from './partitions.ts';
import { type Key, LAST, sortable } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const REWIND_PREFIX = 'rewind#';

const MOST_INLINE_BYTES = 4 * 1024;

export interface Rewind {
  before: string;
  /** A hash of its idempotency key. */
  key?: string;
  /** By session. */
  cuts: Record<string, Cut>;
  /** The undone runs that never started, and so are in no cut. */
  unstarted: string[];
}

/** A caller may name any session, such as `constructor`. */
function cutIn(cuts: Rewind['cuts'], session: string): Cut | undefined {
  return Object.hasOwn(cuts, session) ? cuts[session] : undefined;
}

function undoes({ cuts, unstarted }: Rewind, { id, session, endSeq }: PlacedRun): boolean {
  if (endSeq === undefined) return unstarted.includes(id);
  const cut = cutIn(cuts, session);
  return cut !== undefined && isWithin(cut, endSeq);
}

/**
 * A thread's rewinds, numbered from 1. The thread's item announces a number first, and the one write that stores a record
 * under it is the whole rewind. A worker that finds the announced number free stores null there before it starts a run,
 * so a rewind and a run never both go ahead.
 */
export class Rewinds {
  readonly #backend: Backend;
  readonly #partition: string;
  readonly #blobs: Blobs;
  readonly #announced: number;
  #records: Promise<(Rewind | null)[]> | undefined;

  constructor(backend: Backend, thread: ThreadRef, blobs: Blobs, announced = 0) {
    this.#backend = backend;
    this.#partition = partitions.thread(thread);
    this.#blobs = blobs;
    this.#announced = announced;
  }

  /** Oldest first. They are read once, and not at all for a thread that has announced none. */
  async all(): Promise<Rewind[]> {
    return (await this.#read()).filter((record) => record !== null);
  }

  async nextNumber(): Promise<number> {
    return (await this.#read()).length + 1;
  }

  /** False if the number is taken. */
  async put(number: number, record: Rewind | null): Promise<boolean> {
    const key = { pk: this.#partition, sk: REWIND_PREFIX + sortable(number, 12) };
    return this.#backend.table.put({ ...key, ...(await this.#blobs.pack(record, MOST_INLINE_BYTES)), v: 2 }, IS_NEW);
  }

  /** Once this resolves, a rewind that was announced is among `all`, or will never happen. */
  async settle(): Promise<void> {
    if ((await this.nextNumber()) > this.#announced) return;
    if (!(await this.put(this.#announced, null))) this.#records = undefined;
  }

  /** Oldest first. A later one may hold an earlier one. */
  async cutsIn(session: string): Promise<Cut[]> {
    return (await this.all()).flatMap(({ cuts }) => cutIn(cuts, session) ?? []);
  }

  /** Resolves to a test of whether a run is undone, which needs no further read. */
  async undoneTest(): Promise<(run: PlacedRun) => boolean> {
    const rewinds = await this.all();
    return (run) => rewinds.some((rewind) => undoes(rewind, run));
  }

  async hasUndone(run: PlacedRun): Promise<boolean> {
    return (await this.undoneTest())(run);
  }

  #read(): Promise<(Rewind | null)[]> {
    this.#records ??= this.#query();
    return this.#records;
  }

  async #query(): Promise<(Rewind | null)[]> {
    if (this.#announced === 0) return [];
    const range = { partition: this.#partition, from: REWIND_PREFIX, to: REWIND_PREFIX + LAST };
    const items: Packed[] = [];
    for await (const item of this.#backend.table.query<Key & Packed>(range)) items.push(item);
    return Promise.all(items.map((item) => this.#blobs.unpack<Rewind | null>(item)));
  }
}
