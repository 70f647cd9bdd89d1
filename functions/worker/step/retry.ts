import { idsOf } from '../../../shared/runs/ids.ts';
import { backOff } from '../../../shared/runtime/back-off.ts';
import { callModel } from '../models/call.ts';
import type { Fault, ModelRequest, Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';

/** With the default first wait, throttling is outlasted for a minute or more: quotas are by the minute. */
const ATTEMPTS: Partial<Record<Fault['kind'], number>> = { throttled: 10, unavailable: 6, unreachable: 6, resample: 3 };
const LONGEST_ASKED_WAIT_MS = 60_000;

/** Calls the model until it answers. Waiting here, in the worker, spends none of the message's receives. */
export async function callWithRetries(
  scope: ActionScope,
  request: Omit<ModelRequest, 'signal' | 'readFile'>,
): Promise<Reply | Fault> {
  const { models, signal, services, store } = scope;
  for (let attempt = 1; ; attempt++) {
    const answer = await callModel(models, { ...request, signal, readFile: (file) => store.blobs.getFile(file) });
    if (!('error' in answer)) return answer;
    if (answer.kind === 'aborted') signal.throwIfAborted();
    const { model } = request;
    services.log.warn('model call failed', { ...idsOf(store, scope.run), model, code: answer.error.code, attempt });
    if (attempt >= (ATTEMPTS[answer.kind] ?? 1)) return answer;
    scope.measure({ ModelRetries: 1 });
    const leastMs = Math.min(answer.waitMs, LONGEST_ASKED_WAIT_MS);
    await backOff(attempt, { firstMs: services.settings.models.retryMs, leastMs, signal });
  }
}
