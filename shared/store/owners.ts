import type { Backend } from './backend.ts';
import { EXISTS, holds } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { dueKeys, expiring, partitions } from './partitions.ts';
import type { Key } from './table.ts';

export const ERASURE_PREFIX = 'erasure#';

/** Lists a thread under its owner. It is written before the thread, so it may name one that never came to exist. */
export interface ThreadLink {
  owner: string;
  /** The thread's place in the workspace's list, which is also its place in the owner's. */
  position: string;
  id: string;
  inner: string;
  /** When the thread was given its owner, or, if an owner key made it, when that key was made. */
  since: number;
}

/** Stands while an owner is being erased. Their keys and threads from `goneAt` or before go, and later ones stay. */
export interface Erasure {
  workspace: string;
  owner: string;
  goneAt: number;
  /** When the janitor last found a thread to delete. */
  sweptAt?: number;
}

/** A workspace's owners. An owner has no item of their own: they exist as long as a thread or a key names them. */
export class Owners {
  readonly #backend: Backend;
  readonly #workspace: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
  }

  async link(link: ThreadLink): Promise<void> {
    await this.#backend.table.put({ ...this.#key(`thread#${link.owner}#${link.position}`), ...link, v: 2 });
  }

  linkOf({ owner, position }: Pick<ThreadLink, 'owner' | 'position'>): Promise<ThreadLink | undefined> {
    return this.#backend.table.get<Key & ThreadLink>(this.#key(`thread#${owner}#${position}`));
  }

  /** Has the janitor delete a link whose thread never became the owner's. The stream function may delete nothing. */
  async abandon({ owner, position }: Pick<ThreadLink, 'owner' | 'position'>): Promise<void> {
    const set = { ...expiring(position, this.#backend.now()) };
    await this.#backend.table.update(this.#key(`thread#${owner}#${position}`), { set }, EXISTS);
  }

  async unlink({ owner, position }: Pick<ThreadLink, 'owner' | 'position'>): Promise<void> {
    await this.#backend.table.delete(this.#key(`thread#${owner}#${position}`));
  }

  links(owner: string, from?: ListFrom): Listing<ThreadLink> {
    const source = { partition: partitions.owners(this.#workspace), prefix: `thread#${owner}#` };
    return list(this.#backend.table, source, (item: Key & ThreadLink) => item, from);
  }

  erasure(owner: string): Promise<Erasure | undefined> {
    return this.#backend.table.get<Key & Erasure>(this.#key(ERASURE_PREFIX + owner));
  }

  /** One write ends the owner's keys and hands the rest to the janitor. It takes the place of an earlier erasure. */
  async markGone(owner: string): Promise<Erasure> {
    const goneAt = this.#backend.now();
    const erasure = { workspace: this.#workspace, owner, goneAt };
    await this.#backend.table.put(
      { ...this.#key(ERASURE_PREFIX + owner), ...erasure, ...dueKeys('due:erase', owner, goneAt), v: 2 },
      { expression: 'attribute_not_exists(#pk) OR #goneAt < :goneAt', values: { ':goneAt': goneAt } },
    );
    return erasure;
  }

  async noteSwept({ owner, goneAt }: Erasure): Promise<void> {
    const set = { sweptAt: this.#backend.now() };
    await this.#backend.table.update(this.#key(ERASURE_PREFIX + owner), { set }, holds({ goneAt }));
  }

  async forget({ owner, goneAt }: Erasure): Promise<void> {
    await this.#backend.table.delete(this.#key(ERASURE_PREFIX + owner), holds({ goneAt }));
  }

  #key(sk: string): Key {
    return { pk: partitions.owners(this.#workspace), sk };
  }
}
