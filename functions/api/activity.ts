import type { ActivityQuery, UsageGroup, UsageRow } from '../../shared/contract/activity.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { isFinal } from '../../shared/contract/runs.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { type Period, periodOf } from '../../shared/runtime/days.ts';
import type { FoundRun } from '../../shared/store/activity.ts';
import { SHELVES, type Shelf, shelfOf } from '../../shared/store/activity-keys.ts';
import type { ListFrom, Listing } from '../../shared/store/listing.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { pendingCalls } from '../../shared/views/pending.ts';
import { viewRun } from '../../shared/views/run.ts';
import { usageRows } from '../../shared/views/usage.ts';
import { bufferedRun } from './buffered-run.ts';

function periodIn(query: { since?: string; until?: string }): Period {
  const period = periodOf(query);
  if (period.since <= period.until) return period;
  throw new Problem('invalid_request', 'until: it is before "since"; swap the two.');
}

function shelvesFor({ status, pending }: ActivityQuery): readonly Shelf[] {
  if (pending === 'true') return ['paused'];
  if (status === 'waiting') return ['rest', 'paused'];
  return status ? [shelfOf(status)] : SHELVES;
}

/** The runs that the query asks for. Each of the others is a position with no value. */
async function* matching(
  workspace: WorkspaceStore,
  query: ActivityQuery,
  from: ListFrom,
): Listing<FoundRun | undefined> {
  const { status, agent, owner, pending, limit } = query;
  async function matches({ store, run }: FoundRun): Promise<boolean> {
    if ((status && run.status !== status) || (owner && run.owner !== owner)) return false;
    if (agent && (await run.agent()) !== agent) return false;
    return !pending || String((await pendingCalls(store, run)).length > 0) === pending;
  }
  const source = { shelves: shelvesFor(query), period: periodIn(query), agent, owner };
  // Only the item says whether a run is open, so a search for open runs reads many.
  const pageSize = status && !isFinal(status) ? 100 : Math.min(limit + 1, 100);
  for await (const { position, value } of workspace.activity(source, { ...from, pageSize }))
    yield { position, value: value && (await matches(value)) ? value : undefined };
}

export const activity: Handlers<'listWorkspaceRuns' | 'getUsage'> = {
  async listWorkspaceRuns({ baseUrl, workspace, query }) {
    const json = await page(query, {
      name: 'activity',
      order: 'desc',
      list: (from) => matching(workspace, query, from),
      keep: Boolean,
      view: async (found) => {
        const { store, run } = found as FoundRun;
        return bufferedRun(await viewRun(baseUrl, store, run));
      },
    });
    return { json };
  },

  async getUsage({ workspace, query }) {
    const groups = (query.groupBy?.split(',') ?? []) as UsageGroup[];
    const wanted = { ...query, groups, period: periodIn(query) };
    const json = await page(query, {
      name: 'usage',
      list: (from) => usageRows(workspace, wanted, from),
      keep: Boolean,
      view: (row) => row as UsageRow,
    });
    return { json };
  },
};
