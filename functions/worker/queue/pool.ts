import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '../../../shared/store/queue.ts';
import type { WorkerDeps } from '../deps.ts';
import { type Held, HeldMessages } from './held.ts';
import { Lease } from './lease.ts';
import { isMemoryShort, type MemoryLimit } from './memory.ts';
import type { ReceiveMessage } from './receive.ts';
import { Shares } from './shares.ts';
import { type Invocation, type SharedTime, TimeBudget } from './time-budget.ts';
import { Turn } from './turn.ts';

/** A receive is never abandoned, so this is also how long an idle invocation lingers. */
const WAIT_SECONDS = 1;
/** SQS gives no more in one receive. */
const BATCH = 10;
/** The most sessions that wait here for a place, while the invocation looks behind them for other workspaces'. */
const MOST_WAITING = 256;
/** A message that has got no place in this time goes to the back of the queue. */
const HOLD_MS = 5_000;
/** With these shares of its time left, an invocation asks for a turn to wind down, and winds down without one. */
const WIND_DOWN = { inTurn: 2 / 3, atLatest: 0.4 };

export type PoolInvocation = Invocation & MemoryLimit;

/**
 * One invocation that works on many sessions. The event source starts it with one message. It then receives more by
 * itself, and leases and deletes each on its own, until it is idle or old.
 */
export class Pool {
  readonly #deps: WorkerDeps;
  readonly #invocation: PoolInvocation;
  readonly #receiveMessage: ReceiveMessage;
  readonly #held = new HeldMessages();
  readonly #closing = new AbortController();
  readonly #time: SharedTime;
  readonly #shares: Shares;
  readonly #turn: Turn;
  /** Whether an action has needed more time than this invocation has left. */
  #isTooOld = false;
  /** The message that gets the invocation to itself once all others have left. */
  #solo?: Held;
  #onChange?: () => void;

  constructor(deps: WorkerDeps, invocation: PoolInvocation, receiveMessage: ReceiveMessage) {
    this.#deps = deps;
    this.#invocation = invocation;
    this.#receiveMessage = receiveMessage;
    this.#time = { wholeMs: invocation.getRemainingTimeInMillis(), closing: this.#closing.signal };
    this.#shares = new Shares(deps.services);
    this.#turn = new Turn(deps.services);
  }

  /**
   * Returns those of the event's messages that failed. Lambda then freezes the process, so by that time no message is
   * held and no receive is under way.
   */
  async run(messages: Message[]): Promise<Message[]> {
    const given = messages.map((one) => this.#held.add(one, new Lease(this.#deps.services, one.receiptHandle)));
    await Promise.all(given.map(({ lease }) => lease.take()));
    await this.#stayOpen();
    this.#closing.abort();
    await this.#drain();
    if (this.#solo) {
      await this.#handle(this.#solo, { alone: true });
      await this.#drain();
    }
    await this.#turn.release();
    return given.filter(({ state }) => state === 'failed').map(({ message }) => message);
  }

  get #free(): number {
    return this.#deps.services.settings.sessionsPerWorker - this.#held.firsts('working').length;
  }

  async #stayOpen(): Promise<void> {
    for (;;) {
      this.#dispatch();
      if (this.#free > 0 && this.#held.firsts('waiting').length > 0) {
        await this.#shares.refresh();
        this.#dispatch();
      }
      if (await this.#shouldClose()) return;
      const most = this.#room();
      if (most > 0) await this.#receive(most);
      else await this.#nextChange();
      if (this.#held.sessions === 0 && (most > 0 || isMemoryShort(this.#invocation))) return;
    }
  }

  async #shouldClose(): Promise<boolean> {
    const shareLeft = this.#invocation.getRemainingTimeInMillis() / this.#time.wholeMs;
    if (shareLeft <= WIND_DOWN.atLatest) return true;
    const suspect = (): Held | undefined => this.#held.firsts('waiting').find(({ needsSolo }) => needsSolo);
    const wantsTo = shareLeft <= WIND_DOWN.inTurn || this.#isTooOld || suspect();
    if (!wantsTo || !(await this.#turn.take())) return false;
    this.#solo = suspect();
    return true;
  }

  /** How many messages to ask for. */
  #room(): number {
    const free = this.#free;
    if (free === 0 || isMemoryShort(this.#invocation)) return 0;
    const waiting = this.#held.sessions - this.#held.firsts('working').length;
    return Math.min(BATCH, waiting > 0 ? MOST_WAITING - waiting : free);
  }

  async #receive(most: number): Promise<void> {
    const { services } = this.#deps;
    const { leaseSeconds } = services.settings;
    const askedAt = performance.now();
    try {
      for (const message of await services.deployment.queue.receive({
        most,
        waitSeconds: WAIT_SECONDS,
        leaseSeconds,
      })) {
        this.#held.add(message, new Lease(services, message.receiptHandle, askedAt)).lease.keep();
      }
    } catch (error) {
      services.log.warn('nothing received', { error });
      await sleep(WAIT_SECONDS * 1000);
    }
  }

  /** Starts each waiting message that may have a place, and defers those that have waited too long. */
  #dispatch(): void {
    const waiting = this.#held.firsts('waiting').filter((held) => held !== this.#solo);
    if (waiting.length === 0) return;
    const isOpen = !this.#closing.signal.aborted;
    const working = this.#held.firsts('working').map(({ workspace }) => workspace);
    const places = isMemoryShort(this.#invocation) ? 1 : this.#deps.services.settings.sessionsPerWorker;
    for (const next of waiting.sort((a, b) => a.deferredAt - b.deferredAt)) {
      const held = working.filter((workspace) => workspace === next.workspace).length;
      if (isOpen && !next.needsSolo && this.#shares.allow({ held, free: places - working.length })) {
        working.push(next.workspace);
        void this.#handle(next, { alone: false });
      } else if (!isOpen || performance.now() - next.heldAt >= HOLD_MS) {
        void this.#handle(next, { alone: false, defer: true });
      }
    }
  }

  /** It never rejects. A message that fails is left alone, and comes back when its lease ends. */
  async #handle(held: Held, how: { alone: boolean; defer?: boolean }): Promise<void> {
    const { deployment, log } = this.#deps.services;
    const { message, lease } = held;
    const time = new TimeBudget(this.#invocation, this.#time);
    held.state = how.defer ? 'deferring' : 'working';
    const result = await this.#receiveMessage(this.#deps, message, { ...how, lease, time });

    if (time.ranShort) {
      this.#isTooOld = true;
      // Deleting the message frees the wake of the hand-off. That should go to a younger invocation, and not come back.
      await sleep(HOLD_MS, undefined, { signal: this.#closing.signal }).catch(() => {});
    }
    if (result === 'done') {
      const kept = (error: unknown): void => log.warn('message not deleted', { messageId: message.id, error });
      await deployment.queue.delete(message.receiptHandle).catch(kept);
    }
    if (result === 'needsSolo') Object.assign(held, { state: 'waiting', needsSolo: true, heldAt: performance.now() });
    else this.#held.remove(held, result);
    this.#dispatch();
    this.#onChange?.();
  }

  /** Defers all that waits, and resolves when nothing but the solo is left. */
  async #drain(): Promise<void> {
    this.#dispatch();
    while (this.#held.sessions > (this.#solo?.state === 'waiting' ? 1 : 0)) await this.#nextChange();
  }

  /** Resolves when a message has been handled, or after a moment. */
  async #nextChange(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#onChange = resolve;
    const timer = setTimeout(resolve, WAIT_SECONDS * 1000);
    await promise;
    clearTimeout(timer);
  }
}
