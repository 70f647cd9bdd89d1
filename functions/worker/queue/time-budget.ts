import type { Context } from 'aws-lambda';

/** The time that is kept in reserve, to send a wake and return before Lambda kills the function. */
const MARGIN_MS = 5_000;
/** With this share of its time left, an invocation is as good as new. It is more than any tool's timeout. */
const AS_NEW = 0.85;

export type Invocation = Pick<Context, 'getRemainingTimeInMillis'>;

/** What a message must know of an invocation that it shares with others. */
export interface SharedTime {
  /** The time that the invocation had at its start. */
  wholeMs: number;
  /** Aborts when the invocation begins to wind down. */
  closing: AbortSignal;
}

/** The time that this invocation has left for one message. */
export class TimeBudget {
  readonly #invocation: Invocation;
  readonly #wholeMs: number;
  readonly #closing?: AbortSignal;
  readonly #cameEarly: boolean;
  #started = false;
  #ranShort = false;

  constructor(invocation: Invocation, shared?: SharedTime) {
    this.#invocation = invocation;
    this.#wholeMs = shared?.wholeMs ?? invocation.getRemainingTimeInMillis();
    this.#closing = shared?.closing;
    this.#cameEarly = !shared || this.shareLeft >= AS_NEW;
  }

  get leftMs(): number {
    return this.#invocation.getRemainingTimeInMillis() - Math.min(MARGIN_MS, this.#wholeMs / 5);
  }

  get shareLeft(): number {
    return this.#invocation.getRemainingTimeInMillis() / this.#wholeMs;
  }

  /** Whether an action has been refused, and so must be handed to another invocation. */
  get ranShort(): boolean {
    return this.#ranShort;
  }

  /**
   * Whether there is time for an action that may take `longestMs`. In a new invocation the first action always starts,
   * because no other would have more time for it. One that winds down starts none but a message's first.
   */
  canStart(longestMs = 0): boolean {
    const first = !this.#started;
    this.#started = true;
    const fits = this.leftMs > Math.max(longestMs, this.#wholeMs / 3);
    const can = first ? this.#cameEarly || fits : fits && !this.#closing?.aborted;
    this.#ranShort ||= !can;
    return can;
  }
}
