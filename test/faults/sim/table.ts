import { INDEXES, TABLE_KEYS } from '../../../shared/store/schema.ts';
import type { Json } from '../../support/providers/types.ts';
import type { Clock } from './clock.ts';
import { holds, updated } from './expressions.ts';
import type { Random } from './random.ts';

export type Item = { pk: string; sk: string } & Record<string, Json>;

/** The versions of one key, oldest first. Indexes and reads that are not consistent see each only from `seenAt`. */
type Versions = { item: Item | undefined; seenAt: number }[];

export interface TableWeather {
  /** The most by which a replica is behind. */
  lagMs: number;
  /** The chance that a page ends early, and that a batch leaves an item unprocessed. */
  partial: number;
}

export function serviceError(name: string): Error {
  return Object.assign(new Error(name), { name });
}

/** DynamoDB behind the document client: one method for each of its commands. */
export class Table {
  /** Told of every change. */
  watch: (before: Item | undefined, after: Item | undefined) => void = () => {};
  readonly #partitions = new Map<string, Map<string, Versions>>();
  readonly #indexed = new Set<Versions>();
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #weather: TableWeather;

  constructor(clock: Clock, random: Random, weather: TableWeather) {
    this.#clock = clock;
    this.#random = random;
    this.#weather = weather;
  }

  items(partition?: string): Item[] {
    const partitions = partition ? [this.#partitions.get(partition) ?? new Map()] : [...this.#partitions.values()];
    return partitions.flatMap((keys) => [...keys.values()].flatMap((versions) => versions.at(-1).item ?? []));
  }

  /** The items that the janitor is to look at, now or later. */
  due(): Item[] {
    return [...this.#indexed].map((versions) => versions.at(-1).item).filter((item) => item?.dpk?.startsWith('due'));
  }

  Get({ Key, ConsistentRead }: Json) {
    return { Item: this.#read(this.#versions(Key), ConsistentRead) };
  }

  Put(input: Json) {
    this.#write(input.Item, input, () => input.Item);
    return {};
  }

  Update(input: Json) {
    return {
      Attributes: this.#write(input.Key, input, (item) => updated(input.UpdateExpression, item ?? input.Key, input)),
    };
  }

  Delete(input: Json) {
    this.#write(input.Key, input, () => undefined);
    return {};
  }

  Query(input: Json) {
    const { IndexName, ConsistentRead, ScanIndexForward = true, ExclusiveStartKey, Limit } = input;
    const { partitionKey, sortKey } = INDEXES[IndexName] ?? TABLE_KEYS;
    const partition = input.ExpressionAttributeValues[':partition'];
    const place = (item: Item) => `${item[sortKey]}\0${item.pk}\0${item.sk}`;
    const precedes = (a: Item, b: Item) => (ScanIndexForward ? place(a) < place(b) : place(a) > place(b));
    const keys = ({ pk, sk, [partitionKey]: first, [sortKey]: second }: Item) => ({
      pk,
      sk,
      [partitionKey]: first,
      [sortKey]: second,
    });

    const found = [...(IndexName ? this.#indexed : (this.#partitions.get(partition)?.values() ?? []))]
      .map((versions) => this.#read(versions, ConsistentRead))
      .filter((item) => item?.[partitionKey] === partition && holds(input.KeyConditionExpression, item, input))
      .filter((item) => !ExclusiveStartKey || precedes(ExclusiveStartKey, item))
      .sort((a, b) => (precedes(a, b) ? -1 : 1));
    const early = found.length > 1 && this.#random.chance(this.#weather.partial);
    const most = Math.min(Limit ?? Number.POSITIVE_INFINITY, early ? this.#random.between(1, found.length) : 1e9);
    const page = found.slice(0, most);
    return {
      Items: IndexName ? page.map(keys) : page,
      LastEvaluatedKey: page.length === most ? keys(page.at(-1)) : undefined,
    };
  }

  BatchGet({ RequestItems }: Json) {
    const [[name, { Keys, ConsistentRead }]] = Object.entries<Json>(RequestItems);
    const [done, left] = this.#split(Keys);
    const items = done.flatMap((Key) => this.Get({ Key, ConsistentRead }).Item ?? []);
    return {
      Responses: { [name]: items.reverse() },
      UnprocessedKeys: left.length > 0 ? { [name]: { Keys: left } } : {},
    };
  }

  BatchWrite({ RequestItems }: Json) {
    const [[name, requests]] = Object.entries<Json>(RequestItems);
    const [done, left] = this.#split(requests);
    for (const { DeleteRequest, PutRequest } of done) {
      if (PutRequest) this.Put(PutRequest);
      else this.Delete(DeleteRequest);
    }
    return { UnprocessedItems: left.length > 0 ? { [name]: left } : {} };
  }

  /** A batch that is answered has had at least one of its items processed. */
  #split(all: Json[]): [Json[], Json[]] {
    const left = all.filter((_, index) => index > 0 && this.#random.chance(this.#weather.partial));
    return [all.filter((one) => !left.includes(one)), left];
  }

  #versions({ pk, sk }: Item): Versions | undefined {
    return this.#partitions.get(pk)?.get(sk);
  }

  #read(versions: Versions | undefined, consistent: boolean): Item | undefined {
    return (consistent ? versions?.at(-1) : versions?.findLast(({ seenAt }) => seenAt <= this.#clock.now))?.item;
  }

  #write(key: Item, input: Json, change: (item: Item | undefined) => Item | undefined): Item | undefined {
    const versions = this.#versions(key) ?? [];
    const before = versions.at(-1)?.item;
    if (!holds(input.ConditionExpression, before, input)) throw serviceError('ConditionalCheckFailedException');
    // Frozen, as handlers are given the very object that is stored.
    const item = Object.freeze(change(before));
    const seenAt = this.#clock.now + this.#random.between(0, this.#weather.lagMs);
    versions.push({ item, seenAt: Math.max(seenAt, versions.at(-1)?.seenAt ?? 0) });
    this.#partitions.set(key.pk, (this.#partitions.get(key.pk) ?? new Map()).set(key.sk, versions));
    if (item?.dpk || item?.lpk) this.#indexed.add(versions);
    this.watch(before, item);
    return item;
  }
}
