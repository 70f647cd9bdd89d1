import { setTimeout as sleep } from 'node:timers/promises';
import { idsOf } from '../../../shared/runs/ids.ts';
import type { Draft, Range } from '../../../shared/store/log.ts';
import type { RunHead } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';

const WRITE_EVERY_MS = 100;
/** The draft keeps the text of this many recent writes, so a watcher who misses a few need not read a passage. */
const WINDOW_WRITES = 30;
/** The least and the most text that the draft keeps, in characters. */
const LEAST_WINDOW = 2_000;
const MOST_WINDOW = 32_000;

/**
 * Copies the text and reasoning that the model is writing to the table, if someone watches the run. One small item, the
 * draft, is rewritten with the newest of it. Text that leaves the draft is written once more, as a passage, for late watchers.
 */
export class LiveText {
  readonly #session: SessionScope;
  readonly #run: RunHead;
  #place?: Pick<Draft, 'seq' | 'attempt'>;
  /** Text and reasoning together, in the order in which they came. */
  #text = '';
  #reasoning: Range[] = [];
  /** The text's length at each of the last writes. */
  #written: number[] = [];
  /** Where each passage of this attempt ends. */
  #passageEnds: number[] = [];
  #mostPassages = 0;
  #published = false;
  #writing?: Promise<void>;
  readonly #closed = new AbortController();

  constructor(session: SessionScope, run: RunHead) {
    this.#session = session;
    this.#run = run;
  }

  /** Starts the text of a model call whose reply will be the entry `seq`. With no `seq`, it only clears the text. */
  begin(seq?: number): void {
    this.#place = seq === undefined ? undefined : { seq, attempt: this.#session.services.randomId() };
    this.#text = '';
    this.#reasoning = [];
    this.#written = [0];
    this.#passageEnds = [];
  }

  add(delta: string, type: 'text' | 'reasoning'): void {
    const [start, last] = [this.#text.length, this.#reasoning.at(-1)];
    this.#text += delta;
    if (type === 'reasoning' && last?.[1] === start) last[1] = this.#text.length;
    else if (type === 'reasoning') this.#reasoning.push([start, this.#text.length]);
    this.#flush();
  }

  /** Turns writing on. It is called once the run is known to have a watcher. */
  publish(): void {
    this.#published = true;
    this.#flush();
  }

  /** Resolves when no write is under way, and none will follow. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#writing;
  }

  /** Closes, and deletes what was written. An earlier worker may have written a draft for a `watched` run. */
  async remove({ watched }: RunHead): Promise<void> {
    await this.close();
    if (watched || this.#published) await this.#session.writer.log.removeDraft(this.#mostPassages);
  }

  #flush(): void {
    const place = this.#place;
    const length = this.#text.length;
    if (!this.#published || this.#closed.signal.aborted || this.#writing || !place) return;
    if (length === this.#written.at(-1)) return;
    const offset = Math.max(0, length - MOST_WINDOW, Math.min(this.#written[0] ?? 0, length - LEAST_WINDOW));
    this.#written = [...this.#written.slice(-WINDOW_WRITES), length];
    this.#writing = this.#write({ run: this.#run.id, ...place }, this.#text, offset).then(() => {
      this.#writing = undefined;
      this.#flush();
    });
  }

  /** A write that fails is only logged, because the step's entry brings the whole text. */
  async #write(place: Pick<Draft, 'run' | 'seq' | 'attempt'>, text: string, offset: number): Promise<void> {
    const rest = sleep(WRITE_EVERY_MS, undefined, { signal: this.#closed.signal }).catch(() => {});
    const { writer, services, store } = this.#session;
    const [ends, ranges] = [this.#passageEnds, this.#reasoning];
    function piece(from: number): Draft {
      const to = Math.min(from + MOST_WINDOW, text.length);
      const within = ranges.filter(([start, end]) => start < to && end > from);
      const reasoning = within.map(([start, end]): Range => [Math.max(start, from), Math.min(end, to)]);
      return { ...place, offset: from, text: text.slice(from, to), reasoning: within.length ? reasoning : undefined };
    }
    try {
      for (let start = ends.at(-1) ?? 0; start < offset; ) {
        const passage = piece(start);
        this.#mostPassages = Math.max(this.#mostPassages, ends.length + 1);
        await writer.log.savePassage(ends.length, passage);
        start += passage.text.length;
        ends.push(start);
      }
      await writer.log.saveDraft(piece(offset));
    } catch (error) {
      services.log.warn('draft lost', { ...idsOf(store, this.#run), error });
    }
    await rest;
  }
}
