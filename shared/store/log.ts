import type { Order } from '../contract/common.ts';
import type { Entry } from '../session/entries.ts';
import { fold } from '../session/fold.ts';
import { EMPTY_SESSION, type SessionState, STATE_VERSION } from '../session/state.ts';
import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { IS_NEW } from './expressions.ts';
import { entryFormat } from './formats.ts';
import { type Key, LAST, sortable } from './table.ts';

const MOST_INLINE_BYTES = 32 * 1024;
const FOLD_PAGE_ITEMS = 200;

/** The sort keys of a log's partition. The draft sorts just after the entries, so one query reads both. */
const SNAPSHOT = `cache#${STATE_VERSION}#`;
const ENTRY = 'entry#';
const DRAFT = 'live';

/** The newest part of the text that the model is writing for a watched run. It is no part of the log. */
export interface Draft {
  run: string;
  /** The entry that the text will become. */
  seq: number;
  /** Differs for each try at that entry. */
  attempt: string;
  /** Where `text` starts in the whole. */
  offset: number;
  text: string;
}

/** Entries after `after` and before `before`. */
export interface Span {
  after?: number;
  before?: number;
  order?: Order;
  pageSize?: number;
}

type LogItem = Key & Packed;

function place(prefix: string, seq: number | undefined): string {
  return prefix + (seq === undefined ? LAST : sortable(seq, 12));
}

/** One session's numbered, immutable entries. */
export class SessionLog {
  readonly #backend: Backend;
  readonly #partition: string;
  readonly #blobs: Blobs;

  constructor(backend: Backend, partition: string, blobs: Blobs) {
    this.#backend = backend;
    this.#partition = partition;
    this.#blobs = blobs;
  }

  /** False if the entry's number is taken. That is the fence: of two workers in one session, one loses here. */
  async append({ seq, ...body }: Entry): Promise<boolean> {
    const item = { ...this.#key(place(ENTRY, seq)), ...(await this.#blobs.pack(body, MOST_INLINE_BYTES)) };
    return this.#backend.table.put({ ...item, v: entryFormat(body) }, IS_NEW);
  }

  async entry(seq: number): Promise<Entry | undefined> {
    const item = await this.#backend.table.get<LogItem>(this.#key(place(ENTRY, seq)));
    return item && this.#read(item);
  }

  async *entries({ after = 0, before, order, pageSize }: Span = {}): AsyncGenerator<Entry> {
    const range = { from: place(ENTRY, after + 1), to: place(ENTRY, before === undefined ? undefined : before - 1) };
    for await (const item of this.#backend.table.query<LogItem>({
      partition: this.#partition,
      ...range,
      order,
      pageSize,
    })) {
      yield await this.#read(item);
    }
  }

  /** The entries after `after`, and then the draft if there is one. */
  async *follow(after: number): AsyncGenerator<{ entry: Entry } | { draft: Draft }> {
    const range = { partition: this.#partition, from: place(ENTRY, after + 1), to: DRAFT, pageSize: FOLD_PAGE_ITEMS };
    for await (const item of this.#backend.table.query<LogItem>(range)) {
      yield item.sk === DRAFT ? { draft: await this.#blobs.unpack<Draft>(item) } : { entry: await this.#read(item) };
    }
  }

  /** The state now. Warm, it reads the log's tail; cold, the last snapshot and what follows it. */
  async load(): Promise<SessionState> {
    const warm = this.#backend.folded.get(this.#partition);
    let state = warm ?? EMPTY_SESSION;
    if (warm) {
      for await (const entry of this.entries({ after: warm.seq, pageSize: FOLD_PAGE_ITEMS })) {
        state = fold(state, entry);
        // Other workers have compacted since, perhaps many times: their last snapshot is the shorter way.
        if (state.checkpoint !== warm.checkpoint) break;
      }
    }
    if (!warm || state.checkpoint !== warm.checkpoint) state = await this.stateBefore(undefined);
    this.cache(state);
    return state;
  }

  async stateBefore(seq: number | undefined): Promise<SessionState> {
    let state = await this.#snapshotBefore(seq);
    for await (const entry of this.entries({ after: state.seq, before: seq })) state = fold(state, entry);
    return state;
  }

  /** Keeps a state that is the fold of this log for the next `load` in this process. */
  cache(state: SessionState): void {
    const { folded } = this.#backend;
    if (state.seq > (folded.peek(this.#partition)?.seq ?? 0)) folded.set(this.#partition, state);
  }

  /** Forgets the cached state, which makes room for sessions that will be used again. */
  uncache(): void {
    this.#backend.folded.delete(this.#partition);
  }

  /** Every worker would write the same snapshot, and a missing one only makes a cold read longer. */
  async saveSnapshot(state: SessionState): Promise<void> {
    const packed = await this.#blobs.pack(state, MOST_INLINE_BYTES);
    await this.#backend.table.put({ ...this.#key(place(SNAPSHOT, state.seq)), ...packed });
  }

  async saveDraft(draft: Draft): Promise<void> {
    await this.#backend.table.put({ ...this.#key(DRAFT), json: JSON.stringify(draft) });
  }

  async removeDraft(): Promise<void> {
    await this.#backend.table.delete(this.#key(DRAFT));
  }

  async #snapshotBefore(seq: number | undefined): Promise<SessionState> {
    const to = place(SNAPSHOT, seq === undefined ? undefined : seq - 1);
    const range = { partition: this.#partition, from: SNAPSHOT, to, order: 'desc', pageSize: 1 } as const;
    for await (const item of this.#backend.table.query<LogItem>(range)) return this.#blobs.unpack(item);
    return EMPTY_SESSION;
  }

  async #read(item: LogItem): Promise<Entry> {
    return { ...(await this.#blobs.unpack<Entry>(item)), seq: Number(item.sk.slice(ENTRY.length)) };
  }

  #key(sk: string): Key {
    return { pk: this.#partition, sk };
  }
}
