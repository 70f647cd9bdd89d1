import type { LRUCache } from 'lru-cache';
import type { Settings } from '../runtime/settings.ts';
import type { SessionState } from '../session/state.ts';
import type { Bucket } from './bucket.ts';
import type { OutboxQueue } from './outbox-queue.ts';
import type { Queue } from './queue.ts';
import type { Table } from './table.ts';

/** What all the stores of one process share. Only `shared/store` sees it. */
export interface Backend {
  table: Table;
  bucket: Bucket;
  queue: Queue;
  outboxQueue: OutboxQueue;
  settings: Pick<Settings, 'eventBus' | 'otlp' | 'overdueSeconds'>;
  /** Folded sessions, by their log's partition, which names the workspace and the thread. */
  folded: LRUCache<string, SessionState>;
  now(): number;
  randomId(): string;
  /** A sort key for the list index: by time, and within one process in the order of the calls. */
  nextPosition(id: string): string;
}
