import type { Wake } from '../../../shared/store/queue.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import type { StoredThread } from '../../../shared/store/threads.ts';
import type { WorkspaceStore } from '../../../shared/store/workspace-store.ts';
import type { WorkerDeps } from '../deps.ts';
import type { Lease } from '../queue/lease.ts';
import type { TimeBudget } from '../queue/time-budget.ts';
import type { SessionWriter } from './writer.ts';

/** One delivery of one message. */
export interface Delivery {
  wake: Wake;
  /** An earlier worker may have had this message, and stopped between any two writes. */
  redelivered: boolean;
  /** No other session runs in this invocation, and none will. */
  alone: boolean;
  lease: Lease;
  time: TimeBudget;
}

/** What a worker holds while it processes one message, and so one session. */
export interface SessionScope extends WorkerDeps, Delivery {
  workspace: WorkspaceStore;
  thread: StoredThread;
  store: ThreadStore;
  writer: SessionWriter;
}
