import type { FinalStatus } from '../contract/runs.ts';
import type { Spent } from '../session/spending.ts';
import type { RunHead, RunRequest, StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { announceEnd } from './announce.ts';

interface InLog {
  run: StoredRun;
  status: FinalStatus;
  seq: number;
  /** Missing if an earlier release ended the run. */
  spent?: Spent;
}

/** The ways in which a run's item becomes final. */
export type Finalization =
  /** The entry `seq` has ended the run in its session's log. */
  | ({ kind: 'ended' } & InLog)
  /** The same, in a thread that has been deleted, so nobody is told. */
  | ({ kind: 'deleted' } & InLog)
  /** It is cancelled before any worker has claimed it. */
  | { kind: 'unclaimed'; run: StoredRun }
  /** Its parent will not send it. Storing it as cancelled keeps a stale worker from sending it after all. */
  | { kind: 'unsent'; head: RunHead; request: RunRequest };

/**
 * The one place where a run gets its final status, and where what follows from that is done. Undefined if the item
 * was not in the state that `how` expects, as when another writer came first.
 */
export async function finalize(store: ThreadStore, how: Finalization): Promise<StoredRun | undefined> {
  const { runs } = store;
  // Only the parent's own worker finalizes an unsent child, so the parent needs no wake.
  if (how.kind === 'unsent') return runs.create(how.head, how.request, 'cancelled');
  const { id } = how.run;
  // Usage comes before the status. A run that is not final stays due, so no crash can leave it uncounted.
  if (how.kind !== 'unclaimed' && how.spent) await store.usage.count(store.ref, how.run, how.spent);
  if (how.kind === 'deleted') return runs.finish(id, how.status, how.seq);
  const toTell = await store.outbox.receivers('run.ended', how.run);
  const run =
    how.kind === 'unclaimed'
      ? await runs.cancelQueued(id, toTell)
      : ((await runs.finish(id, how.status, how.seq, toTell)) ?? (await runs.get(id)));
  // The status comes first, because whoever is told reads it.
  if (run) await followUp(store, run);
  return run;
}

/** Tells a final run's parent, and then its webhooks or the collector. It is safe to repeat. */
export async function followUp(store: ThreadStore, run: StoredRun): Promise<void> {
  await wakeParent(store, run);
  if (run.toTell) await announceEnd(store, run);
}

export async function wakeParent(store: ThreadStore, { id, parentRun, parentSession }: StoredRun): Promise<void> {
  if (parentRun && parentSession) await store.wake({ id: parentRun, session: parentSession }, { child: id });
}
