import { isFinal } from '../../../shared/contract/runs.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';

/**
 * Whether a run above this one has been stopped. A stopped parent cancels its children, but it needs a worker for that,
 * and its children may hold them all. So each run looks upwards for itself.
 */
export async function isStoppedFromAbove({ store, services }: SessionScope, run: StoredRun): Promise<boolean> {
  for (let id = run.parentRun; id; ) {
    const above = await store.runs.get(id);
    if (!above) return false;
    if (above.stop || isFinal(above.status)) return true;
    // No worker watches the clock for a waiting run. The mark makes it time out whatever its next worker's clock says.
    if (above.status === 'waiting' && above.deadline !== undefined && above.deadline <= services.now()) {
      await store.runs.markStop(above.id, 'timeout');
      await store.wake(above);
      return true;
    }
    id = above.parentRun;
  }
  return false;
}
