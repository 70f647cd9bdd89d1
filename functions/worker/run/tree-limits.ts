import type { LimitName } from '../../../shared/contract/limits.ts';
import type { Usage } from '../../../shared/contract/runs.ts';
import { addUsage } from '../../../shared/session/entries.ts';
import type { RunRequest } from '../../../shared/store/runs.ts';
import type { TreeLimit } from '../../../shared/store/tree-limits.ts';
import type { ActionScope } from './scope.ts';

function tokens({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

function inherited({ request }: ActionScope): TreeLimit[] {
  return request.tree?.budgets ?? [];
}

/** The limit that this run sets on its own tree. It needs none if an ancestor's is at least as tight. */
function ownLimit(scope: ActionScope): TreeLimit | undefined {
  const { maxDelegations, maxTotalTokens } = scope.limits;
  const covered = inherited(scope).some(
    (above) => above.maxDelegations <= maxDelegations && above.maxTotalTokens <= maxTotalTokens,
  );
  return covered ? undefined : { run: scope.run.id, maxDelegations, maxTotalTokens };
}

/** What this run's children inherit. Below zero, `depthLeft` allows no child. */
export function treeBelow(scope: ActionScope): NonNullable<RunRequest['tree']> {
  const own = ownLimit(scope);
  const depth = Math.min(scope.limits.maxDepth, scope.request.tree?.depthLeft ?? Number.POSITIVE_INFINITY);
  return { depthLeft: depth - 1, budgets: [...inherited(scope), ...(own ? [own] : [])] };
}

/** Counts each new child against the tree's limits, in order. For each, returns the limit that refuses it, if any. */
export async function admit(scope: ActionScope, children: string[]): Promise<(LimitName | undefined)[]> {
  const { depthLeft, budgets } = treeBelow(scope);
  if (depthLeft < 0) return children.map(() => 'maxDepth');
  const own = ownLimit(scope);
  if (own && children.length > 0) await scope.store.treeLimits.open(own);

  const refusals: (LimitName | undefined)[] = [];
  for (const child of children) {
    let admitted = !refusals.at(-1);
    for (const limit of budgets) admitted &&= await scope.store.treeLimits.admit(limit, child);
    refusals.push(admitted ? undefined : 'maxDelegations');
  }
  return refusals;
}

/**
 * Records this run's tokens so far, including `latest`, under each limit above it. They are recorded under its own
 * limit only when it `delegates`, because only its children read that.
 */
export async function recordUsage(
  scope: ActionScope,
  latest: Usage,
  { delegates }: { delegates: boolean },
): Promise<void> {
  const used = tokens(addUsage(scope.writer.open.usage, latest));
  const budgets = delegates ? treeBelow(scope).budgets : inherited(scope);
  await Promise.all(budgets.map((limit) => scope.store.treeLimits.record(limit, scope.run.id, used)));
}

/**
 * The tokens that the tightest `maxTotalTokens` still allows. Call it only during a step: by then every child has
 * ended, and its usage is in the log.
 */
export async function tokensLeft(scope: ActionScope): Promise<number> {
  const { usage, childUsage } = scope.writer.open;
  let left = scope.limits.maxTotalTokens - tokens(addUsage(usage, childUsage));
  for (const limit of inherited(scope)) {
    const others = await scope.store.treeLimits.usedByOthers(limit, scope.run.id);
    left = Math.min(left, limit.maxTotalTokens - others - tokens(usage));
  }
  return left;
}
