import { isFinal } from '../contract/runs.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { finalize, followUp } from './finalize.ts';

/**
 * A queued run is cancelled at once. One under way is only marked: its worker gives each open call a result, ends it
 * in the log and finalizes it. Cancelling is safe to repeat, and a repeat sends the wake that a crash may have lost.
 */
export async function cancel(store: ThreadStore, read: StoredRun): Promise<StoredRun> {
  const { runs } = store;
  let run = read;
  if (run.status === 'queued') {
    const cancelled = await finalize(store, { kind: 'unclaimed', run });
    if (cancelled) return cancelled;
    run = (await runs.get(run.id)) ?? run;
  }
  if (!isFinal(run.status)) run = (await runs.markStop(run.id, 'cancelled')) ?? (await runs.get(run.id)) ?? run;

  if (!isFinal(run.status)) await store.wake(run);
  else if (run.endSeq === undefined) await followUp(store, run);
  return run;
}
