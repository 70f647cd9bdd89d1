import { BatchGetCommand, type DynamoDBDocumentClient, GetCommand } from '@aws-sdk/lib-dynamodb';

/** DynamoDB's most in one batch. */
export const BATCH_GET_ITEMS = 100;
/** With this many requests under way, further reads wait for one of them to end, and then go together. */
const MOST_REQUESTS = 4;

export interface Key {
  pk: string;
  sk: string;
}

type Found = Key | undefined;
type Waiting = PromiseWithResolvers<Found> & { key: Key };

const nameOf = ({ pk, sk }: Key): string => JSON.stringify([pk, sk]);

/**
 * Reads single items. A request costs far more CPU than an item in it, and a worker reads for many sessions at once, so
 * a busy process combines its reads. A quiet one sends each at once. No read joins a request that was sent before it
 * was asked for, so a consistent one still sees every earlier write.
 */
export class Gets {
  readonly #client: DynamoDBDocumentClient;
  readonly #table: string;
  readonly #consistent: boolean;
  readonly #waiting = new Map<string, Waiting>();
  #requests = 0;

  constructor(client: DynamoDBDocumentClient, table: string, { consistent }: { consistent: boolean }) {
    this.#client = client;
    this.#table = table;
    this.#consistent = consistent;
  }

  /** Those who wait for the same item get the same object, and must not change it. */
  get(key: Key): Promise<Found> {
    const name = nameOf(key);
    const waiting = this.#waiting.get(name) ?? { key, ...Promise.withResolvers<Found>() };
    this.#waiting.set(name, waiting);
    void this.#sendWaiting();
    return waiting.promise;
  }

  async #sendWaiting(): Promise<void> {
    if (this.#requests >= MOST_REQUESTS) return;
    this.#requests++;
    while (this.#waiting.size > 0) {
      const batch = new Map([...this.#waiting].slice(0, BATCH_GET_ITEMS));
      for (const name of batch.keys()) this.#waiting.delete(name);
      await this.#send(batch).catch((error) => {
        for (const { reject } of batch.values()) reject(error);
      });
    }
    this.#requests--;
  }

  async #send(batch: Map<string, Waiting>): Promise<void> {
    const all = [...batch.values()];
    const [first] = all;
    if (first && all.length === 1) return first.resolve(await this.#one(first.key));
    const RequestItems = { [this.#table]: { Keys: all.map(({ key }) => key), ConsistentRead: this.#consistent } };
    const { Responses, UnprocessedKeys } = await this.#client.send(new BatchGetCommand({ RequestItems }));
    const found = new Map(((Responses?.[this.#table] ?? []) as Key[]).map((item) => [nameOf(item), item]));
    const left = new Set(((UnprocessedKeys?.[this.#table]?.Keys ?? []) as Key[]).map(nameOf));
    // An item that was throttled is asked for alone, with the SDK's retries, and holds up no other.
    for (const [name, { key, resolve }] of batch) resolve(left.has(name) ? this.#one(key) : found.get(name));
  }

  async #one(Key: Key): Promise<Found> {
    const input = { TableName: this.#table, Key, ConsistentRead: this.#consistent };
    return (await this.#client.send(new GetCommand(input))).Item as Found;
  }
}
