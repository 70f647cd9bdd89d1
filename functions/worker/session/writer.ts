import type { EntryBody } from '../../../shared/session/entries.ts';
import { type OpenRun, openRun, type SessionState } from '../../../shared/session/state.ts';
import type { SessionLog } from '../../../shared/store/log.ts';

/** Another worker has the session, or has written to it. This one's state is stale, so it must write nothing more. */
export class FencedError extends Error {}

/** Appends to a session's log, and holds the session's state as of its last append. */
export class SessionWriter {
  readonly log: SessionLog;
  readonly #now: () => number;
  #state: SessionState;
  #appends: Promise<void> = Promise.resolve();

  constructor(log: SessionLog, state: SessionState, now: () => number) {
    this.log = log;
    this.#state = state;
    this.#now = now;
  }

  get state(): SessionState {
    return this.#state;
  }

  get open(): OpenRun {
    return openRun(this.#state);
  }

  /**
   * Parallel calls answer in any order, so appends are queued, and `make` is given the state that its entry follows.
   * After one append has failed, all later ones fail too.
   */
  append(run: string, make: (state: SessionState) => EntryBody): Promise<void> {
    this.#appends = this.#appends.then(async () => {
      const entry = { ...make(this.#state), seq: this.#state.seq + 1, run, at: this.#now() };
      // Folded first, so that an entry which cannot be folded never reaches the log.
      const state = await this.log.fold(this.#state, entry);
      if (!(await this.log.append(entry))) throw new FencedError();
      this.#state = state;
      if (state.checkpoint === entry.seq) await this.log.saveSnapshot(state);
    });
    return this.#appends;
  }
}
