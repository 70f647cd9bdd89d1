import type { Context } from 'aws-lambda';

/** The time that is kept in reserve, to send a wake and return before Lambda kills the function. */
const MARGIN_MS = 5_000;

export type Invocation = Pick<Context, 'getRemainingTimeInMillis'>;

/** The time that this invocation has left for its message. */
export class TimeBudget {
  readonly #invocation: Invocation;
  readonly #wholeMs: number;
  #started = false;

  constructor(invocation: Invocation) {
    this.#invocation = invocation;
    this.#wholeMs = invocation.getRemainingTimeInMillis();
  }

  get leftMs(): number {
    return this.#invocation.getRemainingTimeInMillis() - Math.min(MARGIN_MS, this.#wholeMs / 5);
  }

  get shareLeft(): number {
    return this.#invocation.getRemainingTimeInMillis() / this.#wholeMs;
  }

  /**
   * Whether there is time for an action that may take `longestMs`. The first action always starts, because no other
   * invocation would have more time for it.
   */
  canStart(longestMs = 0): boolean {
    const first = !this.#started;
    this.#started = true;
    return first || this.leftMs > Math.max(longestMs, this.#wholeMs / 3);
  }
}
