import type { Services } from '../../../shared/runtime/services.ts';

/** One invocation in this many may have a turn at once. */
const INVOCATIONS_FOR_EACH_TURN = 4;
const RETRY_MS = 2_000;

/**
 * An invocation's turn to wind down. One that has stopped receiving still counts against the event source's
 * concurrency, so if all stopped together, no message would be received until the first had finished its calls.
 */
export class Turn {
  readonly #services: Services;
  readonly #holder: string;
  #number?: number;
  #retryAt = 0;
  #timer?: NodeJS.Timeout;
  #renewal?: Promise<unknown>;

  constructor(services: Services) {
    this.#services = services;
    this.#holder = services.randomId();
  }

  /** False if others have the turns. It may be called at any rate. */
  async take(): Promise<boolean> {
    if (performance.now() < this.#retryAt) return false;
    this.#retryAt = performance.now() + RETRY_MS;
    const { workerInvocations, leaseSeconds } = this.#services.settings;
    const number = Math.floor(Math.random() * Math.ceil(workerInvocations / INVOCATIONS_FOR_EACH_TURN));
    if (!(await this.#hold(number))) return false;
    this.#number = number;
    const renew = (): void => {
      this.#renewal = this.#hold(number);
    };
    this.#timer = setInterval(renew, (leaseSeconds * 1000) / 3);
    return true;
  }

  async release(): Promise<void> {
    if (this.#number === undefined) return;
    const { deployment, log } = this.#services;
    clearInterval(this.#timer);
    await this.#renewal;
    await deployment.turns
      .release(this.#number, this.#holder)
      .catch((error) => log.warn('turn not released', { error }));
  }

  /** It lasts one lease, so a worker that dies with it keeps the others waiting no longer than its sessions. */
  #hold(number: number): Promise<boolean> {
    const { deployment, settings, log } = this.#services;
    return deployment.turns.hold(number, this.#holder, settings.leaseSeconds).catch((error) => {
      log.warn('turn not held', { error });
      return false;
    });
  }
}
