import { type UseQueryResult, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { Listing, ListOptions } from '../../../../shared/client/index.ts';

/** A poll usually finds little or nothing new, so it starts with a small page. */
const POLL_ITEMS = 3;

interface Undoable {
  rewound?: true;
}

/** A list that grows at its newest end, and whose items stop changing at some point, unless a rewind undoes them. */
export interface Source<Item> {
  queryKey: unknown[];
  list(options: ListOptions): Listing<Item>;
  pageItems: number;
  idOf(item: Item): string | number;
  /** Rises along the list. */
  placeOf(item: Item): number;
  isSettled(item: Item): boolean;
  /** How long until the next poll. */
  pollMs(items: Item[]): number;
}

interface Held<Item> {
  /** Oldest first. */
  items: Item[];
  /** The cursor of what comes before them. */
  older: string | null;
  /** A poll reads back to here: the oldest item that may still change, or else the newest that stands. */
  anchor: number;
}

export interface Feed<Item> {
  query: UseQueryResult<Held<Item>>;
  older?: { load(): void; busy: boolean; error: Error | null };
  /** Shows an item that was learned in another way, ahead of the next poll. */
  add(item: Item): void;
}

/** A settled item is replaced only once it is undone: an answer that says anything else is an older one. */
function merge<Item extends Undoable>({ idOf, placeOf, isSettled }: Source<Item>, ...lists: Item[][]): Item[] {
  const byId = new Map<string | number, Item>();
  for (const item of lists.flat()) {
    const known = byId.get(idOf(item));
    if (!known || !isSettled(known) || (item.rewound && !known.rewound)) byId.set(idOf(item), item);
  }
  return [...byId.values()].sort((a, b) => placeOf(a) - placeOf(b));
}

/** Opens at the newest page. A poll then costs what has changed, however much of the list is on show. */
export function useFeed<Item extends Undoable>(source: Source<Item>): Feed<Item> {
  const queries = useQueryClient();
  const { queryKey, idOf, placeOf } = source;
  const held = (): Held<Item> | undefined => queries.getQueryData(queryKey);

  async function poll({ signal }: { signal: AbortSignal }): Promise<Held<Item>> {
    let anchor = held()?.anchor;
    const standing = held()?.items.filter(({ rewound }) => !rewound) ?? [];
    const ids = new Set(standing.map(idOf));
    const read: Item[] = [];
    let cursor: string | null = null;
    do {
      const limit: number = anchor === undefined || cursor ? source.pageItems : POLL_ITEMS;
      const page = await source.list({ order: 'desc', limit, signal }).page(cursor);
      read.push(...page.items);
      cursor = page.next;
      // A rewind may have undone any of the items on show, so all of them are read again.
      if (standing[0] && page.items.some((item) => item.rewound && ids.has(idOf(item)))) anchor = placeOf(standing[0]);
    } while (cursor && anchor !== undefined && Math.min(...read.map(placeOf)) >= anchor);

    // Read again: an older page may have come in meanwhile.
    const before = held();
    const items = merge(source, before?.items ?? [], read.reverse());
    const last =
      items.find((item) => !source.isSettled(item)) ?? read.findLast(({ rewound }) => !rewound) ?? read.at(-1);
    return { items, older: before ? before.older : cursor, anchor: last ? placeOf(last) : 0 };
  }

  const query = useQuery({
    queryKey,
    queryFn: poll,
    refetchInterval: ({ state }) => source.pollMs(state.data?.items ?? []),
    structuralSharing: false,
    // Ids can be used again after a deletion, and a poll never takes an item away.
    gcTime: 0,
  });

  function change(items: Item[], rest: Partial<Held<Item>> = {}): void {
    const before = held();
    if (before) queries.setQueryData(queryKey, { ...before, ...rest, items: merge(source, before.items, items) });
  }

  const paging = useMutation({
    mutationFn: () => source.list({ order: 'desc', limit: source.pageItems }).page(held()?.older),
    onSuccess: ({ items, next }) => change(items.reverse(), { older: next }),
  });
  return {
    query,
    older: query.data?.older ? { load: paging.mutate, busy: paging.isPending, error: paging.error } : undefined,
    add: (item) => change([item]),
  };
}
