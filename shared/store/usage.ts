import { isDeepStrictEqual } from 'node:util';
import { dayOf, type Period } from '../runtime/days.ts';
import type { Spent } from '../session/spending.ts';
import type { Backend } from './backend.ts';
import { type Condition, holds } from './expressions.ts';
import { collect } from './listing.ts';
import { dueKeys, NOT_DUE, partitions } from './partitions.ts';
import type { StoredRun } from './runs.ts';
import { type Key, LAST } from './table.ts';
import { addCounts, type Counts, dayRange, Tallies, type Tally } from './tallies.ts';
import type { ThreadRef } from './thread-ref.ts';

export const WATCH_PREFIX = 'watch#';
/** A day is watched for this many overdue periods at a time. The last of them is a margin for clocks that differ. */
const WATCHED_PERIODS = 3;
const WRITTEN_TOGETHER = 25;

/** Asks the janitor to add up a day's tallies in every pass, up to the first that starts after `until`. */
export interface Watch {
  workspace: string;
  day: string;
  until: number;
}

/** The sum of a day's tallies for one agent and model, and the part of it that had no owner. */
export interface Total extends Omit<Tally, 'account'> {
  unowned: Counts;
}

type TotalItem = Key & Total & { weight: number };

function readTotal({ day, agent, model, unowned, ...counts }: TotalItem): Total {
  return { day, agent, model, unowned, ...addCounts(counts) };
}

function isBelow(name: string, value: number): Condition {
  return { expression: `attribute_not_exists(#pk) OR #${name} < :${name}`, values: { [`:${name}`]: value } };
}

/**
 * A workspace's usage. Workers add runs to tallies, of which there are many. The janitor adds those up into totals, of
 * which there are few. It writes whole sums and never differences, so a pass that is repeated or cut off does no harm.
 */
export class UsageStore {
  readonly tallies: Tallies;
  readonly #backend: Backend;
  readonly #workspace: string;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
    this.#partition = partitions.totals(workspace);
    this.tallies = new Tallies(backend, workspace);
  }

  /** Counts a run that has ended in its log and is not final yet. It is safe to repeat. */
  async count(thread: ThreadRef, run: StoredRun, spent: Spent): Promise<void> {
    await this.tallies.add(thread, run, spent);
    await this.#watch(dayOf(spent.at));
  }

  totals(period: Period): Promise<Total[]> {
    const { from, to } = dayRange(period);
    return this.#totals(from, to);
  }

  /** Brings a day's totals up to date, and ends its watch if that has run out. */
  async addUp({ day, until }: Watch): Promise<void> {
    const { table, now } = this.#backend;
    const isLast = now() > until;
    const keyOf = ({ agent, model }: Tally): string => [day, agent, model].join('#');
    const stored = new Map((await this.#totals(day, day + LAST)).map((total) => [keyOf(total), total]));
    const sums = new Map<string, Total>();
    await this.tallies.eachOn(day, (tally) => {
      const { agent, model, account } = tally;
      const sum = sums.get(keyOf(tally));
      const unowned = addCounts(sum?.unowned, account ? undefined : tally);
      sums.set(keyOf(tally), { day, agent, model, unowned, ...addCounts(sum, tally) });
    });

    const changed = [...sums].filter(([sk, sum]) => !isDeepStrictEqual(sum, stored.get(sk)));
    while (changed.length > 0) {
      const writes = changed.splice(0, WRITTEN_TOGETHER).map(([sk, sum]) => {
        // Tallies only grow, so this keeps a slow pass from writing an older sum over a newer one.
        const weight = sum.runs + sum.inputTokens + sum.outputTokens;
        return table.put({ pk: this.#partition, sk, ...sum, weight }, isBelow('weight', weight));
      });
      await Promise.all(writes);
    }
    if (isLast) await table.update(this.#watchKey(day), { set: { ...NOT_DUE } }, holds({ until }));
  }

  partitions(): string[] {
    return [this.#partition, ...this.tallies.partitions()];
  }

  /** Makes sure that the janitor adds up the day at least once from now on. Most calls find that so, and write nothing. */
  async #watch(day: string): Promise<void> {
    const { table, now, settings } = this.#backend;
    const periodMs = settings.overdueSeconds * 1000;
    // `until` only grows, so a stale read can cause a needless write, and never a missing one.
    const watch = await table.get<Key & Watch>(this.#watchKey(day), { consistent: false });
    if (watch && watch.until > now() + periodMs) return;
    const workspace = this.#workspace;
    const until = now() + WATCHED_PERIODS * periodMs;
    const item = { ...this.#watchKey(day), workspace, day, until, ...dueKeys('due:usage', workspace, 0) };
    await table.put(item, isBelow('until', until));
  }

  #totals(from: string, to: string): Promise<Total[]> {
    return collect(this.#backend.table.query<TotalItem>({ partition: this.#partition, from, to }), readTotal);
  }

  #watchKey(day: string): Key {
    return { pk: this.#partition, sk: WATCH_PREFIX + day };
  }
}
