import type { Services } from '../../../shared/runtime/services.ts';

/**
 * Hides a message from other workers for a short time, again and again until it is released. A worker that dies then
 * blocks its session for one lease, and not for the queue's own timeout.
 */
export class Lease {
  readonly #services: Services;
  readonly #receiptHandle: string;
  readonly #lost = new AbortController();
  #endsAt: number;
  #timer?: NodeJS.Timeout;

  /** `askedAt` is when the receive began that hid the message, by `performance.now()`. */
  constructor(services: Services, receiptHandle: string, askedAt = performance.now()) {
    this.#services = services;
    this.#receiptHandle = receiptHandle;
    this.#endsAt = askedAt + this.#lengthMs;
  }

  /** Aborts once another worker may have the message, and with it the session. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  get #lengthMs(): number {
    return this.#services.settings.leaseSeconds * 1000;
  }

  /**
   * For a message from the event source, which has hidden it for the queue's own timeout. The work goes ahead even if
   * SQS does not answer, because giving up would leave the message hidden for that long.
   */
  async take(): Promise<void> {
    await this.#renew();
    this.keep();
  }

  /** For a message that was received with a lease. */
  keep(): void {
    this.#timer = setInterval(() => this.#renew(), this.#lengthMs / 3);
  }

  /**
   * Brings `lost` up to date. If the process was frozen and missed its renewals, only SQS knows who has the message.
   */
  async confirm(): Promise<void> {
    if (performance.now() >= this.#endsAt) await this.#renew();
  }

  release(): void {
    clearInterval(this.#timer);
  }

  async #renew(): Promise<void> {
    if (this.lost.aborted) return;
    const { deployment, settings, log } = this.#services;
    const askedAt = performance.now();
    try {
      if (await deployment.queue.lease(this.#receiptHandle, settings.leaseSeconds))
        this.#endsAt = askedAt + this.#lengthMs;
      else this.#lost.abort();
    } catch (error) {
      log.warn('lease not renewed', { error });
      if (performance.now() >= this.#endsAt) this.#lost.abort();
    }
  }
}
