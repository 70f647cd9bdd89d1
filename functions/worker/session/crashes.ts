/**
 * A run that kills every worker must fail, or it would block its session for ever. SQS's receive count cannot identify
 * that run: throttling and outages raise it too, and one message may lead to many runs. So crashes are counted on the
 * run's item. That happens only after a redelivery, so the usual path needs no extra write.
 */
import { isOutage } from '../../../shared/store/errors.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from './scope.ts';

/** The number of the open run's newest entry, or 0 before the run has started. */
function progress({ writer }: SessionScope): number {
  return writer.state.open?.lastSeq ?? 0;
}

function crashesSinceProgress(scope: SessionScope, { crashes }: StoredRun): number {
  return crashes?.seq === progress(scope) ? crashes.count : 0;
}

/** Notes that the last worker left this run unfinished, and marks the run to fail if too many in a row have. */
export async function countCrash(scope: SessionScope, run: StoredRun): Promise<StoredRun> {
  const { store, services, lease } = scope;
  // A worker that has lost its lease may be reading its successor's count, and would add to it with no cause.
  await lease.confirm();
  if (lease.lost.aborted) return run;
  // No worker stays with a waiting run, so its message may have come back only because Lambda throttled it.
  const isDoubtful = run.status === 'waiting' && run.crashes?.seq !== progress(scope);
  const count = crashesSinceProgress(scope, run) + (isDoubtful ? 0 : 1);
  const changed =
    count >= services.settings.maxReceives
      ? await store.runs.markStop(run.id, 'failed')
      : await store.runs.setCrashes(run.id, { seq: progress(scope), count });
  return changed ?? run;
}

/** Resets the count when a run suspends normally, since that shows that it does not kill workers. */
export async function clearCrashes({ store }: SessionScope, run: StoredRun): Promise<void> {
  if (run.crashes) await store.runs.setCrashes(run.id, undefined);
}

/**
 * A run that is handed off stays `running` with no worker, so a redelivery of its wake would look like a crash.
 * Starting the count at -1 makes up for that.
 */
export async function excuseHandOff(scope: SessionScope, run: StoredRun): Promise<void> {
  await scope.store.runs.setCrashes(run.id, { seq: progress(scope), count: -1 });
}

/**
 * The next worker will count this failed attempt as a crash. If an outage of the store caused it, the count is lowered
 * by one now to make up for that.
 */
export async function excuseOutage(scope: SessionScope, run: StoredRun, error: unknown): Promise<void> {
  if (!isOutage(error)) return;
  try {
    // The log is read again, because an append that got no answer may have been stored all the same.
    const seq = (await scope.writer.log.load()).open?.lastSeq ?? 0;
    await scope.store.runs.setCrashes(run.id, { seq, count: (run.crashes?.seq === seq ? run.crashes.count : 0) - 1 });
  } catch {
    // The table is down, and no worker can count a crash until it is back.
  }
}
