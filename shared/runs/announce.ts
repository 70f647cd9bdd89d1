import type { Receiver } from '../store/deliveries.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { viewRun } from '../views/run.ts';

/** A delivery's item is written again at each retry, and each time billed whole. */
const MOST_INLINE_BYTES = 2 * 1024;

/**
 * Puts a final run's end in the outbox, and only then takes the run out of the due index. So after a crash at any point
 * the janitor finds either the run or its deliveries. It is safe to repeat.
 */
export async function announceEnd(store: ThreadStore, { id, toTell = [] }: StoredRun): Promise<void> {
  await store.outbox.add(toTell, { type: 'run.ended', run: id });
  await store.runs.markTold(id);
}

/**
 * Puts an event in the outbox for each call that waits in a top-level run's tree, and has not had one. A call is noted as
 * announced after its event is stored, so a crash between the two repeats the event, with the same id.
 */
export async function announcePending(store: ThreadStore, run: StoredRun, receivers: Receiver[]): Promise<void> {
  const shown = await viewRun('', store, run);
  const calls = await store.outbox.unannounced(run.id, shown.pending);
  if (calls.length === 0) return;
  const snapshot = await store.blobs.pack(shown, MOST_INLINE_BYTES);
  for (const { run: caller, callId } of calls) {
    const call = { run: caller, callId };
    await store.outbox.add(receivers, { type: 'run.pending', run: run.id, call, snapshot });
    await store.outbox.noteAnnounced(run.id, call);
  }
}
