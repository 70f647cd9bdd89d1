import type { FinalStatus } from '../../../shared/contract/runs.ts';
import { idsOf } from '../../../shared/runs/ids.ts';
import type { MetricName } from '../../../shared/runtime/metrics.ts';
import { ending, openCalls, stopReasonOf } from '../../../shared/session/next.ts';
import { closeWaitingCalls } from '../calls/answers.ts';
import { stopChildren } from '../calls/children.ts';
import { appendResult } from '../calls/results.ts';
import type { RunEnding } from './action.ts';
import type { RunScope } from './scope.ts';

const METRICS: Record<FinalStatus, MetricName> = {
  completed: 'RunsCompleted',
  incomplete: 'RunsIncomplete',
  failed: 'RunsFailed',
  cancelled: 'RunsCancelled',
};

/** Ends the open run in the log. Its children are stopped first, and each open call gets a result. */
export async function endRun(scope: RunScope, { outcome, ...closing }: RunEnding): Promise<void> {
  const { writer, run, store, liveText, services, measure } = scope;
  await closeWaitingCalls(scope);
  await stopChildren(scope);
  for (const call of openCalls(writer.open)) {
    const text = `The run was cut off (${stopReasonOf(outcome)}) before this call answered. It may have taken effect.`;
    await appendResult(scope, call, { text, isError: true, stopped: true });
  }
  await liveText.remove(run);

  const ended = ending(writer.open, outcome, closing);
  await writer.append(run.id, () => ended);

  const { status, stopReason, usage, error } = ended;
  services.log.info('run ended', { ...idsOf(store, run), status, stopReason, code: error?.code });
  measure({
    [METRICS[status]]: 1,
    RunDuration: Math.max(0, services.now() - ended.startedAt),
    InputTokens: usage.inputTokens,
    CachedInputTokens: usage.cachedInputTokens,
    OutputTokens: usage.outputTokens,
  });
}
