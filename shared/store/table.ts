import { isDeepStrictEqual } from 'node:util';
import type { DynamoDBClient, DynamoDBServiceException } from '@aws-sdk/client-dynamodb';
import {
  BatchGetCommand,
  BatchWriteCommand,
  DeleteCommand,
  DynamoDBDocumentClient,
  PutCommand,
  QueryCommand,
  UpdateCommand,
} from '@aws-sdk/lib-dynamodb';
import type { Order } from '../contract/common.ts';
import { backOff } from '../runtime/back-off.ts';
import { type Change, type Condition, conditional, placeholders, updating } from './expressions.ts';
import { BATCH_GET_ITEMS, Gets, type Key } from './gets.ts';
import { assertReadable, type Format, INDEXES, type IndexName, TABLE_KEYS } from './schema.ts';

export type { Key };

/** Items of one partition, by sort key. `from` and `to` are inclusive. */
export interface Range {
  partition: string;
  from?: string;
  to?: string;
  order?: Order;
  /** Items for each request. Reads are billed for all of a page, used or not. */
  pageSize?: number;
}

const BATCH_WRITE_ITEMS = 25;
const BATCH_ATTEMPTS = 8;

/** Sorts after every character that a key may hold. */
export const LAST = '\x7f';

/** Strings sort by their bytes, so numbers in keys have a fixed width. */
export function sortable(number: number, width = 13): string {
  return String(Math.max(0, Math.floor(number))).padStart(width, '0');
}

/** Resolves to undefined on success, and otherwise says whether the SDK sent the request more than once. */
async function refusal(write: Promise<unknown>): Promise<{ retried: boolean } | undefined> {
  try {
    await write;
    return undefined;
  } catch (error) {
    const { name, $metadata } = error as DynamoDBServiceException;
    if (name !== 'ConditionalCheckFailedException') throw error;
    return { retried: ($metadata?.attempts ?? 1) > 1 };
  }
}

/** Sends a batch, and again whatever DynamoDB leaves unprocessed. */
async function untilProcessed<Request>(all: Request[], send: (some: Request[]) => Promise<Request[]>): Promise<void> {
  let left = all;
  for (let attempt = 0; left.length > 0; attempt++) {
    if (attempt === BATCH_ATTEMPTS) throw new Error(`DynamoDB left ${left.length} items of a batch unprocessed`);
    if (attempt > 0) await backOff(attempt, { firstMs: 20 });
    left = await send(left);
  }
}

function keyOf({ pk, sk }: Key): Key {
  return { pk, sk };
}

/** The one table. Reads are consistent by default, a refused condition is a return value, and items carry their format. */
export class Table {
  readonly #client: DynamoDBDocumentClient;
  readonly #name: string;
  readonly #consistentGets: Gets;
  readonly #eventualGets: Gets;

  constructor(client: DynamoDBClient, name: string) {
    this.#client = DynamoDBDocumentClient.from(client, { marshallOptions: { removeUndefinedValues: true } });
    this.#name = name;
    this.#consistentGets = new Gets(this.#client, name, { consistent: true });
    this.#eventualGets = new Gets(this.#client, name, { consistent: false });
  }

  async get<Item extends Key>(key: Key, { consistent = true } = {}): Promise<Item | undefined> {
    const item = await (consistent ? this.#consistentGets : this.#eventualGets).get(keyOf(key));
    return item && (assertReadable(item) as Item);
  }

  /** False if the condition does not hold. An item that names no format is format 1. */
  async put<Item extends Key>(item: Item & { v?: Format }, when?: Condition): Promise<boolean> {
    const Item = Object.fromEntries(
      Object.entries({ ...item, v: item.v ?? 1 }).filter(([, value]) => value !== undefined),
    );
    const refused = await refusal(
      this.#client.send(new PutCommand({ TableName: this.#name, Item, ...(when && conditional(when)) })),
    );
    // A retry after a lost reply is refused by its own first attempt.
    return !refused || (refused.retried && isDeepStrictEqual(await this.get(item), Item));
  }

  /** Writes items that were read or made whole, with their formats, a batch at a time and on no condition. */
  async putAll(items: Key[]): Promise<void> {
    for (let start = 0; start < items.length; start += BATCH_WRITE_ITEMS) {
      await untilProcessed(items.slice(start, start + BATCH_WRITE_ITEMS), async (some) => {
        const RequestItems = { [this.#name]: some.map((Item) => ({ PutRequest: { Item } })) };
        const { UnprocessedItems } = await this.#client.send(new BatchWriteCommand({ RequestItems }));
        return (UnprocessedItems?.[this.#name] ?? []).map(({ PutRequest }) => PutRequest?.Item as Key);
      });
    }
  }

  /** The item as changed; undefined if the condition does not hold, which for a retried write may be its own doing. */
  async update<Item extends Key>(key: Key, change: Change, when: Condition): Promise<Item | undefined> {
    const input = {
      TableName: this.#name,
      Key: keyOf(key),
      ReturnValues: 'ALL_NEW',
      ...updating(change, when),
    } as const;
    const write = this.#client.send(new UpdateCommand(input));
    return (await refusal(write)) ? undefined : (assertReadable((await write).Attributes ?? {}) as Item);
  }

  /** False if the condition does not hold. */
  async delete(key: Key, when?: Condition): Promise<boolean> {
    const input = { TableName: this.#name, Key: keyOf(key), ...(when && conditional(when)) };
    const refused = await refusal(this.#client.send(new DeleteCommand(input)));
    return !refused || (refused.retried && !(await this.get(key)));
  }

  async *query<Item extends Key>(range: Range): AsyncGenerator<Item> {
    for await (const page of this.#pages(range)) for (const item of page) yield assertReadable(item) as Item;
  }

  /** The items that an index points to, in its order. Rows that the item no longer bears out are passed over. */
  async *queryIndex<Item extends Key>(index: IndexName, range: Range): AsyncGenerator<Item> {
    const { partitionKey, sortKey } = INDEXES[index];
    const pageSize = Math.min(range.pageSize ?? BATCH_GET_ITEMS, BATCH_GET_ITEMS);
    for await (const rows of this.#pages({ ...range, pageSize }, index)) {
      const items = await this.getMany<Row>(rows);
      for (const row of rows) {
        const item = items.find(({ pk, sk }) => pk === row.pk && sk === row.sk);
        if (item && item[partitionKey] === row[partitionKey] && item[sortKey] === row[sortKey])
          yield assertReadable(item) as Item;
      }
    }
  }

  /** An index's own rows, which hold only keys, and may be stale. */
  async *indexRows<IndexRow extends Key>(index: IndexName, range: Range): AsyncGenerator<IndexRow> {
    for await (const page of this.#pages(range, index)) yield* page as IndexRow[];
  }

  /** Deletes a range, a batch at a time. It yields after each, so that a caller can stop. */
  async *erase(range: Range): AsyncGenerator<void> {
    for await (const page of this.#pages({ ...range, pageSize: BATCH_WRITE_ITEMS })) {
      if (page.length === 0) continue;
      await untilProcessed(page.map(keyOf), async (keys) => {
        const RequestItems = { [this.#name]: keys.map((Key) => ({ DeleteRequest: { Key } })) };
        const { UnprocessedItems } = await this.#client.send(new BatchWriteCommand({ RequestItems }));
        return (UnprocessedItems?.[this.#name] ?? []).map(({ DeleteRequest }) => DeleteRequest?.Key as Key);
      });
      yield;
    }
  }

  /** Those of up to 100 items that exist, in no order. The caller checks the format of each that it uses. */
  async getMany<Item extends Key>(rows: Key[]): Promise<Item[]> {
    const items: Item[] = [];
    // A stale row may name an item twice, which a batch refuses.
    const distinct = new Map(rows.map((row) => [JSON.stringify(keyOf(row)), keyOf(row)]));
    await untilProcessed([...distinct.values()], async (Keys) => {
      const RequestItems = { [this.#name]: { Keys, ConsistentRead: true } };
      const { Responses, UnprocessedKeys } = await this.#client.send(new BatchGetCommand({ RequestItems }));
      items.push(...((Responses?.[this.#name] ?? []) as Item[]));
      return (UnprocessedKeys?.[this.#name]?.Keys ?? []) as Key[];
    });
    return items;
  }

  async *#pages(
    { partition, from = ' ', to = LAST, order, pageSize }: Range,
    index?: IndexName,
  ): AsyncGenerator<Row[]> {
    if (from > to) return;
    const { partitionKey, sortKey } = index ? INDEXES[index] : TABLE_KEYS;
    const expression = `#${partitionKey} = :partition AND #${sortKey} BETWEEN :from AND :to`;
    const input = {
      TableName: this.#name,
      IndexName: index,
      KeyConditionExpression: expression,
      ...placeholders({ expression, values: { ':partition': partition, ':from': from, ':to': to } }),
      ScanIndexForward: order !== 'desc',
      ConsistentRead: !index,
      Limit: pageSize,
    };
    let ExclusiveStartKey: Record<string, unknown> | undefined;
    do {
      const page = await this.#client.send(new QueryCommand({ ...input, ExclusiveStartKey }));
      yield (page.Items ?? []) as Row[];
      ExclusiveStartKey = page.LastEvaluatedKey;
    } while (ExclusiveStartKey);
  }
}

type Row = Key & Record<string, unknown>;
