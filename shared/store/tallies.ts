/**
 * A tally holds the runs and tokens of one day, account, agent and model. A run is added to it just before its item is
 * made final, so a crash cannot lose the run: whoever finalizes it next adds it again. That must change nothing, so a
 * tally remembers the runs that it has taken, and forgets one only when that is final, and so beyond being added.
 */
import { createHash } from 'node:crypto';
import { isFinal, type Usage } from '../contract/runs.ts';
import { backOff } from '../runtime/back-off.ts';
import { dayOf, type Period } from '../runtime/days.ts';
import { addUsage, NO_USAGE } from '../session/entries.ts';
import type { Spent } from '../session/spending.ts';
import type { Backend } from './backend.ts';
import { holds } from './expressions.ts';
import { collect } from './listing.ts';
import { partitions, shardOf } from './partitions.ts';
import { RUN_PREFIX, type RunItem, type StoredRun } from './runs.ts';
import { type Key, LAST } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

/** A workspace's tallies lie in this many partitions. It can never change, because it decides where each one is. */
const SHARDS = 8;
/** Runs with no owner are spread over this many tallies, so that few workers write to one at a time. */
const STRIPES = 32;
/** A tally with this many remembered runs still costs one write unit. */
const MOST_REMEMBERED = 8;
const MOST_ATTEMPTS = 12;

/** Starts the name of an attribute that remembers a run. */
export const REMEMBERED = 'took_';
/** Starts the stripe that stands in a key for an account. No account's id starts with it. */
const UNOWNED = '~';

export interface Counts extends Usage {
  runs: number;
}

export interface Tally extends Counts {
  day: string;
  agent: string;
  /** Empty for runs that no model billed. */
  model: string;
  account?: string;
}

interface TallyItem extends Key, Counts {
  /** Rises whenever the tally forgets runs. */
  epoch?: number;
}

export function addCounts(...counts: (Counts | undefined)[]): Counts {
  return { runs: counts.reduce((sum, one) => sum + (one?.runs ?? 0), 0), ...addUsage(...counts) };
}

/** The sort keys that start with a day of the period. */
export function dayRange({ since, until }: Period): { from: string; to: string } {
  return { from: dayOf(since), to: dayOf(until - 1) + LAST };
}

function read(item: TallyItem): Tally {
  // The model comes last, because only its name may hold a `#`.
  const [day = '', account = '', agent = '', ...model] = item.sk.split('#');
  const owned = !account.startsWith(UNOWNED);
  return { day, agent, model: model.join('#'), account: owned ? account : undefined, ...addCounts(item) };
}

export class Tallies {
  readonly #backend: Backend;
  readonly #workspace: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
  }

  /** Adds a run that has ended in its log and is not final yet. It is safe to repeat, at any later time. */
  async add(thread: ThreadRef, run: StoredRun, { at, byModel }: Spent): Promise<void> {
    const day = dayOf(at);
    const agent = await run.agent();
    const account = run.account ?? UNOWNED + shardOf(run.id, STRIPES);
    const listed = run.account ? { lpk: partitions.tallyList(this.#workspace, account), lsk: day } : {};
    const models = byModel.length > 0 ? byModel : [{ model: '', usage: NO_USAGE }];
    await Promise.all(
      models.map(({ model, usage }, index) => {
        const key = { pk: this.#partitionOf(account), sk: [day, account, agent, model].join('#') };
        const counts = { runs: index === models.length - 1 ? 1 : 0, ...usage };
        return this.#addOnce(key, `${thread.inner}#${run.id}`, counts, listed);
      }),
    );
  }

  /** One account's tallies of a day, as they are at this moment. */
  ofAccountOn(day: string, account: string): Promise<Tally[]> {
    const from = `${day}#${account}#`;
    const range = { partition: this.#partitionOf(account), from, to: from + LAST };
    return collect(this.#backend.table.query<TallyItem>(range), read);
  }

  /** One account's tallies of a period. They are found through an index, which may miss one that was just made. */
  ofAccountIn(period: Period, account: string): Promise<Tally[]> {
    const range = { partition: partitions.tallyList(this.#workspace, account), ...dayRange(period) };
    return collect(this.#backend.table.queryIndex<TallyItem>('list', range), read);
  }

  /** Hands over every tally of a day, in no useful order. */
  async eachOn(day: string, take: (tally: Tally) => void): Promise<void> {
    await Promise.all(
      this.partitions().map(async (partition) => {
        for await (const item of this.#backend.table.query<TallyItem>({ partition, from: day, to: day + LAST }))
          take(read(item));
      }),
    );
  }

  partitions(): string[] {
    return Array.from({ length: SHARDS }, (_, shard) => partitions.tallies(this.#workspace, shard));
  }

  /** `run` is the inner id of its thread and its own, joined by `#`. */
  async #addOnce(key: Key, run: string, counts: Counts, attributes: object): Promise<void> {
    const { table } = this.#backend;
    const name = REMEMBERED + createHash('sha256').update(run).digest('hex').slice(0, 12);
    for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
      const tally = await table.get<TallyItem>(key);
      if (tally && name in tally) return;
      // The run may have been added and forgotten. If that was before the read above, this read shows it as final. If
      // it is after, the epoch has changed and the write below is refused.
      if (await this.#isSettled(run)) return;
      // A writer that has lost a round leaves the forgetting to others, so that it is unlikely to lose the next.
      const forgotten = tally && attempt === 1 ? await this.#forgettable(tally) : [];
      const epoch = forgotten.length > 0 ? (tally?.epoch ?? 0) + 1 : tally?.epoch;
      const removed = Object.fromEntries(forgotten.map((one) => [one, undefined]));
      const change = { set: { v: 1, ...attributes, ...removed, epoch, [name]: run }, add: { ...counts } };
      if (await table.update(key, change, holds({ epoch: tally?.epoch, [name]: undefined }))) return;
      if (attempt > 1) await backOff(attempt - 1, { firstMs: 5 });
    }
    throw new Error(`Other writers changed the tally ${key.sk} ${MOST_ATTEMPTS} times in a row`);
  }

  /** Once the tally is full: the attributes of the runs that it need no longer remember. */
  async #forgettable(tally: TallyItem): Promise<string[]> {
    const remembered = Object.entries(tally).filter(([name]) => name.startsWith(REMEMBERED));
    if (remembered.length < MOST_REMEMBERED) return [];
    const settled = await Promise.all(remembered.map(([, run]) => this.#isSettled(run)));
    return remembered.flatMap(([name], index) => (settled[index] ? name : []));
  }

  /** Whether the run is final or erased. Neither is ever undone. */
  async #isSettled(run: string): Promise<boolean> {
    const [inner = '', id] = run.split('#');
    const pk = partitions.thread({ workspace: this.#workspace, id: '', inner });
    const item = await this.#backend.table.get<RunItem>({ pk, sk: RUN_PREFIX + id });
    return !item || isFinal(item.status);
  }

  #partitionOf(account: string): string {
    return partitions.tallies(this.#workspace, shardOf(account, SHARDS));
  }
}
