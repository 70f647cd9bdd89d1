import { parseJson } from '../contract/json.ts';
import type { Backend } from './backend.ts';
import { type Condition, holds, IS_NEW } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { type DueKeys, dueKeys, partitions } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export interface StoredThread extends ThreadRef {
  title?: string;
  metadata?: Record<string, unknown>;
  retentionDays?: number;
  agents: string[];
  createdAt: number;
  usedAt: number;
}

/** What is left of a deleted thread until all its data is. */
export interface Tombstone extends ThreadRef {
  goneAt: number;
  /** Its sort key: the thread's id, or another once that id is in use again. */
  place: string;
  /** The first sweep has erased the sessions up to this one. */
  sweptTo?: string;
}

/** Undefined keeps a field, and null clears it. */
export interface ThreadChange {
  title?: string | null;
  metadata?: Record<string, unknown> | null;
  retentionDays?: number | null;
  /** Joins the thread's agents. */
  agent?: string;
}

export interface ThreadItem extends Key, DueKeys {
  workspace: string;
  id: string;
  inner: string;
  /** JSON text. */
  title?: string;
  metadata?: string;
  retentionDays?: number;
  agents?: Set<string>;
  createdAt: number;
  usedAt: number;
  goneAt?: number;
  sweptTo?: string;
  lpk?: string;
  lsk?: string;
}

export function readThread(item: ThreadItem): StoredThread | Tombstone {
  const { workspace, id, inner, goneAt, retentionDays, createdAt, usedAt } = item;
  if (goneAt !== undefined) return { workspace, id, inner, goneAt, place: item.sk, sweptTo: item.sweptTo };
  const title = item.title && parseJson<string>(item.title);
  const metadata = item.metadata ? parseJson<Record<string, unknown>>(item.metadata) : undefined;
  return {
    workspace,
    id,
    inner,
    title,
    metadata,
    retentionDays,
    agents: [...(item.agents ?? [])].sort(),
    createdAt,
    usedAt,
  };
}

/** `usedAt` is written at most this often, so that use costs no write. Expiry adds it back, and so is never early. */
function slackMs(retentionDays = Number.POSITIVE_INFINITY): number {
  return Math.min(HOUR_MS, (retentionDays * DAY_MS) / 24);
}

export function lifeMs(retentionDays: number): number {
  return Math.ceil(retentionDays * DAY_MS + slackMs(retentionDays));
}

export function expiryOf(thread: StoredThread, defaultDays: number | undefined): number | undefined {
  const days = thread.retentionDays ?? defaultDays;
  return days === undefined ? undefined : thread.usedAt + lifeMs(days);
}

function isLive(thread: ThreadRef, also: Partial<ThreadItem> = {}): Condition {
  return holds({ inner: thread.inner, goneAt: undefined, ...also });
}

/** A workspace's thread items: which threads exist, and under which inner ids. */
export class Threads {
  readonly #backend: Backend;
  readonly #workspace: string;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
    this.#partition = partitions.threads(workspace);
  }

  async get(id: string): Promise<StoredThread | undefined> {
    const item = await this.#backend.table.get<ThreadItem>(this.#key(id));
    const thread = item && readThread(item);
    return thread && 'goneAt' in thread ? undefined : thread;
  }

  /** Undefined once that life of the thread has ended, also if its id is in use again. */
  async living({ id, inner }: Pick<ThreadRef, 'id' | 'inner'>): Promise<StoredThread | undefined> {
    const thread = await this.get(id);
    return thread?.inner === inner ? thread : undefined;
  }

  list(from: ListFrom): Listing<StoredThread> {
    return list(this.#backend.table, { listed: this.#partition }, readThread, from) as Listing<StoredThread>;
  }

  /** Tombstones too, and from the table itself, so that none is missed. */
  everything(): Listing<StoredThread | Tombstone> {
    return list(this.#backend.table, { partition: this.#partition }, readThread);
  }

  /** Applies a change, and counts as a use. `read` spares the first read; without a live thread, one is made. */
  async use(
    id: string,
    change: ThreadChange,
    given: { read?: StoredThread; defaultDays?: number },
  ): Promise<{ thread: StoredThread; created: boolean }> {
    let found: StoredThread | Tombstone | undefined = given.read;
    // A round is lost only to a write that changed the thread's life or its retention, so few are.
    for (;;) {
      if (!found) {
        const item = await this.#backend.table.get<ThreadItem>(this.#key(id));
        found = item && readThread(item);
      }
      const live = found && !('goneAt' in found) ? found : undefined;
      const thread = live
        ? await this.#change(live, change, given.defaultDays)
        : await this.#create(id, change, found as Tombstone | undefined);
      if (thread) return { thread, created: !live };
      found = undefined;
    }
  }

  /** One write hides all of the thread and hands it to the janitor. With `unlessUsed`, a use since the read wins. */
  async markGone(thread: StoredThread, { unlessUsed = false } = {}): Promise<void> {
    const goneAt = this.#backend.now();
    const cleared = { title: undefined, metadata: undefined, agents: undefined, lpk: undefined, lsk: undefined };
    const set = { goneAt, ...cleared, ...dueKeys('due:erase', thread.inner, goneAt) };
    await this.#backend.table.update(
      this.#key(thread.id),
      { set },
      isLive(thread, unlessUsed ? { usedAt: thread.usedAt } : {}),
    );
  }

  async postpone({ place, inner }: Tombstone, until: number): Promise<void> {
    await this.#backend.table.update(
      this.#key(place),
      { set: { ...dueKeys('due:erase', inner, until) } },
      holds({ inner }),
    );
  }

  async noteSwept({ place, inner }: Tombstone, sweptTo: string): Promise<void> {
    await this.#backend.table.update(this.#key(place), { set: { sweptTo } }, holds({ inner }));
  }

  /** The condition spares a new thread that has taken the id. */
  async forget({ place, inner }: Tombstone): Promise<void> {
    await this.#backend.table.delete(this.#key(place), holds({ inner }));
  }

  async #create(id: string, change: ThreadChange, tombstone?: Tombstone): Promise<StoredThread | undefined> {
    const { table, now, randomId, nextPosition } = this.#backend;
    const identity = { workspace: this.#workspace, id };
    if (tombstone) {
      // The janitor must still find the old life's data. `#` is in no thread id.
      const { inner, goneAt } = tombstone;
      await table.put(
        { ...this.#key(`#${inner}`), ...identity, inner, goneAt, ...dueKeys('due:erase', inner, goneAt) },
        IS_NEW,
      );
    }
    const inner = randomId();
    const item: ThreadItem = {
      ...this.#key(id),
      ...identity,
      ...this.#attributes(inner, change, undefined),
      inner,
      agents: change.agent ? new Set([change.agent]) : undefined,
      createdAt: now(),
      lpk: this.#partition,
      lsk: nextPosition(inner),
    };
    return (await table.put(item, tombstone ? holds({ inner: tombstone.inner }) : IS_NEW))
      ? (readThread(item) as StoredThread)
      : undefined;
  }

  async #change(thread: StoredThread, change: ThreadChange, defaultDays?: number): Promise<StoredThread | undefined> {
    const { agent, ...fields } = change;
    const { retentionDays } = thread;
    const unchanged =
      Object.values(fields).every((value) => value === undefined) && (!agent || thread.agents.includes(agent));
    if (unchanged && this.#backend.now() - thread.usedAt < slackMs(retentionDays ?? defaultDays)) return thread;

    const update = {
      set: this.#attributes(thread.inner, change, retentionDays),
      add: agent ? { agents: new Set([agent]) } : undefined,
    };
    // The due time is made from the retention that was read, so that must still stand.
    const item = await this.#backend.table.update<ThreadItem>(
      this.#key(thread.id),
      update,
      isLive(thread, { retentionDays }),
    );
    return item && (readThread(item) as StoredThread);
  }

  #attributes(
    inner: string,
    change: ThreadChange,
    daysBefore: number | undefined,
  ): Partial<ThreadItem> & { usedAt: number } {
    const { title, metadata } = change;
    const usedAt = this.#backend.now();
    const retentionDays = change.retentionDays === undefined ? daysBefore : (change.retentionDays ?? undefined);
    const json = (value: unknown): string | undefined => (value === null ? undefined : JSON.stringify(value));
    return {
      ...(title !== undefined && { title: json(title) }),
      ...(metadata !== undefined && { metadata: json(metadata) }),
      retentionDays,
      usedAt,
      // Under `idle`, a default retention that the operator sets later finds the threads that came before it.
      ...(retentionDays === undefined
        ? dueKeys('idle', inner, usedAt)
        : dueKeys('due:erase', inner, usedAt + lifeMs(retentionDays))),
    };
  }

  #key(sk: string): Key {
    return { pk: this.#partition, sk };
  }
}
