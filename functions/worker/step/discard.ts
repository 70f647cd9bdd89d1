import type { Discarded } from '../../../shared/session/entries.ts';
import type { ActionScope } from '../run/scope.ts';
import { recordUsage } from '../run/tree-limits.ts';

/** Records a model call whose reply is not kept, so that its tokens count and the timeline explains them. */
export async function discard(scope: ActionScope, call: Omit<Discarded, 'type'>): Promise<void> {
  await recordUsage(scope, call.usage, { delegates: false });
  await scope.writer.append(scope.run.id, () => ({ type: 'discarded', ...call }));
}
