import { getHeapStatistics } from 'node:v8';
import { LRUCache } from 'lru-cache';
import type { Clients } from '../runtime/clients.ts';
import type { Settings } from '../runtime/settings.ts';
import type { SessionState } from '../session/state.ts';
import { VERSION_ERASURE_PREFIX, type VersionErasure } from './agent-versions.ts';
import type { Backend } from './backend.ts';
import { Bucket } from './bucket.ts';
import type { Confinement } from './confinement.ts';
import { DELIVERY_PREFIX, type DeliveryItem, type StoredDelivery } from './deliveries.ts';
import { holds } from './expressions.ts';
import { FORK_PREFIX, type ForkItem, type ForkJob } from './forks.ts';
import { OutboxQueue } from './outbox-queue.ts';
import { ERASURE_PREFIX, type Erasure } from './owners.ts';
import { DUE_SHARDS, type DueKeys, partitions, type Schedule } from './partitions.ts';
import { Queue } from './queue.ts';
import { RUN_PREFIX, type RunItem, type StoredRun, threadOfRun } from './runs.ts';
import { type Key, sortable, Table } from './table.ts';
import type { ThreadStore } from './thread-store.ts';
import { readThread, type StoredThread, type ThreadItem, type Tombstone } from './threads.ts';
import { Turns } from './turns.ts';
import { WATCH_PREFIX, type Watch } from './usage.ts';
import { WorkspaceStore } from './workspace-store.ts';
import { readWorkspace, type StoredWorkspace, type WorkspaceItem, Workspaces } from './workspaces.ts';

/** How much folded state one process keeps, in characters of JSON. A function with a small heap keeps less. */
const FOLDED_SIZE = Math.min(32 * 1024 * 1024, Math.floor(getHeapStatistics().heap_size_limit / 32));

export type Due =
  | { kind: 'run'; store: ThreadStore; run: StoredRun }
  | { kind: 'delivery'; delivery: StoredDelivery }
  | { kind: 'versions'; erasure: VersionErasure }
  | { kind: 'usage'; watch: Watch }
  | { kind: 'thread'; thread: StoredThread }
  | { kind: 'fork'; job: ForkJob }
  | { kind: 'tombstone'; tombstone: Tombstone }
  | { kind: 'expired'; remove(): Promise<unknown> }
  | { kind: 'owner'; erasure: Erasure }
  | { kind: 'workspace'; workspace: StoredWorkspace };

/** The table, the bucket and the queues of one deployment. Requests use it only through `workspace`. */
export class Deployment {
  readonly workspaces: Workspaces;
  readonly queue: Queue;
  readonly outboxQueue: OutboxQueue;
  readonly turns: Turns;
  readonly #backend: Backend;

  constructor(clients: Clients, settings: Settings, given: Pick<Backend, 'now' | 'randomId'>) {
    let lastTick = 0;
    this.#backend = {
      ...given,
      table: new Table(clients.dynamodb, settings.table),
      bucket: new Bucket(clients, settings.bucket),
      queue: new Queue(clients.sqs, settings.queueUrl, given.randomId),
      outboxQueue: new OutboxQueue(clients.sqs, settings.outboxUrl),
      settings,
      folded: new LRUCache<string, SessionState>({
        maxSize: FOLDED_SIZE,
        sizeCalculation: (state) => JSON.stringify(state).length,
      }),
      nextPosition: (id) => {
        lastTick = Math.max(given.now() * 100, lastTick + 1);
        return sortable(lastTick, 15) + id.slice(-8);
      },
    };
    this.workspaces = new Workspaces(this.#backend);
    this.queue = this.#backend.queue;
    this.outboxQueue = this.#backend.outboxQueue;
    this.turns = new Turns(this.#backend);
  }

  workspace(id: string, confinement?: Confinement): WorkspaceStore {
    return new WorkspaceStore(this.#backend, id, confinement);
  }

  /** What stands in a schedule at or before a time: one list for each shard, the oldest first. */
  scheduled(schedule: Schedule, until: number): AsyncGenerator<Due>[] {
    return Array.from({ length: DUE_SHARDS }, (_, shard) => this.#shard(`${schedule}#${shard}`, until));
  }

  async *#shard(partition: string, until: number): AsyncGenerator<Due> {
    for await (const item of this.#backend.table.queryIndex('due', { partition, to: sortable(until) }))
      yield this.#due(item);
  }

  #due(item: Key & DueKeys): Due {
    // The condition spares an item that has been given a later time since it was read.
    if ('expires' in item)
      return { kind: 'expired', remove: () => this.#backend.table.delete(item, holds({ dsk: item.dsk })) };
    if (item.sk.startsWith(ERASURE_PREFIX)) return { kind: 'owner', erasure: item as Key & Erasure };
    if (item.pk === partitions.workspaces)
      return { kind: 'workspace', workspace: readWorkspace(item as WorkspaceItem) };
    if (item.sk.startsWith(VERSION_ERASURE_PREFIX)) return { kind: 'versions', erasure: item as VersionErasure };
    if (item.sk.startsWith(DELIVERY_PREFIX)) return { kind: 'delivery', delivery: item as DeliveryItem };
    if (item.sk.startsWith(WATCH_PREFIX)) return { kind: 'usage', watch: item as Key & Watch };
    if (item.sk.startsWith(FORK_PREFIX)) return { kind: 'fork', job: item as ForkItem };
    if (item.sk.startsWith(RUN_PREFIX)) {
      const thread = threadOfRun(item as RunItem);
      const store = this.workspace(thread.workspace).thread(thread);
      return { kind: 'run', store, run: store.runs.read(item as RunItem) };
    }
    const thread = readThread(item as ThreadItem);
    return 'goneAt' in thread ? { kind: 'tombstone', tombstone: thread } : { kind: 'thread', thread };
  }
}
