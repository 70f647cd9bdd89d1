import type { Call } from '../session/entries.ts';
import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { IS_NEW } from './expressions.ts';
import { partitions } from './partitions.ts';
import { type Key, LAST } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const ANSWER_PREFIX = 'answer#';

const MOST_INLINE_BYTES = 4 * 1024;

/** What a caller said to a call. */
export type CallerReply = { approve: boolean; reason?: string } | { output: string; isError: boolean };

/** `closed` is the worker's own answer to a call that has expired, or whose run is ending. */
export type Answer = { reply: CallerReply; keyId: string; approver?: 'owner'; at: number } | 'closed';

/** The answers to calls that wait. Each call has one item, which is written once: whoever writes it first decides. */
export class Answers {
  readonly #backend: Backend;
  readonly #partition: string;
  readonly #blobs: Blobs;

  constructor(backend: Backend, thread: ThreadRef, blobs: Blobs) {
    this.#backend = backend;
    this.#partition = partitions.thread(thread);
    this.#blobs = blobs;
  }

  async get(run: string, call: string): Promise<Answer | undefined> {
    const item = await this.#backend.table.get<Key & Packed>(this.#key(run, call));
    return item && this.#blobs.unpack(item);
  }

  /** Returns the answer that stands: this one, or an earlier one. */
  async give(run: string, call: string, answer: Answer): Promise<Answer> {
    const item = { ...this.#key(run, call), ...(await this.#blobs.pack(answer, MOST_INLINE_BYTES)) };
    if (await this.#backend.table.put({ ...item, v: 2 }, IS_NEW)) return answer;
    return (await this.get(run, call)) ?? 'closed';
  }

  /** Those of a run's calls that can still be answered. */
  async stillOpen(run: string, calls: Call[]): Promise<Call[]> {
    const { table, now } = this.#backend;
    const { pk: partition, sk: from } = this.#key(run, '');
    const answered = new Set<string>();
    for await (const { sk } of table.query({ partition, from, to: from + LAST })) answered.add(sk.slice(from.length));
    return calls.filter(({ id, waits }) => waits && waits.expiresAt > now() && !answered.has(id));
  }

  #key(run: string, call: string): Key {
    return { pk: this.#partition, sk: `${ANSWER_PREFIX}${run}#${call}` };
  }
}
