import { isFinal } from '../../../shared/contract/runs.ts';
import { isStoppedFromAbove } from '../../../shared/runs/ancestors.ts';
import { idsOf } from '../../../shared/runs/ids.ts';
import { deadlineOf } from '../../../shared/session/next.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';
import { type ActionResult, CONTINUE } from './action.ts';
import type { RunScope, StopCause, StopSignal } from './scope.ts';

const POLL_MS = 1_000;
/** The run is read again before a call if the last read is older than this, so no call begins long after a cancel. */
const FRESH_MS = 1_500;
/** If every read takes longer than `FRESH_MS`, none is ever fresh. The call goes ahead after this many. */
const MOST_READS_BEFORE_CALL = 5;
/** A timer may fire a moment before the clock shows its time. */
const TIMER_SLACK_MS = 5;

/** A run's item, and the time at which its read began. */
export interface RunReading {
  run: StoredRun;
  readAt: number;
}

/** The time until `performance.now()` is next a whole multiple of `POLL_MS`. */
function untilTickMs(): number {
  return POLL_MS + TIMER_SLACK_MS - ((performance.now() + TIMER_SLACK_MS) % POLL_MS);
}

/** If an ancestor of the run was stopped, returns the run as if it had been cancelled itself. */
export async function withInheritedStop(scope: SessionScope, { run, readAt }: RunReading): Promise<RunReading> {
  const stopped =
    !run.stop && !isFinal(run.status) && (await isStoppedFromAbove(scope.store, run, scope.services.now()));
  return { run: stopped ? { ...run, stop: 'cancelled' } : run, readAt };
}

/** Reads the run, with any stop that it inherits. Returns undefined if its thread was deleted. */
export async function readRun(scope: SessionScope, id: string): Promise<RunReading | undefined> {
  const { workspace, store } = scope;
  const readAt = performance.now();
  const [thread, run] = await Promise.all([workspace.threads.living(store.ref), store.runs.get(id)]);
  return thread && run && withInheritedStop(scope, { run, readAt });
}

/**
 * Performs one action, and aborts it for any `StopCause`. After an abort the loop continues: it reads what happened,
 * and decides again.
 */
export async function withStopSignal(
  scope: RunScope,
  action: (stop: StopSignal) => Promise<ActionResult>,
): Promise<ActionResult> {
  const { services, time, store, writer, limits, liveText, lease } = scope;
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, lease.lost]);
  let cause: StopCause | undefined;
  let { readAt } = scope;
  let deadlineTimer: NodeJS.Timeout | undefined;
  let pollTimer: NodeJS.Timeout | undefined;
  let reading: Promise<void> | undefined;

  function stop(why: StopCause): void {
    cause ??= why;
    controller.abort();
  }
  function observe(run: StoredRun | undefined): void {
    if (!run) stop('deleted');
    else if (isFinal(run.status)) stop('lost');
    else if (run.stop) stop(run.stop);
    else if (run.watched) liveText.publish();
  }
  /** The poll and all the calls that are about to begin share one read. */
  function poll(): Promise<void> {
    reading ??= readRun(scope, scope.run.id)
      .then((read) => {
        observe(read?.run);
        readAt = read?.readAt ?? readAt;
      })
      .finally(() => {
        reading = undefined;
      });
    return reading;
  }
  async function beforeCall(): Promise<void> {
    await lease.confirm();
    for (let reads = 0; reads < MOST_READS_BEFORE_CALL; reads++) {
      if (signal.aborted || performance.now() - readAt <= FRESH_MS) break;
      await poll();
      await lease.confirm();
    }
    signal.throwIfAborted();
  }
  async function isStopped(): Promise<boolean> {
    observe(await store.runs.get(scope.run.id));
    return signal.aborted && cause !== 'invocation';
  }

  /** A pause that begins or ends during the action moves the deadline, so it is looked at again and again. */
  function watchDeadline(): void {
    const leftMs = deadlineOf(writer.open, limits) - services.now();
    if (leftMs <= 0) stop('timeout');
    else deadlineTimer = setTimeout(watchDeadline, Math.min(leftMs + TIMER_SLACK_MS, POLL_MS));
  }

  const missed = (error: unknown): void => services.log.warn('run not reread', { ...idsOf(store, scope.run), error });
  /** All of a process's sessions poll on the same tick, so that the store can combine their reads. */
  function pollOnTicks(): void {
    pollTimer = setTimeout(() => {
      poll().catch(missed);
      pollOnTicks();
    }, untilTickMs());
  }

  observe(scope.run);
  watchDeadline();
  pollOnTicks();
  const invocationTimer = setTimeout(() => stop('invocation'), Math.max(0, time.leftMs));
  try {
    return await action({ signal, beforeCall, isStopped, stopCause: () => (lease.lost.aborted ? 'lost' : cause) });
  } catch (error) {
    if (signal.aborted && (error as Error).name === 'AbortError') return CONTINUE;
    throw error;
  } finally {
    for (const timer of [pollTimer, invocationTimer, deadlineTimer]) clearTimeout(timer);
  }
}
