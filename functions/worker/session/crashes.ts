/**
 * A run that kills every worker must fail, or it would block its session for ever. SQS's receive count cannot identify
 * that run: throttling and outages raise it too, and one message may lead to many runs. So crashes are counted on the
 * run's item. That happens only after a redelivery, so the usual path needs no extra write.
 *
 * The death of a shared worker says nothing about which session caused it, so it counts against none. It only makes
 * each a suspect. A suspect gets an invocation to itself, a solo, and a death there is its own.
 */
import { isOutage } from '../../../shared/store/errors.ts';
import type { Crashes, StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from './scope.ts';
import { FencedError } from './writer.ts';

/** Solos take turns, so they are slow. Most deaths have no session for their cause, and one more try settles those. */
const SHARED_DEATHS = 2;

/** The number of the open run's newest entry, or 0 before the run has started. */
function progress({ writer }: SessionScope): number {
  return writer.state.open?.lastSeq ?? 0;
}

/** What is noted on a run, unless it has made progress since. */
function crashesAt(seq: number, { crashes }: StoredRun): Crashes {
  return crashes?.seq === seq ? crashes : { seq, count: 0 };
}

function sharesWorkers({ services }: SessionScope): boolean {
  return services.settings.sessionsPerWorker > 1;
}

/** Notes that the last worker left this run unfinished, and marks the run to fail if too many in a row have. */
export async function countCrash(scope: SessionScope, run: StoredRun): Promise<StoredRun> {
  const { store, services, lease } = scope;
  // A worker that has lost its lease may be reading its successor's count, and would add to it with no cause.
  await lease.confirm();
  if (lease.lost.aborted) return run;
  // No worker stays with a waiting run, so its message may have come back only because Lambda throttled it.
  const isDoubtful = run.status === 'waiting' && run.crashes?.seq !== progress(scope);
  const { answerable, ...crashes } = crashesAt(progress(scope), run);
  if (answerable || !sharesWorkers(scope)) crashes.count += isDoubtful && !answerable ? 0 : 1;
  else if (needsSolo(scope, run)) return run;
  else crashes.shared = (crashes.shared ?? 0) + (isDoubtful ? 0 : 1);
  const changed =
    crashes.count >= services.settings.maxReceives
      ? await store.runs.markStop(run.id, 'failed')
      : await store.runs.setCrashes(run.id, crashes);
  return changed ?? run;
}

/** A run that is marked to stop calls no model and no tool, so it may end among others. */
export function needsSolo(scope: SessionScope, run: StoredRun): boolean {
  const { shared = 0 } = crashesAt(progress(scope), run);
  return sharesWorkers(scope) && !run.stop && shared >= SHARED_DEATHS;
}

/** Tells the next worker that, if this one dies, no other session can have been the cause. */
export async function noteSolo(scope: SessionScope, run: StoredRun): Promise<void> {
  await scope.store.runs.setCrashes(run.id, { ...crashesAt(progress(scope), run), answerable: true });
}

/** Resets the count when a run suspends normally, since that shows that it does not kill workers. */
export async function clearCrashes({ store }: SessionScope, run: StoredRun): Promise<void> {
  if (run.crashes) await store.runs.setCrashes(run.id, undefined);
}

/** What to note so that the next redelivery counts for nothing. */
function excused(scope: SessionScope, { answerable, ...crashes }: Crashes): Crashes {
  return sharesWorkers(scope) ? crashes : { ...crashes, count: crashes.count - 1 };
}

/** A run that is handed off stays `running` with no worker, so a redelivery of its wake would look like a crash. */
export async function excuseHandOff(scope: SessionScope, run: StoredRun): Promise<void> {
  const seq = progress(scope);
  if (!sharesWorkers(scope)) await scope.store.runs.setCrashes(run.id, { seq, count: -1 });
  else if (scope.alone) await scope.store.runs.setCrashes(run.id, excused(scope, crashesAt(seq, run)));
}

/**
 * The next worker will take this failed attempt for a crash. If an outage of the store caused it, it is excused. Any
 * other error is the run's own, which needs no solo to show.
 */
export async function noteError(scope: SessionScope, run: StoredRun, error: unknown): Promise<void> {
  const isOwn = sharesWorkers(scope) && !(error instanceof FencedError) && !scope.lease.lost.aborted;
  if (!isOutage(error) && !isOwn) return;
  try {
    // The log is read again, because an append that got no answer may have been stored all the same.
    const crashes = crashesAt((await scope.writer.log.load()).open?.lastSeq ?? 0, run);
    await scope.store.runs.setCrashes(
      run.id,
      isOutage(error) ? excused(scope, crashes) : { ...crashes, answerable: true },
    );
  } catch {
    // The table is down, and no worker can count a crash until it is back.
  }
}
