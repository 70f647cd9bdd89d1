import { USAGE_GROUPS, type UsageGroup, type UsageRow } from '../contract/activity.ts';
import { DAY_MS, type Period } from '../runtime/days.ts';
import type { Listed, ListFrom, Listing } from '../store/listing.ts';
import { addCounts, type Tally } from '../store/tallies.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

const OWNERS_AT_ONCE = 10;
/** Stands for `owner: null` in a position. It sorts before every owner. */
const NOBODY = '#';
/** Ends the owner in a position. It sorts before every character of an owner's name. */
const OWNER_END = '!';

export interface UsageWanted {
  groups: UsageGroup[];
  period: Period;
  owner?: string;
  agent?: string;
  model?: string;
}

/** An owner's tallies, or everybody's. They are read only when their rows are next. */
interface Share {
  owner: string | null;
  read(): Promise<Tally[]>;
}

/** The usage of threads that never had an owner, and of the owners who have been erased. */
async function ownerless({ usage, accounts }: WorkspaceStore, period: Period): Promise<Tally[]> {
  const tallies: Tally[] = (await usage.totals(period)).map((total) => ({ ...total, ...total.unowned }));
  // Erasing an owner ends their runs. The day before leaves time for the last of them to be counted.
  const erased = [...(await accounts.erasedSince(period.since - 2 * DAY_MS))];
  while (erased.length > 0) {
    const reads = erased.splice(0, OWNERS_AT_ONCE).map((account) => usage.tallies.ofAccountIn(period, account));
    tallies.push(...(await Promise.all(reads)).flat());
  }
  return tallies;
}

async function* shares(workspace: WorkspaceStore, wanted: UsageWanted, from: ListFrom): AsyncGenerator<Share> {
  const { usage, accounts } = workspace;
  const { period, groups, owner } = wanted;
  if (owner !== undefined) {
    const account = await accounts.get(owner);
    if (account) yield { owner, read: () => usage.tallies.ofAccountIn(period, account) };
  } else if (!groups.includes('owner')) {
    yield { owner: null, read: () => usage.totals(period) };
  } else {
    const start = from.after?.slice(0, 512).split(OWNER_END)[0];
    const nobody = { owner: null, read: () => ownerless(workspace, period) };
    if (from.order !== 'desc' && (start ?? NOBODY) === NOBODY) yield nobody;
    for await (const named of accounts.named(start, from.order))
      yield { owner: named.owner, read: () => usage.tallies.ofAccountIn(period, named.account) };
    if (from.order === 'desc') yield nobody;
  }
}

/** A share's rows, in ascending order. A share with none gives one position with no value. */
async function rowsOf({ owner, read }: Share, wanted: UsageWanted): Promise<Listed<UsageRow | undefined>[]> {
  const groups = USAGE_GROUPS.filter((group) => wanted.groups.includes(group));
  const prefix = (owner ?? NOBODY) + OWNER_END;
  const rows = new Map<string, UsageRow>();
  for (const tally of await read()) {
    const { day, agent, model } = tally;
    const isWanted = agent === (wanted.agent ?? agent) && model === (wanted.model ?? model);
    if (!isWanted || tally.runs + tally.inputTokens + tally.outputTokens === 0) continue;
    const values = { owner, day, agent, model: model || null };
    const names = groups.flatMap((group) => (group === 'owner' ? [] : encodeURIComponent(tally[group].toWellFormed())));
    const position = prefix + names.join(OWNER_END);
    const fields = Object.fromEntries(groups.map((group) => [group, values[group]]));
    rows.set(position, { ...fields, ...addCounts(rows.get(position), tally) });
  }
  if (rows.size === 0) return [{ position: prefix, value: undefined }];
  return [...rows.keys()].sort().map((position) => ({ position, value: rows.get(position) }));
}

/** Usage as the API shows it, ordered by owner, day, agent and model. A page reads only the owners that it gets to. */
export async function* usageRows(
  workspace: WorkspaceStore,
  wanted: UsageWanted,
  from: ListFrom,
): Listing<UsageRow | undefined> {
  const { after, order } = from;
  const waiting: Share[] = [];
  async function* readWaiting(): Listing<UsageRow | undefined> {
    for (const rows of await Promise.all(waiting.splice(0).map((share) => rowsOf(share, wanted)))) {
      if (order === 'desc') yield* rows.reverse().filter(({ position }) => !after || position < after);
      else yield* rows.filter(({ position }) => !after || position > after);
    }
  }
  for await (const share of shares(workspace, wanted, from))
    if (waiting.push(share) === OWNERS_AT_ONCE) yield* readWaiting();
  yield* readWaiting();
}
