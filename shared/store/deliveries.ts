import { type EventType, WEBHOOK_LIMITS } from '../contract/webhooks.ts';
import { digest } from '../session/key.ts';
import type { Backend } from './backend.ts';
import type { Packed } from './blobs.ts';
import { holds, IS_NEW } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { LONGEST_DELAY_MS } from './outbox-queue.ts';
import { type DueKeys, dueKeys, partitions } from './partitions.ts';
import { type Key, sortable } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';
import type { WebhookRef } from './webhooks.ts';

export const DELIVERY_PREFIX = 'delivery#';

/** Who is told of an event: a webhook, or the operator's event bus or OpenTelemetry collector. */
export type Receiver = WebhookRef | 'bus' | 'collector';

/** Spans that come later than this are of little use, and every run has some. */
const COLLECTOR_RETRY_SECONDS = 3_600;

export interface RunEvent {
  type: EventType;
  /** A top-level run, unless the receiver is the collector. */
  run: string;
  /** For `run.pending`: the call that waits, and the run as the API showed it then. An ended run no longer changes. */
  call?: { run: string; callId: string };
  snapshot?: Packed;
}

export interface Failure {
  at: number;
  error: string;
  responseStatus?: number;
}

/** One event on its way to one receiver. It is deleted when the receiver has accepted it. */
export interface StoredDelivery extends RunEvent {
  id: string;
  thread: ThreadRef;
  receiver: Receiver;
  createdAt: number;
  /** Counts the times that it has been scheduled. Each change is conditional on it, so a repeated notice changes nothing. */
  round: number;
  attempts: number;
  failure?: Failure;
  retryUntil: number;
  /** Absent once its retries have ended. */
  nextAt?: number;
}

export type DeliveryItem = Key & DueKeys & StoredDelivery & { lpk?: string; lsk?: string };

type Progress = Partial<Pick<StoredDelivery, 'attempts' | 'failure' | 'retryUntil'>>;

/**
 * A workspace's outbox. A delivery's item stands in its thread's partition, so that it is erased with the thread, and is
 * always in the due index, so that the janitor makes up for any notice that is lost.
 */
export class Deliveries {
  readonly #backend: Backend;
  readonly #workspace: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
  }

  get(id: string): Promise<StoredDelivery | undefined> {
    return this.#backend.table.get<DeliveryItem>(this.#key(id));
  }

  /** Those of a webhook that have failed at least once. */
  failed({ inner }: WebhookRef, from?: ListFrom): Listing<StoredDelivery> {
    const source = { listed: partitions.deliveryList(this.#workspace, inner) };
    return list(this.#backend.table, source, (item: DeliveryItem) => item, from);
  }

  /** Safe to repeat: the id is the same for the same event and receiver. */
  async add(thread: ThreadRef, receiver: Receiver, event: RunEvent): Promise<void> {
    const { table, now } = this.#backend;
    const to = typeof receiver === 'string' ? receiver : receiver.inner;
    const id = `msg_${thread.inner}_${digest(to, event.type, event.run, event.call?.run, event.call?.callId)}`;
    const createdAt = now();
    const retryUntil =
      createdAt + (receiver === 'collector' ? COLLECTOR_RETRY_SECONDS : WEBHOOK_LIMITS.retrySeconds) * 1000;
    const delivery = {
      ...event,
      id,
      thread,
      receiver,
      createdAt,
      round: 0,
      attempts: 0,
      retryUntil,
      nextAt: createdAt,
    };
    await table.put({ ...this.#key(id), ...delivery, ...this.#dueAfter(id, createdAt) }, IS_NEW);
    await this.#notify(delivery);
  }

  /** Sets the next attempt. Undefined if the delivery has been changed or deleted since it was read. */
  async schedule(read: StoredDelivery, delayMs: number, progress: Progress = {}): Promise<StoredDelivery | undefined> {
    const nextAt = this.#backend.now() + delayMs;
    // A wait that is too long for the queue is the janitor's to end.
    const isShort = delayMs <= LONGEST_DELAY_MS;
    const due = isShort ? this.#dueAfter(read.id, nextAt) : dueKeys('due:delivery', read.id, nextAt);
    const delivery = await this.#advance(read, { ...progress, nextAt, ...due });
    if (delivery && isShort) await this.#notify(delivery, delayMs);
    return delivery;
  }

  /** Ends the retries. The delivery is then due when it has been kept for long enough. */
  giveUp(read: StoredDelivery, progress: Progress): Promise<StoredDelivery | undefined> {
    const due = dueKeys('due:delivery', read.id, this.#backend.now() + WEBHOOK_LIMITS.keptSeconds * 1000);
    return this.#advance(read, { ...progress, nextAt: undefined, ...due });
  }

  /** What the janitor does with one that is due: it deletes one that has been given up, and sends a notice of any other. */
  async attend(read: StoredDelivery): Promise<void> {
    const { table, now } = this.#backend;
    const asRead = holds({ round: read.round });
    if (read.nextAt === undefined) return void (await table.delete(this.#key(read.id), asRead));
    await table.update(this.#key(read.id), { set: { ...this.#dueAfter(read.id, now()) } }, asRead);
    await this.#notify(read);
  }

  async delete({ id }: StoredDelivery): Promise<void> {
    await this.#backend.table.delete(this.#key(id));
  }

  #advance(read: StoredDelivery, change: Partial<DeliveryItem>): Promise<StoredDelivery | undefined> {
    const { id, receiver, round, createdAt } = read;
    // Most deliveries succeed at once, and so never pay for a row in the list index.
    const listed = change.failure &&
      typeof receiver !== 'string' && {
        lpk: partitions.deliveryList(this.#workspace, receiver.inner),
        lsk: sortable(createdAt) + id,
      };
    const set = { ...change, ...listed, round: round + 1 };
    return this.#backend.table.update<DeliveryItem>(this.#key(id), { set }, holds({ round }));
  }

  /** Late enough that an attempt which begins at `attemptAt` is over. */
  #dueAfter(id: string, attemptAt: number): DueKeys {
    const seconds = WEBHOOK_LIMITS.attemptSeconds + this.#backend.settings.overdueSeconds;
    return dueKeys('due:delivery', id, attemptAt + seconds * 1000);
  }

  #notify({ id, round }: StoredDelivery, delayMs?: number): Promise<void> {
    return this.#backend.outboxQueue.send({ workspace: this.#workspace, delivery: id, round }, delayMs);
  }

  /** An id names its thread's inner id, so finding its item takes no index. */
  #key(id: string): Key {
    const [, inner = ''] = id.split('_');
    return { pk: partitions.thread({ workspace: this.#workspace, id: '', inner }), sk: DELIVERY_PREFIX + id };
  }
}
