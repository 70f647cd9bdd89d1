import type { Period } from '../runtime/days.ts';
import { type Shelf, shelfPartitions, type Tagged, tagFilter } from './activity-keys.ts';
import type { Backend } from './backend.ts';
import type { ListFrom, Listing } from './listing.ts';
import { type RunItem, type StoredRun, threadOfRun } from './runs.ts';
import { assertReadable } from './schema.ts';
import { type Key, sortable } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';
import type { ThreadStore } from './thread-store.ts';

/** The most rows of the index that are read ahead of what a caller has taken. */
const MOST_AHEAD = 500;

export interface FoundRun {
  store: ThreadStore;
  run: StoredRun;
}

export interface ActivitySource extends Tagged {
  shelves: readonly Shelf[];
  period: Period;
}

export interface ActivityScope {
  backend: Backend;
  workspace: string;
  /** Undefined for a deleted thread, whose runs stay in the index until the janitor has erased them. */
  living(thread: ThreadRef): Promise<ThreadStore | undefined>;
}

type Row = Key & { ask: string };

/** Merges lists that are each in order. A run that has just moved may be in two of them, and comes out once. */
async function* merged(lists: AsyncGenerator<Row>[], descending: boolean): AsyncGenerator<Row> {
  const heads = await Promise.all(
    lists.map(async (list) => ({ list, row: (await list.next()).value as Row | undefined })),
  );
  for (;;) {
    const rows = heads.flatMap(({ row }) => row ?? []);
    if (rows.length === 0) return;
    const first = rows.reduce((a, b) => (a.ask < b.ask === descending ? b : a));
    yield first;
    for (const head of heads) if (head.row?.ask === first.ask) head.row = (await head.list.next()).value;
  }
}

/**
 * A workspace's runs in the order of their creation. A row that is passed over has no value, so that the caller can
 * bound how many it goes through. The index may be stale, so the caller checks each run against what it wanted.
 */
export async function* activity(
  { backend, workspace, living }: ActivityScope,
  { shelves, period, ...wanted }: ActivitySource,
  { after, order, pageSize = MOST_AHEAD }: ListFrom,
): Listing<FoundRun | undefined> {
  const { table } = backend;
  const descending = order === 'desc';
  // A position starts with its time, in hundredths of a millisecond.
  let [from, to] = [sortable(period.since * 100, 15), sortable(period.until * 100, 15)];
  const start = after?.slice(0, 512);
  if (start && descending && start < to) to = start;
  if (start && !descending && start > from) from = start;

  const mayBeWanted = tagFilter(wanted);
  const range = { from, to, order, pageSize: wanted.agent || wanted.owner ? MOST_AHEAD : pageSize };
  const lists = shelves
    .flatMap((shelf) => shelfPartitions(workspace, shelf))
    .map((partition) => table.indexRows<Row>('activity', { ...range, partition }));

  const stores = new Map<string, Promise<ThreadStore | undefined>>();
  let [rows, toRead]: [Row[], Row[]] = [[], []];
  async function* readAhead(): Listing<FoundRun | undefined> {
    const items = await table.getMany<RunItem>(toRead);
    for (const item of items) if (!stores.has(item.pk)) stores.set(item.pk, living(threadOfRun(item)));
    await Promise.all(stores.values());
    for (const row of rows) {
      const item = items.find(({ pk, sk }) => pk === row.pk && sk === row.sk);
      const store = await stores.get(row.pk);
      yield { position: row.ask, value: item && store && { store, run: store.runs.read(assertReadable(item)) } };
    }
    [rows, toRead] = [[], []];
  }
  for await (const row of merged(lists, descending)) {
    if (row.ask === after) continue;
    rows.push(row);
    if (mayBeWanted(row.ask)) toRead.push(row);
    if (toRead.length === pageSize || rows.length === MOST_AHEAD) yield* readAhead();
  }
  yield* readAhead();
}
