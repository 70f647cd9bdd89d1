import type { Order } from '../contract/common.ts';
import { type Key, LAST, type Table } from './table.ts';

/** Where a list starts: just past the position `after`. */
export interface ListFrom {
  after?: string;
  order?: Order;
  pageSize?: number;
}

/** A position means something only in its own list, so a cursor can name no other workspace's items. */
export interface Listed<Value> {
  position: string;
  value: Value;
}

export type Listing<Value> = AsyncIterable<Listed<Value>>;

/** A partition of the table, the items of it whose sort keys have a prefix, or a partition of the list index. */
export type Source = { partition: string; prefix?: string } | { listed: string };

export async function* list<Item extends Key & { lsk?: string }, Value>(
  table: Table,
  source: Source,
  read: (item: Item) => Value,
  { after, order, pageSize }: ListFrom = {},
): Listing<Value> {
  const prefix = ('prefix' in source && source.prefix) || '';
  // No stored position is this long, and DynamoDB refuses a key of more than 1,024 bytes.
  const start = after?.slice(0, 512);
  const range = {
    from: (order === 'desc' ? prefix : prefix + (start ?? '')) || undefined,
    to: prefix + (order === 'desc' ? (start ?? LAST) : LAST),
    order,
    pageSize,
  };
  const items =
    'listed' in source
      ? table.queryIndex<Item>('list', { ...range, partition: source.listed })
      : table.query<Item>({ ...range, partition: source.partition });
  for await (const item of items) {
    const position = ('listed' in source && item.lsk) || item.sk.slice(prefix.length);
    if (position !== after) yield { position, value: read(item) };
  }
}

export async function collect<Item, Value>(items: AsyncIterable<Item>, read: (item: Item) => Value): Promise<Value[]> {
  const values: Value[] = [];
  for await (const item of items) values.push(read(item));
  return values;
}

export function all<Value>(listing: Listing<Value>): Promise<Value[]> {
  return collect(listing, ({ value }) => value);
}

export async function* inBatches<Value>(values: AsyncIterable<Value>, size: number): AsyncGenerator<Value[]> {
  let batch: Value[] = [];
  for await (const value of values) {
    if (batch.push(value) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
