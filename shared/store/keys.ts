import { createHash } from 'node:crypto';
import type { Backend } from './backend.ts';
import { Documents } from './documents.ts';
import { keyFormat } from './formats.ts';
import type { ListFrom, Listing } from './listing.ts';
import { expiring, partitions } from './partitions.ts';
import type { KeyBody, StoredKey } from './records.ts';

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/**
 * A workspace's keys. An owner key's id holds a hash of its owner, after an "o", which sorts behind every hex digit. So
 * one owner's keys stand together, and all of them stand after the workspace's own, with no second item or index.
 */
export class Keys extends Documents<KeyBody> {
  readonly #backend: Backend;
  readonly #workspace: string;

  constructor(backend: Backend, workspace: string) {
    super(backend, partitions.keys(workspace), '', keyFormat);
    this.#backend = backend;
    this.#workspace = workspace;
  }

  /** Random, unless it is to be the same for every request with this `seed`. */
  newId(owner: string | undefined, seed?: string): string {
    return this.#prefix(owner) + (seed === undefined ? this.#backend.randomId() : shortHash(seed));
  }

  async *ofOwner(owner: string, from?: ListFrom): Listing<StoredKey> {
    const some = new Documents<KeyBody>(this.#backend, partitions.keys(this.#workspace), this.#prefix(owner));
    for await (const listed of some.list(from)) if (listed.value.owner === owner) yield listed;
  }

  protected override attributesOf(id: string, { expiresAt }: KeyBody): object {
    return expiresAt === undefined ? {} : expiring(id, expiresAt);
  }

  #prefix(owner: string | undefined): string {
    const hash = owner === undefined ? '' : `o${shortHash(owner)}`;
    return `${this.#workspace}_${hash}`;
  }
}

export function hasExpired({ expiresAt }: Pick<KeyBody, 'expiresAt'>, now: number): boolean {
  return expiresAt !== undefined && expiresAt <= now;
}
