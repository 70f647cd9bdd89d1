import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../shared/contract/runs.ts';
import { addUsage, type Entry } from '../../../shared/session/entries.ts';
import type { Json } from '../../support/providers/types.ts';
import type { Item } from '../sim/table.ts';
import type { World } from '../sim/world.ts';
import { unpack } from './lives.ts';
import type { Violations } from './logs.ts';

/** What the table was seen to hold of one run. It outlives the erasing of the run's thread. */
export interface Billed {
  workspace: string;
  agent: string;
  account?: string;
  /** Up to its end. */
  entries: Entry[];
  /** It started before its thread was deleted, if that ever was. */
  mustCount?: boolean;
  /** A tally has named it. */
  taken?: boolean;
}

export function noteBilled({ seen, bucket }: World, before: Item | undefined, after: Item | undefined) {
  if (!after) return;
  const [kind, workspace, inner] = after.pk.split('#');
  if (kind === 'usage') {
    for (const value of Object.values(after)) if (seen.billed.has(value)) seen.billed.get(value).taken = true;
  } else if (!before && after.sk.startsWith('run#') && !isFinal(after.status)) {
    const run = `${inner}#${after.sk.slice('run#'.length)}`;
    const { agent } = after.outline ?? unpack(after);
    if (!seen.billed.has(run)) seen.billed.set(run, { workspace, agent, account: after.account, entries: [] });
  } else if (!before && after.sk.startsWith('entry#')) {
    // The object of a late entry may be erased with its thread already.
    if (after.blob && !bucket.objects.has(`${workspace}/${inner}/${after.blob}`)) return;
    const entry = unpack(after, bucket.objects);
    const run = seen.billed.get(`${inner}#${entry.run}`);
    if (!run || run.entries.at(-1)?.type === 'ended') return;
    run.entries.push(entry);
    if (entry.type === 'started') run.mustCount = !seen.ended.some((life) => life.inner === inner);
  }
}

function add(sums: Map<string, Json>, key: string[], counts: Json) {
  const before = sums.get(key.join(' '));
  sums.set(key.join(' '), { runs: (before?.runs ?? 0) + counts.runs, ...addUsage(before, counts) });
}

function* compare(what: string, expected: Map<string, Json>, stored: Map<string, Json>): Violations {
  for (const key of new Set([...expected.keys(), ...stored.keys()])) {
    if (isDeepStrictEqual(expected.get(key), stored.get(key))) continue;
    const [has, logs] = [stored, expected].map((sums) => JSON.stringify(sums.get(key)));
    yield `wrong total: the ${what} of ${key} has ${has}, and the logs ${logs}`;
  }
}

/** The totals, and each account's tallies, are the sums of the model calls in the logs, deleted threads' included. */
export function* checkTotals({ seen, table }: World): Violations {
  const [totals, accounts, storedTotals, storedAccounts] = [new Map(), new Map(), new Map(), new Map()];
  for (const { workspace, agent, account, entries, mustCount, taken } of seen.billed.values()) {
    if (!(mustCount || taken) || seen.doomed.has(workspace)) continue;
    const day = new Date(entries.at(-1).at).toISOString().slice(0, 10);
    const calls = entries.map((entry: Json) => entry.step ?? entry).filter(({ model, usage }) => model && usage);
    const last = { model: calls.at(-1)?.model ?? '', runs: 1 };
    for (const { model, ...counts } of [last, ...calls.map(({ model, usage }) => ({ model, runs: 0, ...usage }))]) {
      add(totals, [workspace, day, agent, model], counts);
      if (account) add(accounts, [workspace, day, account, agent, model], counts);
    }
  }
  for (const item of table.items()) {
    const [kind, workspace] = item.pk.split('#');
    if (seen.doomed.has(workspace) || item.runs === undefined) continue;
    if (kind === 'totals') add(storedTotals, [workspace, ...item.sk.split('#')], item);
    if (kind === 'usage' && item.lpk) add(storedAccounts, [workspace, ...item.sk.split('#')], item);
  }
  yield* compare('total', totals, storedTotals);
  yield* compare('tally', accounts, storedAccounts);
}
