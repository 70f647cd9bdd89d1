import { isFinal } from '../contract/runs.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';

/** The run's parent, its parent's parent, and so on, each as it is now. */
async function* ancestorsOf(store: ThreadStore, run: StoredRun): AsyncGenerator<StoredRun> {
  for (let id = run.parentRun; id; ) {
    const above = await store.runs.get(id);
    if (!above) return;
    yield above;
    id = above.parentRun;
  }
}

/** The top-level run of a run's tree, which may be the run itself. */
export async function topOf(store: ThreadStore, run: StoredRun): Promise<StoredRun> {
  let top = run;
  for await (const above of ancestorsOf(store, run)) top = above;
  return top;
}

/**
 * Whether a run above this one has been stopped. A stopped parent cancels its children, but it needs a worker for that,
 * and its children may hold them all. So each run looks upwards for itself.
 */
export async function isStoppedFromAbove(store: ThreadStore, run: StoredRun, now: number): Promise<boolean> {
  for await (const above of ancestorsOf(store, run)) {
    if (above.stop || isFinal(above.status)) return true;
    // No worker watches the clock for a waiting run. The mark makes it time out whatever its next worker's clock says.
    if (above.status === 'waiting' && above.deadline !== undefined && above.deadline <= now) {
      await store.runs.markStop(above.id, 'timeout');
      await store.wake(above);
      return true;
    }
  }
  return false;
}
