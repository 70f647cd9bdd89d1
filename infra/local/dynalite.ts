import type { Server } from 'node:http';
import dynalite from 'dynalite';
import internals, { type Store, type Table, type Write } from 'dynalite/db/index.js';
import { type Listening, listen, refuseBrowsers } from './loopback.ts';
import { missingIndexes, TABLE_DEFINITION } from './table-definition.ts';

// dynalite writes an item's index rows one by one, and the item after them. A kill in between could leave a run
// that the janitor never sees. Here the item goes in one atomic batch with its rows; dynalite then writes it again.
internals.updateIndexes = (store, table, before, after, done) => {
  const { puts, deletes } = internals.getIndexActions(table.GlobalSecondaryIndexes ?? [], before, after, table);
  const item = after ?? before;
  if (!item || puts.length + deletes.length === 0) return done();
  const rowKey = (row: { index: string; key: string }): string =>
    `index-global~${table.TableName}~${row.index}~${row.key}`;
  const key = `item-${table.TableName}~${internals.createKey(item, table)}`;
  const writes: Write[] = [
    ...deletes.map((row): Write => ({ type: 'del', key: rowKey(row) })),
    ...puts.map((row): Write => ({ type: 'put', key: rowKey(row), value: row.item })),
    after ? { type: 'put', key, value: after } : { type: 'del', key },
  ];
  store.db.batch(writes, done);
};

/** dynalite keeps its store to itself, so the store is caught as it is made. */
function createWithStore(path: string): { server: Server; store: Store } {
  const { create } = internals;
  const options = { path, createTableMs: 0 };
  const store = create(options);
  internals.create = () => store;
  try {
    return { server: dynalite(options), store };
  } finally {
    internals.create = create;
  }
}

/** dynalite ends a query's iterator with `return()`, which LevelDB's lack: each would hold its rows for ever. */
function closeIterators({ db }: Store): void {
  const values = db.values.bind(db);
  db.values = (range) => {
    const iterator = values(range);
    return Object.assign(iterator, { return: () => iterator.close() });
  };
}

/** A table whose creation a kill cut short would stay CREATING for ever. It cannot hold items yet. */
async function dropIfUnfinished({ db }: Store, table: string): Promise<void> {
  const key = `table~${table}`;
  if (((await db.get(key)) as Table | undefined)?.TableStatus === 'CREATING') await db.del(key);
}

/**
 * dynalite ignores a request to add an index, so the table's record is changed instead. Nothing needs filling in: a new
 * index has new keys, which no stored item has.
 */
async function addIndexes({ db }: Store, name: string): Promise<void> {
  const key = `table~${name}`;
  const table = (await db.get(key)) as Table | undefined;
  const indexes = table?.GlobalSecondaryIndexes ?? [];
  const added = missingIndexes(indexes).map((index) => ({ ...indexes[0], IndexArn: undefined, ...index }));
  if (!table || added.length === 0) return;
  const { AttributeDefinitions } = TABLE_DEFINITION;
  await db.put(key, { ...table, AttributeDefinitions, GlobalSecondaryIndexes: [...indexes, ...added] });
}

/** The embedded DynamoDB, stored in the folder `path`. */
export async function startDynalite(path: string, table: string): Promise<Listening> {
  const { server, store } = createWithStore(path);
  await store.db.open();
  closeIterators(store);
  await dropIfUnfinished(store, table);
  await addIndexes(store, table);
  refuseBrowsers(server);
  // dynalite rethrows a request's error, so a caller that hung up would end the process.
  server.on('request', (request) => request.removeAllListeners('error'));
  // It also throws when its database closes under a request.
  return listen(server, { graceMs: 2_000 });
}
