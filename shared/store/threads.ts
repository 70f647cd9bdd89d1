import { checkOwner, noSuchThread } from '../contract/threads.ts';
import type { Backend } from './backend.ts';
import type { Confinement } from './confinement.ts';
import { both, type Condition, holds, IS_NEW } from './expressions.ts';
import { threadFormat } from './formats.ts';
import { BATCH_GET_ITEMS } from './gets.ts';
import { inBatches, type ListFrom, type Listing, list } from './listing.ts';
import { Owners } from './owners.ts';
import { dueKeys, partitions } from './partitions.ts';
import { lifeMs, slackMs } from './retention.ts';
import { assertReadable } from './schema.ts';
import type { Key } from './table.ts';
import { type Origin, readThread, type StoredThread, type ThreadItem, type Tombstone } from './thread-item.ts';
import type { ThreadRef } from './thread-ref.ts';

export { readThread, type StoredThread, type ThreadItem, type Tombstone };

/** Undefined keeps a field, and null clears it. */
export interface ThreadChange {
  title?: string | null;
  metadata?: Record<string, unknown> | null;
  retentionDays?: number | null;
  /** Becomes the owner of a thread that has none. Any other than the one it has is refused, null too. */
  owner?: string | null;
  /** Joins the thread's agents. */
  agent?: string;
}

const IS_COPYING: Condition = { expression: 'attribute_exists(#copyFrom)' };

function isLive(thread: ThreadRef, also: Partial<ThreadItem> = {}): Condition {
  return holds({ inner: thread.inner, goneAt: undefined, ...also });
}

/**
 * A workspace's thread items: which threads exist, and under which inner ids. Every request finds its thread here. Under
 * a confinement only that owner's exist, and only `create` makes one.
 */
export class Threads {
  readonly #backend: Backend;
  readonly #workspace: string;
  readonly #partition: string;
  readonly #owners: Owners;
  readonly #confinement?: Confinement;

  constructor(backend: Backend, workspace: string, confinement?: Confinement) {
    this.#owners = new Owners(backend, workspace);
    this.#confinement = confinement;
    this.#backend = backend;
    this.#workspace = workspace;
    this.#partition = partitions.threads(workspace);
  }

  async get(id: string): Promise<StoredThread | undefined> {
    return this.#visible(await this.#read(id));
  }

  /** Undefined once that life of the thread has ended, also if its id is in use again. */
  async living({ id, inner }: Pick<ThreadRef, 'id' | 'inner'>): Promise<StoredThread | undefined> {
    const thread = await this.get(id);
    return thread?.inner === inner ? thread : undefined;
  }

  /** With an owner, only their threads are read. */
  list(from: ListFrom, owner = this.#confinement?.owner): Listing<StoredThread> {
    if (owner !== undefined) return this.#ofOwner(owner, from);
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
      found ??= await this.#read(id);
      const live = this.#visible(found);
      if (!live && this.#confinement) throw noSuchThread(id);
      const thread = live
        ? await this.#change(live, change, given.defaultDays)
        : await this.#create(id, change, found as Tombstone | undefined);
      if (thread) return { thread, created: !live };
      found = undefined;
    }
  }

  /** Makes a thread under an id that the service chose. If that id has one, it is returned as it is. */
  async create(id: string, change: ThreadChange): Promise<{ thread: StoredThread; created: boolean }> {
    const owner = this.#confinement?.owner ?? change.owner;
    for (;;) {
      const found = await this.#read(id);
      if (found && !('goneAt' in found)) {
        if (!this.#visible(found)) throw noSuchThread(id);
        return { thread: found, created: false };
      }
      const thread = await this.#create(id, { ...change, owner }, found);
      if (thread) return { thread, created: true };
    }
  }

  /** Makes a thread like `source` that is still to be copied. Undefined if the id is in use. */
  async createFork({ id, inner }: ThreadRef, source: StoredThread, origin: Origin): Promise<StoredThread | undefined> {
    const found = await this.#read(id);
    if (found && !('goneAt' in found)) return undefined;
    const { title, metadata, retentionDays, owner, position, agents } = source;
    const copyFrom = { workspace: source.workspace, id: source.id, inner: source.inner };
    // An erasure of the owner that has not reached the source yet must take the fork too.
    const since = owner ? ((await this.#owners.linkOf({ owner, position }))?.since ?? 0) : undefined;
    const fields = { inner, copyFrom, origin, ...(agents.length > 0 && { agents: new Set(agents) }) };
    const made = await this.#create(id, { title, metadata, retentionDays, owner }, found, { ...fields, since });
    return made ?? this.living({ id, inner });
  }

  async markCopied(fork: StoredThread): Promise<void> {
    await this.#backend.table.update(this.#key(fork.id), { set: { copyFrom: undefined } }, isLive(fork));
  }

  /** Undefined if the thread is gone, or if another rewind was announced since it was read. */
  async announceRewind(thread: StoredThread, rewinds: number): Promise<StoredThread | undefined> {
    const change = { set: { rewinds, v: threadFormat({ rewinds }) } };
    const when = isLive(thread, { rewinds: thread.rewinds });
    const item = await this.#backend.table.update<ThreadItem>(this.#key(thread.id), change, when);
    return item && (readThread(item) as StoredThread);
  }

  /**
   * One write hides all of the thread and hands it to the janitor. With `unlessUsed`, a use since the read wins. With
   * `unlessCopied`, a fork that has become whole since is spared.
   */
  async markGone(thread: StoredThread, { unlessUsed = false, unlessCopied = false } = {}): Promise<void> {
    const goneAt = this.#backend.now();
    const cleared = { title: undefined, metadata: undefined, agents: undefined, lpk: undefined };
    const set = { goneAt, ...cleared, ...dueKeys('due:erase', thread.inner, goneAt) };
    const when = isLive(thread, unlessUsed ? { usedAt: thread.usedAt } : {});
    await this.#backend.table.update(this.#key(thread.id), { set }, unlessCopied ? both(when, IS_COPYING) : when);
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

  async #read(id: string): Promise<StoredThread | Tombstone | undefined> {
    const item = await this.#backend.table.get<ThreadItem>(this.#key(id));
    return item && readThread(item);
  }

  #visible(found: StoredThread | Tombstone | undefined): StoredThread | undefined {
    if (!found || 'goneAt' in found) return undefined;
    return !this.#confinement || found.owner === this.#confinement.owner ? found : undefined;
  }

  async *#ofOwner(owner: string, from: ListFrom): Listing<StoredThread> {
    const pageSize = Math.min(from.pageSize ?? BATCH_GET_ITEMS, BATCH_GET_ITEMS);
    for await (const links of inBatches(this.#owners.links(owner, { ...from, pageSize }), pageSize)) {
      const ids = links.map(({ value }) => this.#key(value.id));
      const items = await this.#backend.table.getMany<ThreadItem>(ids);
      for (const { position, value: link } of links) {
        const item = items.find(({ inner }) => inner === link.inner);
        const thread = this.#visible(item && readThread(assertReadable(item)));
        if (thread?.owner === owner) yield { position, value: thread };
      }
    }
  }

  /** The link is written before the thread has its owner, so that neither a list nor an erasure can miss the thread. */
  #link(
    { id, inner, position }: Pick<StoredThread, 'id' | 'inner' | 'position'>,
    owner: string,
    since = this.#confinement?.since ?? this.#backend.now(),
  ): Promise<void> {
    return this.#owners.link({ owner, position, id, inner, since });
  }

  async #create(
    id: string,
    change: ThreadChange,
    tombstone?: Tombstone,
    { since, ...forked }: Partial<ThreadItem> & { since?: number } = {},
  ): Promise<StoredThread | undefined> {
    const { table, now, randomId, nextPosition } = this.#backend;
    const identity = { workspace: this.#workspace, id };
    if (tombstone) {
      // The janitor must still find the old life's data. `#` is in no thread id.
      const { inner, goneAt, owner, position } = tombstone;
      const kept = { ...identity, inner, goneAt, ...(owner && { owner, lsk: position }), v: threadFormat({ owner }) };
      await table.put({ ...this.#key(`#${inner}`), ...kept, ...dueKeys('due:erase', inner, goneAt) }, IS_NEW);
    }
    const inner = forked.inner ?? randomId();
    const position = nextPosition(inner);
    const owner = change.owner ?? undefined;
    if (owner) await this.#link({ id, inner, position }, owner, since);
    const item: ThreadItem = {
      ...this.#key(id),
      ...identity,
      ...this.#attributes(inner, change, undefined),
      inner,
      owner,
      agents: change.agent ? new Set([change.agent]) : undefined,
      createdAt: now(),
      lpk: this.#partition,
      lsk: position,
      ...forked,
    };
    if (await table.put({ ...item, v: threadFormat(item) }, tombstone ? holds({ inner: tombstone.inner }) : IS_NEW))
      return readThread(item) as StoredThread;
    // A retried write may be refused by its own first attempt, and that thread needs its link.
    if (owner && !(await this.living({ id, inner }))) await this.#owners.abandon({ owner, position });
    return undefined;
  }

  async #change(thread: StoredThread, change: ThreadChange, defaultDays?: number): Promise<StoredThread | undefined> {
    const { agent, owner: named, ...fields } = change;
    checkOwner(thread, named);
    const owner = thread.owner === undefined && named;
    if (owner) await this.#link(thread, owner);
    const { retentionDays } = thread;
    const unchanged =
      !owner &&
      Object.values(fields).every((value) => value === undefined) &&
      (!agent || thread.agents.includes(agent));
    if (unchanged && this.#backend.now() - thread.usedAt < slackMs(retentionDays ?? defaultDays)) return thread;

    const update = {
      set: {
        ...this.#attributes(thread.inner, change, retentionDays),
        ...(owner && { owner, v: threadFormat({ owner }) }),
      },
      add: agent ? { agents: new Set([agent]) } : undefined,
    };
    // The due time is made from the retention that was read, so that must still stand.
    const item = await this.#backend.table.update<ThreadItem>(
      this.#key(thread.id),
      update,
      isLive(thread, { retentionDays, owner: thread.owner }),
    );
    if (item) return readThread(item) as StoredThread;
    if (owner) {
      // If the thread was deleted or given to another owner meanwhile, erasing it would not find this link.
      const current = await this.living(thread);
      if (!current || (current.owner ?? owner) !== owner)
        await this.#owners.abandon({ owner, position: thread.position });
    }
    return undefined;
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
