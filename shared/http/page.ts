import type { Order, Page, PageQuery } from '../contract/common.ts';
import { LIMITS } from '../contract/limits.ts';
import { Problem } from '../contract/problem.ts';
import { byteLength } from '../contract/text.ts';
import type { Listed, ListFrom, Listing } from '../store/listing.ts';

/** A filter that matches little ends a page here, with a cursor, instead of reading on without bound. */
const MOST_SCANNED = 2_000;
/** Items that are turned into answers at once. Three runs with the largest answers would outgrow the api's default memory. */
const VIEWED_TOGETHER = 2;

export interface PageSource<Value, Item> {
  /** Names the list in its cursors, so that one from another list is refused. */
  name: string;
  order?: Order;
  list(from: ListFrom): Listing<Value>;
  keep?(value: Value): boolean;
  view(value: Value): Item | Promise<Item>;
}

function readCursor(cursor: string, name: string): { order: Order; after: string } {
  const [, list, order, after] =
    /^([^:]+):(asc|desc):([!-~]{1,1024})$/.exec(Buffer.from(cursor, 'base64url').toString()) ?? [];
  if (list === name && after) return { order: order as Order, after };
  throw new Problem('invalid_request', 'cursor: it is not from this list; pass the "next" of its previous page.');
}

/** One page of a list, bounded in items and in bytes. It always makes progress, and `next` is null only at the end. */
export async function page<Value, Item>(query: PageQuery, source: PageSource<Value, Item>): Promise<Page<Item>> {
  const cursor = query.cursor === undefined ? undefined : readCursor(query.cursor, source.name);
  const order = query.order ?? cursor?.order ?? source.order ?? 'asc';
  const cursorAfter = (position: string | undefined): string | null =>
    position === undefined ? null : Buffer.from(`${source.name}:${order}:${position}`).toString('base64url');

  const items: Item[] = [];
  let bytes = 0;
  /** The position of the last value that was shown or filtered out. */
  let reached: string | undefined;
  let waiting: Listed<Value>[] = [];

  /** False if the page filled up before all that was waiting was shown. */
  async function showWaiting(): Promise<boolean> {
    const viewed = await Promise.all(
      waiting.map(async ({ position, value }) => ({ position, item: await source.view(value) })),
    );
    waiting = [];
    for (const { position, item } of viewed) {
      bytes += byteLength(JSON.stringify(item));
      if (bytes > LIMITS.pageBytes && items.length > 0) return false;
      items.push(item);
      reached = position;
    }
    return true;
  }

  let scanned = 0;
  // Two more than a page: the one at the cursor, and the one that shows there is a next page.
  for await (const listed of source.list({
    after: cursor?.after,
    order,
    pageSize: source.keep ? undefined : query.limit + 2,
  })) {
    if (source.keep?.(listed.value) ?? true) {
      if (items.length + waiting.length === query.limit) {
        await showWaiting();
        return { items, next: cursorAfter(reached) };
      }
      waiting.push(listed);
      if (waiting.length === VIEWED_TOGETHER && !(await showWaiting())) return { items, next: cursorAfter(reached) };
    }
    if (++scanned === MOST_SCANNED)
      return { items, next: cursorAfter((await showWaiting()) ? listed.position : reached) };
  }
  return { items, next: (await showWaiting()) ? null : cursorAfter(reached) };
}
