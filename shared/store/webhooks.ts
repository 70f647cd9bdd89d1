import { type EventType, WEBHOOK_LIMITS } from '../contract/webhooks.ts';
import type { Backend } from './backend.ts';
import { Documents, type Stamped } from './documents.ts';
import { both, EXISTS, holds } from './expressions.ts';
import { partitions } from './partitions.ts';
import type { Sealed } from './records.ts';
import type { Key } from './table.ts';

/** Only a secret that has been rotated out expires. */
export type SigningSecret = Sealed & { expiresAt?: number };

export interface WebhookBody {
  /** Random, and kept until the webhook is deleted. */
  inner: string;
  url: string;
  events: EventType[];
  agents?: string[];
  /** The newest first. */
  secrets: SigningSecret[];
  /** Where its last PUT reached the service. The links in its events start with this. */
  baseUrl: string;
}
export type StoredWebhook = WebhookBody & Stamped;

/** One life of a webhook. */
export type WebhookRef = Pick<StoredWebhook, 'id' | 'inner'>;

const SLOTS = Array.from({ length: WEBHOOK_LIMITS.slots }, (_, index) => `slot${index}` as const);

/** Each slot in use is an attribute of the webhook's item, and holds the time until which it is taken. */
type SlotItem = Key & Partial<Record<(typeof SLOTS)[number], number>>;

/** A workspace's webhooks. */
export class Webhooks extends Documents<WebhookBody> {
  readonly #backend: Backend;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    super(backend, partitions.webhooks(workspace));
    this.#backend = backend;
    this.#partition = partitions.webhooks(workspace);
  }

  /** Undefined once that life of the webhook has ended, also if its id is in use again. */
  async living({ id, inner }: WebhookRef): Promise<StoredWebhook | undefined> {
    const webhook = await this.get(id);
    return webhook?.inner === inner ? webhook : undefined;
  }

  /**
   * Takes one of the few places for a request to this webhook, so that a receiver which hangs cannot hold every
   * sender. Resolves to a function that frees it, or to undefined if none is free.
   */
  async takeSlot(id: string, forMs: number): Promise<(() => Promise<unknown>) | undefined> {
    const { table, now } = this.#backend;
    const key = { pk: this.#partition, sk: id };
    // A round is lost only to a sender that took the same slot.
    for (;;) {
      const item = await table.get<SlotItem>(key);
      const free = SLOTS.filter((name) => (item?.[name] ?? 0) <= now());
      const slot = free[Math.floor(Math.random() * free.length)];
      if (!item || !slot) return undefined;
      const taken = { [slot]: now() + forMs };
      if (await table.update(key, { set: taken }, both(EXISTS, holds({ [slot]: item[slot] })))) {
        return () => table.update(key, { set: { [slot]: undefined } }, holds(taken));
      }
    }
  }
}
