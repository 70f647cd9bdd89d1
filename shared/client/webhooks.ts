import type { Delivery, RotationInput, Webhook, WebhookInput } from '../contract/webhooks.ts';
import type { WriteOptions } from './agents.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

/** For keys with the `admin` scope. */
export class Webhooks {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: ListOptions): Listing<Webhook> {
    return listing(this.#transport, '/v1/webhooks', options);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Webhook> {
    return this.#transport.json({ path: path`/v1/webhooks/${id}`, signal });
  }

  /** Creates or replaces it. Only a new one has its `secret`, which is never shown again. */
  async put(id: string, body: WebhookInput, { ifMatch, ifNoneMatch, signal }: WriteOptions = {}): Promise<Webhook> {
    const headers = { 'If-Match': ifMatch, 'If-None-Match': ifNoneMatch };
    // A repeat of a PUT whose answer was lost would succeed, but without the secret.
    return this.#transport.json({
      method: 'PUT',
      path: path`/v1/webhooks/${id}`,
      body,
      headers,
      repeat: 'unsafe',
      signal,
    });
  }

  /** Makes a new `secret`. The earlier ones sign beside it for `overlapSeconds`. */
  async rotate(id: string, options: RotationInput & CallOptions = {}): Promise<Webhook & { secret: string }> {
    const { signal, ...body } = options;
    const request = { method: 'POST', path: path`/v1/webhooks/${id}/rotate`, body, signal } as const;
    return this.#transport.json({ ...request, repeat: 'unsafe' });
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#transport.json({ method: 'DELETE', path: path`/v1/webhooks/${id}`, repeat: 'unsafe', signal });
  }

  /** Those that have failed, newest first. */
  deliveries(id: string, options?: ListOptions): Listing<Delivery> {
    return listing(this.#transport, path`/v1/webhooks/${id}/deliveries`, options);
  }

  async resend(id: string, delivery: string, { signal }: CallOptions = {}): Promise<Delivery> {
    const to = path`/v1/webhooks/${id}/deliveries/${delivery}/resend`;
    return this.#transport.json({ method: 'POST', path: to, repeat: 'unsafe', signal });
  }
}
