import { setTimeout as sleep } from 'node:timers/promises';
import { idsOf } from '../../../shared/runs/ids.ts';
import type { Draft } from '../../../shared/store/log.ts';
import type { RunHead } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';

const WRITE_EVERY_MS = 100;
/** A draft holds what was written in this many writes, so that a watcher which misses some loses no text. */
const WINDOW_WRITES = 30;
const LEAST_WINDOW = 2_000;
const MOST_WINDOW = 32_000;

/** Holds the text that the model is writing. For a watched run it also copies the newest of it to the table. */
export class LiveText {
  readonly #session: SessionScope;
  readonly #run: RunHead;
  #place?: Pick<Draft, 'seq' | 'attempt'>;
  #text = '';
  /** The text's length at each of the last writes. */
  #written: number[] = [];
  #published = false;
  #writing?: Promise<void>;
  readonly #closed = new AbortController();

  constructor(session: SessionScope, run: RunHead) {
    this.#session = session;
    this.#run = run;
  }

  /** What the model has written since `begin`, and that no entry holds yet. */
  get text(): string {
    return this.#text;
  }

  get published(): boolean {
    return this.#published;
  }

  /** A new try at the entry `seq`. Without one, the last try is forgotten. */
  begin(seq?: number): void {
    this.#place = seq === undefined ? undefined : { seq, attempt: this.#session.services.randomId() };
    this.#text = '';
    this.#written = [0];
  }

  add(delta: string): void {
    this.#text += delta;
    this.#flush();
  }

  publish(): void {
    this.#published = true;
    this.#flush();
  }

  /** Resolves when no write is under way, and none will follow. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#writing;
  }

  #flush(): void {
    const place = this.#place;
    const length = this.#text.length;
    if (!this.#published || this.#closed.signal.aborted || this.#writing || !place) return;
    if (length === this.#written.at(-1)) return;
    const offset = Math.max(0, length - MOST_WINDOW, Math.min(this.#written[0] ?? 0, length - LEAST_WINDOW));
    this.#written = [...this.#written.slice(-WINDOW_WRITES), length];
    this.#writing = this.#write({ run: this.#run.id, ...place, offset, text: this.#text.slice(offset) }).then(() => {
      this.#writing = undefined;
      this.#flush();
    });
  }

  /** A draft is a courtesy: the step's entry brings the whole text. */
  async #write(draft: Draft): Promise<void> {
    const rest = sleep(WRITE_EVERY_MS, undefined, { signal: this.#closed.signal }).catch(() => {});
    const { writer, services, store } = this.#session;
    await writer.log
      .saveDraft(draft)
      .catch((error) => services.log.warn('draft lost', { ...idsOf(store, this.#run), error }));
    await rest;
  }
}
