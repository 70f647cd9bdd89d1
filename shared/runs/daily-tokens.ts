import type { Me } from '../contract/access.ts';
import { Problem } from '../contract/problem.ts';
import { DAY_MS, dayOf } from '../runtime/days.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

/**
 * Refuses a new run once the owner's runs that ended today have used `dailyTokens`. A run is counted before it is
 * final, and this read is consistent, so whoever has seen a run end sees its tokens counted.
 */
export async function checkDailyTokens(
  workspace: WorkspaceStore,
  { owner, dailyTokens }: Me,
  now: number,
): Promise<void> {
  if (owner === undefined || dailyTokens === undefined) return;
  const account = await workspace.accounts.get(owner);
  const tallies = account ? await workspace.usage.tallies.ofAccountOn(dayOf(now), account) : [];
  const used = tallies.reduce((sum, { inputTokens, outputTokens }) => sum + inputTokens + outputTokens, 0);
  if (used < dailyTokens) return;
  throw new Problem(
    'budget_exhausted',
    `This key allows its owner ${dailyTokens} tokens a day, and they have used ${used}; try again after 00:00 UTC.`,
    { 'Retry-After': String(Math.ceil((DAY_MS - (now % DAY_MS)) / 1000)) },
  );
}
