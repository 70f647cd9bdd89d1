import type { Fault, Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { discard } from './discard.ts';

/** What a probe asks. A probe is a request that is sent only to learn whether the provider takes it. */
export const PROBE_PROMPT = 'This is only a check of the connection. Answer with the one word "OK".';

/** Records a probe's tokens, unless it failed: `callOnce` has already recorded those of a failed call. */
export async function recordProbe(scope: ActionScope, model: string, answer: Reply | Fault): Promise<void> {
  const { usage } = answer;
  if (!usage || ('error' in answer && answer.kind !== 'aborted') || scope.stopCause() === 'lost') return;
  const detail = 'The provider refused a request, and part of it was sent again to find the cause.';
  await discard(scope, { reason: 'probe', model, usage, detail });
}
