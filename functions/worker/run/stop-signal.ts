import { isFinal } from '../../../shared/contract/runs.ts';
import { idsOf } from '../../../shared/runs/ids.ts';
import { deadlineOf } from '../../../shared/session/next.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';
import { type ActionResult, CONTINUE } from './action.ts';
import type { RunScope, StopSignal } from './scope.ts';

const POLL_MS = 1_000;
/** A timer may fire a moment before the clock shows its time. */
const TIMER_SLACK_MS = 5;

/** The run's item as it is now; undefined once its thread is deleted. */
export async function rereadRun({ workspace, store }: SessionScope, run: StoredRun): Promise<StoredRun | undefined> {
  const [thread, item] = await Promise.all([workspace.threads.living(store.ref), store.runs.get(run.id)]);
  return thread && item;
}

/**
 * Performs one action, and aborts it when the run is stopped, its thread is deleted, or the run or the invocation is
 * out of time. After an abort the loop continues: it reads what happened, and decides again.
 */
export async function withStopSignal(
  scope: RunScope,
  action: (stop: StopSignal) => Promise<ActionResult>,
): Promise<ActionResult> {
  const { services, time, store, writer, limits, liveText } = scope;
  const controller = new AbortController();
  const { signal } = controller;
  const observe = (run: StoredRun | undefined): void => {
    if (!run || run.stop || isFinal(run.status)) controller.abort();
    else if (run.watched) liveText.publish();
  };
  const throwIfStopped = async (): Promise<void> => {
    observe(await store.runs.get(scope.run.id));
    signal.throwIfAborted();
  };

  observe(scope.run);
  const missed = (error: unknown): void => services.log.warn('run not reread', { ...idsOf(store, scope.run), error });
  const poll = setInterval(() => rereadRun(scope, scope.run).then(observe, missed), POLL_MS);
  const leftMs = Math.min(deadlineOf(writer.open, limits) - services.now() + TIMER_SLACK_MS, time.leftMs);
  const timer = setTimeout(() => controller.abort(), Math.max(0, leftMs));
  try {
    return await action({ signal, throwIfStopped });
  } catch (error) {
    if (signal.aborted && (error as Error).name === 'AbortError') return CONTINUE;
    throw error;
  } finally {
    clearInterval(poll);
    clearTimeout(timer);
  }
}
