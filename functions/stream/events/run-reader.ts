import type { Run } from '../../../shared/contract/runs.ts';
import type { TimelineEntry } from '../../../shared/contract/sessions.ts';
import type { Waiting } from '../../../shared/contract/waiting-note.ts';
import { callsOf, type Entry } from '../../../shared/session/entries.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { sessionLink, viewRun } from '../../../shared/views/run.ts';
import { type SessionLink, storedSeq, timelineOf } from '../../../shared/views/timeline.ts';
import { showsLiveText } from '../../../shared/views/visible.ts';
import type { DeltaEvent } from '../deltas.ts';
import { type Happening, poll, REST } from '../follow.ts';
import { ENDED, type Position, startPosition } from './position.ts';

/** One event, and the run that it is of. When it is yielded, the tree's position has just moved past it. */
export type RunEvent = { of: StoredRun } & (
  | { type: 'entry'; entry: TimelineEntry }
  | DeltaEvent
  | ({ type: 'pending' } & Waiting)
  /** A run that was cancelled while it was queued has no entries, and so no `seq`. */
  | { type: 'ended'; run: Run; seq?: number }
);

export interface Reading {
  baseUrl: string;
  store: ThreadStore;
  /** Whether children are read too. */
  tree: boolean;
}

/** A call of the run's last step that has no result yet. */
interface OpenCall {
  place: number;
  childRun?: string;
  /** The child began while the watcher was connected. */
  isNew?: boolean;
  reader?: RunReader;
}

/** Reads one run's events, a poll at a time. All of a child's events come before the result of its call. */
export class RunReader {
  /** When the next poll is due, by `performance.now()`. */
  dueAt = 0;
  isDone: boolean;
  readonly #reading: Reading;
  readonly #id: string;
  readonly #position: Position;
  readonly #isChild: boolean;
  #isLive: boolean;
  #source?: { run: StoredRun; link: SessionLink; happenings: AsyncGenerator<Happening> };
  /** A result that waits for its child to end. A parent that is stopped does not wait for that itself. */
  #held?: Happening;
  #calls = new Map<string, OpenCall>();
  #endSeq?: number;

  constructor(reading: Reading, id: string, position: Position, call?: OpenCall) {
    this.#reading = reading;
    this.#id = id;
    this.#position = position;
    this.#isChild = Boolean(call);
    this.#isLive = Boolean(call?.isNew);
    this.isDone = position.seen === ENDED;
  }

  /** This reader, and those of the children that are followed. Another child is followed while `hasRoom` says so. */
  *withDescendants(hasRoom: () => boolean): Generator<RunReader> {
    yield this;
    for (const call of this.#calls.values()) {
      if (!call.childRun || !(this.#position.children.has(call.place) || hasRoom())) continue;
      yield* this.#readerOf(call, call.childRun).withDescendants(hasRoom);
    }
  }

  /** What has happened since the last poll. `read` saves the first poll from reading the run's item again. */
  async *poll(read?: StoredRun): AsyncGenerator<RunEvent> {
    if (!this.#source) await this.#open(read ?? (await this.#reading.store.runs.get(this.#id)));
    while (this.#source && !this.isDone) {
      const { run: of, link, happenings } = this.#source;
      const happening: Happening | undefined = this.#held ?? (await happenings.next()).value;
      this.#held = undefined;
      if (!happening) break;
      if (happening.type === 'tick') {
        this.#isLive = true;
        this.dueAt = performance.now() + happening.restMs;
        return;
      }
      if (happening.type === 'last') {
        const run = await viewRun(this.#reading.baseUrl, this.#reading.store, happening.run);
        this.isDone = true;
        if (this.#isChild) this.#position.seen = ENDED;
        yield { of, type: 'ended', run, seq: this.#endSeq };
      } else if (happening.type === 'pending') {
        yield { of, ...happening };
      } else if (happening.type !== 'entry') {
        if (showsLiveText(link, happening.type === 'delta' ? 'text' : 'reasoning')) yield { of, ...happening };
      } else if (yield* this.#finishChild(happening.entry)) {
        yield* this.#show(of, link, happening.entry);
      } else {
        this.#held = happening;
        return;
      }
    }
    this.isDone = true;
  }

  async #open(run: StoredRun | undefined): Promise<void> {
    if (!run) return;
    const { baseUrl, store } = this.#reading;
    const link = await sessionLink(baseUrl, store, { id: run.session, mode: (await run.request()).mode });
    const polling = { after: (await this.#firstToRead(run)) - 1, isNew: this.#isLive, pending: !this.#isChild };
    this.#source = { run, link, happenings: poll(store, run, { ...polling, deltas: showsLiveText(link, 'text') }) };
  }

  /**
   * One stored entry may show as several events, so the one behind the last event is read again. In a tree, so is all
   * from the last step on, which tells the calls that are still open.
   */
  async #firstToRead({ id, session, afterSeq }: StoredRun): Promise<number> {
    const last = storedSeq(this.#position.seen);
    if (!this.#reading.tree || afterSeq === undefined || last <= afterSeq) return last;
    const span = { after: afterSeq, before: last + 1, order: 'desc', pageSize: 10 } as const;
    for await (const entry of this.#reading.store.log(session).entries(span)) {
      if (entry.run === id && entry.type === 'step') return entry.seq;
    }
    return last;
  }

  #readerOf(call: OpenCall, childRun: string): RunReader {
    const { children } = this.#position;
    const position = children.get(call.place) ?? startPosition();
    children.set(call.place, position);
    call.reader ??= new RunReader(this.#reading, childRun, position, call);
    return call.reader;
  }

  /** If the entry is a child's result that is still to be sent, reads the rest of that child. False if it goes on. */
  async *#finishChild(entry: Entry): AsyncGenerator<RunEvent, boolean> {
    const call = entry.type === 'result' ? this.#calls.get(entry.call) : undefined;
    if (!call?.childRun || entry.seq <= storedSeq(this.#position.seen)) return true;
    const child = this.#readerOf(call, call.childRun);
    if (!child.isDone) yield* child.poll();
    this.dueAt = Math.max(child.dueAt, performance.now() + REST.leastMs);
    return child.isDone;
  }

  *#show(of: StoredRun, link: SessionLink, stored: Entry): Generator<RunEvent> {
    if (this.#reading.tree) this.#trackCalls(stored);
    for (const entry of timelineOf(stored, link)) {
      if (entry.type === 'ended') this.#endSeq = entry.seq;
      else if (entry.seq > this.#position.seen) {
        this.#position.seen = entry.seq;
        yield { of, type: 'entry', entry };
      }
    }
  }

  #trackCalls(entry: Entry): void {
    const isNew = this.#isLive;
    if (entry.type === 'step') {
      const calls = callsOf(entry.step.parts).map(({ id, child, waits }, place): [string, OpenCall] => [
        id,
        { place, isNew, childRun: waits ? undefined : child?.run },
      ]);
      this.#calls = new Map(calls);
    }
    const call = 'call' in entry ? this.#calls.get(entry.call) : undefined;
    if (call && entry.type === 'answered') Object.assign(call, { isNew, childRun: entry.child?.run });
    if (call && entry.type === 'result') {
      this.#calls.delete(entry.call);
      this.#position.children.delete(call.place);
    }
  }
}
