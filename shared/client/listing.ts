import type { Order, Page } from '../contract/common.ts';
import type { ApiRequest, CallOptions, Transport } from './transport.ts';

export interface ListOptions extends CallOptions {
  /** The `next` of an earlier page. */
  cursor?: string | null;
  /** Items in one page, up to 100. */
  limit?: number;
  order?: Order;
}

/** Nothing is fetched until it is asked for. `for await` goes through every page. */
export interface Listing<Item> extends AsyncIterable<Item> {
  /** One page: the one at `cursor`, else the one at the cursor in the options, else the first. */
  page(cursor?: string | null): Promise<Page<Item>>;
  all(): Promise<Item[]>;
}

export function listing<Item>(
  transport: Transport,
  path: string,
  options: ListOptions = {},
  method?: ApiRequest['method'],
): Listing<Item> {
  const { signal, ...query } = options;
  const page = (cursor = query.cursor): Promise<Page<Item>> =>
    transport.json({ method, path, query: { ...query, cursor }, signal });

  async function* items(): AsyncGenerator<Item> {
    let { cursor } = query;
    do {
      const found = await page(cursor);
      yield* found.items;
      cursor = found.next;
    } while (cursor);
  }

  async function all(): Promise<Item[]> {
    const found: Item[] = [];
    for await (const item of items()) found.push(item);
    return found;
  }

  return { page, all, [Symbol.asyncIterator]: items };
}
