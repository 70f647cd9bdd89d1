import type { Order } from '../contract/common.ts';
import type { Entry } from '../session/entries.ts';
import { fold, LogGapError, rewound } from '../session/fold.ts';
import { EMPTY_SESSION, OLDEST_STATE_VERSION, type SessionState, STATE_VERSION } from '../session/state.ts';
import type { Backend } from './backend.ts';
import type { Blobs, Packed } from './blobs.ts';
import { MissingObjectError } from './bucket.ts';
import { IS_NEW } from './expressions.ts';
import { draftFormat, entryFormat } from './formats.ts';
import type { Format } from './schema.ts';
import { type Key, LAST, sortable } from './table.ts';

const MOST_INLINE_BYTES = 32 * 1024;
/** A snapshot grows with the session, and past this size an object costs less than the item's write units. */
const MOST_INLINE_SNAPSHOT_BYTES = 4 * 1024;
const FOLD_PAGE_ITEMS = 200;

/** The sort keys of a log's partition. The draft sorts just after the entries, so one query reads both. */
const snapshots = (version: number): string => `cache#${version}#`;
const ENTRY = 'entry#';
const DRAFT = 'live';
const PASSAGE = 'live#';

export type Range = [start: number, end: number];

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
  /** The parts of `text` that are reasoning, by their place in the whole. */
  reasoning?: Range[];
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
  /**
   * The states that `rewound` entries have gone back to, by entry. Where snapshots are missing, reaching one means folding
   * all earlier rewinds again, so without this each rewind would double the time that the log takes to read.
   */
  readonly #restored = new Map<number, SessionState>();

  constructor(backend: Backend, partition: string, blobs: Blobs) {
    this.#backend = backend;
    this.#partition = partition;
    this.#blobs = blobs;
  }

  /** False if the entry's number is taken. That is the fence: of two workers in one session, one loses here. */
  async append(entry: Entry): Promise<boolean> {
    return this.#backend.table.put(await this.#item(entry), IS_NEW);
  }

  /** Only for the copies in a fork, which every writer makes the same. It has no fence. */
  async putAll(entries: Entry[]): Promise<void> {
    await this.#backend.table.putAll(await Promise.all(entries.map((entry) => this.#item(entry))));
  }

  /** Folds any entry of this log. A `rewound` entry needs an earlier state, which the pure fold cannot read. */
  async fold(state: SessionState, entry: Entry): Promise<SessionState> {
    if (entry.type !== 'rewound') return fold(state, entry);
    const earlier = this.#restored.get(entry.to) ?? (await this.stateBefore(entry.to + 1));
    if (earlier.seq !== entry.to || entry.seq !== state.seq + 1)
      throw new LogGapError(`Entry ${entry.seq} cannot be folded`);
    this.#restored.set(entry.to, earlier);
    return rewound(state, earlier, entry.seq);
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
        state = await this.fold(state, entry);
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
    for await (const entry of this.entries({ after: state.seq, before: seq })) state = await this.fold(state, entry);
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
    const packed = await this.#blobs.pack(state, MOST_INLINE_SNAPSHOT_BYTES);
    await this.#backend.table.put({ ...this.#key(place(snapshots(STATE_VERSION), state.seq)), ...packed });
  }

  async saveDraft(draft: Draft): Promise<void> {
    await this.#saveText(DRAFT, draft);
  }

  /** A passage holds text that the draft has moved past, for a watcher who joins late. */
  async savePassage(index: number, passage: Draft): Promise<void> {
    await this.#saveText(place(PASSAGE, index), passage);
  }

  /** In the order of their text. Some may be left from an earlier attempt. */
  async *passages(): AsyncGenerator<Draft> {
    const range = { partition: this.#partition, from: PASSAGE, to: place(PASSAGE, undefined) };
    for await (const item of this.#backend.table.query<LogItem>(range)) yield await this.#blobs.unpack<Draft>(item);
  }

  async removeDraft(passages: number): Promise<void> {
    const keys = [DRAFT, ...Array.from({ length: passages }, (_, index) => place(PASSAGE, index))];
    await Promise.all(keys.map((sk) => this.#backend.table.delete(this.#key(sk))));
  }

  async #saveText(sk: string, draft: Draft): Promise<void> {
    await this.#backend.table.put({ ...this.#key(sk), json: JSON.stringify(draft), v: draftFormat(draft) });
  }

  /** The newest snapshot of `version`, or of an older version that is still valid. */
  async #snapshotBefore(seq: number | undefined, version = STATE_VERSION): Promise<SessionState> {
    const from = snapshots(OLDEST_STATE_VERSION);
    const to = place(snapshots(version), seq === undefined ? undefined : seq - 1);
    const range = { partition: this.#partition, from, to, order: 'desc', pageSize: 1 } as const;
    for await (const item of this.#backend.table.query<LogItem>(range)) {
      // The range bounds only this version's snapshots by `seq`, so an older version's may be too late.
      if (seq !== undefined && Number(item.sk.split('#')[2]) >= seq) return this.#snapshotBefore(seq, version - 1);
      try {
        return await this.#blobs.unpack<SessionState>(item);
      } catch (error) {
        // It is only a cache, so an earlier one will do.
        if (!(error instanceof MissingObjectError)) throw error;
      }
    }
    return EMPTY_SESSION;
  }

  async #item({ seq, ...body }: Entry): Promise<LogItem & { v: Format }> {
    const packed = await this.#blobs.pack(body, MOST_INLINE_BYTES);
    return { ...this.#key(place(ENTRY, seq)), ...packed, v: entryFormat(body) };
  }

  async #read(item: LogItem): Promise<Entry> {
    const entry = { ...(await this.#blobs.unpack<Entry>(item)), seq: Number(item.sk.slice(ENTRY.length)) };
    if (entry.type !== 'ended' || entry.remembered !== undefined) return entry;
    return { ...entry, remembered: Boolean(entry.step) || (await this.#tookStep(entry)) };
  }

  /** The first release did not store whether a run is a turn. There, it is one if it took a step. */
  async #tookStep({ run, seq }: Entry): Promise<boolean> {
    for await (const earlier of this.entries({ before: seq, order: 'desc', pageSize: 1 })) {
      if (earlier.run !== run) continue;
      if (earlier.type === 'started') break;
      if (earlier.type === 'step' || earlier.type === 'result') return true;
    }
    return false;
  }

  #key(sk: string): Key {
    return { pk: this.#partition, sk };
  }
}
