import type { Key, KeyInput, NewKey, Resealed, Workspace } from '../contract/access.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

export class Keys {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The answer's `key` is never shown again. A repeat with the same `idempotencyKey` replaces the key that it made. */
  create(input: KeyInput, { idempotencyKey, signal }: CallOptions & { idempotencyKey?: string } = {}): Promise<NewKey> {
    const headers = { 'Idempotency-Key': idempotencyKey };
    return this.#transport.json({ method: 'POST', path: '/v1/keys', body: input, headers, repeat: 'unsafe', signal });
  }

  list(options?: ListOptions & { workspace?: string; owner?: string }): Listing<Key> {
    return listing(this.#transport, '/v1/keys', options);
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#transport.json({ method: 'DELETE', path: path`/v1/keys/${id}`, repeat: 'unsafe', signal });
  }
}

export class Owners {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Erases all their threads and keys. */
  async delete(owner: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#transport.json({ method: 'DELETE', path: path`/v1/owners/${owner}`, signal });
  }
}

/** For the root key only. */
export class Workspaces {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: ListOptions): Listing<Workspace> {
    return listing(this.#transport, '/v1/workspaces', options);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Workspace> {
    return this.#transport.json({ path: path`/v1/workspaces/${id}`, signal });
  }

  /** Encrypts its agents' headers and webhooks' secrets under the first header key, as the list is read. */
  reseal(id: string, options?: ListOptions): Listing<Resealed> {
    return listing(this.#transport, path`/v1/workspaces/${id}/reseal`, options, 'POST');
  }

  /** Starts to erase it. */
  async delete(id: string, { signal }: CallOptions = {}): Promise<Workspace> {
    return this.#transport.json({ method: 'DELETE', path: path`/v1/workspaces/${id}`, repeat: 'unsafe', signal });
  }
}
