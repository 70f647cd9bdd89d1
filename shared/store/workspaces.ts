import { DEFAULT_WORKSPACE } from '../contract/access.ts';
import type { Backend } from './backend.ts';
import { both, EXISTS, holds, IS_NEW } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { dueKeys, partitions } from './partitions.ts';
import type { Key } from './table.ts';

export interface StoredWorkspace {
  id: string;
  createdAt: number;
  /** Set while it is being erased. */
  goneAt?: number;
}

export type WorkspaceItem = Key & Omit<StoredWorkspace, 'id'>;

export function readWorkspace({ sk, createdAt, goneAt }: WorkspaceItem): StoredWorkspace {
  return { id: sk, createdAt, goneAt };
}

function key(id: string): Key {
  return { pk: partitions.workspaces, sk: id };
}

/** Which workspaces exist. */
export class Workspaces {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async get(id: string): Promise<StoredWorkspace | undefined> {
    const item = await this.#backend.table.get<WorkspaceItem>(key(id));
    return item && readWorkspace(item);
  }

  list(from: ListFrom): Listing<StoredWorkspace> {
    return list(this.#backend.table, { partition: partitions.workspaces }, readWorkspace, from);
  }

  /** Whether there is any but the default one, which exists even while it has no item. */
  async areSeveral(): Promise<boolean> {
    for await (const { value } of this.list({ pageSize: 2 })) {
      if (value.id !== DEFAULT_WORKSPACE && value.goneAt === undefined) return true;
    }
    return false;
  }

  async ensure(id: string): Promise<StoredWorkspace> {
    const found = await this.get(id);
    if (found) return found;
    const item = { ...key(id), createdAt: this.#backend.now() };
    return (await this.#backend.table.put(item, IS_NEW)) ? readWorkspace(item) : this.ensure(id);
  }

  async markGone(id: string): Promise<void> {
    const goneAt = this.#backend.now();
    const set = { goneAt, ...dueKeys('due:erase', id, goneAt) };
    await this.#backend.table.update(key(id), { set }, both(EXISTS, holds({ goneAt: undefined })));
  }

  async forget({ id, goneAt }: StoredWorkspace): Promise<void> {
    await this.#backend.table.delete(key(id), holds({ goneAt }));
  }
}
