import { isFinal } from '../../shared/contract/runs.ts';
import { announceEnd } from '../../shared/runs/announce.ts';
import { idsOf } from '../../shared/runs/ids.ts';
import type { StoredRun } from '../../shared/store/runs.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import type { Pass } from './erase.ts';

/** A run is woken again when its age has doubled, and at least once in this many overdue periods. */
const LONGEST_GAP = 8;

/** Wakes a run whose message may be lost or dead-lettered. For one that is only slow, the wake does nothing. */
export async function revive({ services, measure }: Pass, store: ThreadStore, run: StoredRun): Promise<void> {
  // A final run is still due only until its end is in the outbox.
  if (isFinal(run.status)) return announceEnd(store, run);
  const now = services.now();
  const period = services.settings.overdueSeconds * 1000;
  const next = now + Math.min(Math.max(now - run.createdAt, period), period * LONGEST_GAP);
  await store.wake(run);
  const deadline = run.deadline ?? run.pause?.until;
  await store.runs.postpone(run, deadline && deadline > now ? Math.min(next, deadline) : next);
  services.log.info('overdue run woken', { ...idsOf(store, run), status: run.status });
  measure({ RunsOverdue: 1 });
}
