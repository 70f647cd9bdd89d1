/** The format version that every stored item and queue message carries, as `v`. */
export type Format = 1 | 2;

/** The newest format that this release reads. */
export const FORMAT: Format = 2;

/** The table's keys. All are strings. The construct and the embedded stack both create it from this. */
export const TABLE_KEYS = { partitionKey: 'pk', sortKey: 'sk' } as const;

/** Sparse, keys-only global indexes. An index row is a hint: the item is read before anything acts on it. */
export const INDEXES = {
  /** Threads, runs and sessions in the order of their creation. */
  list: { partitionKey: 'lpk', sortKey: 'lsk' },
  /** What the janitor must look at, by time. */
  due: { partitionKey: 'dpk', sortKey: 'dsk' },
  /** A workspace's runs in the order of their creation, with the failed and the paused ones apart. */
  activity: { partitionKey: 'apk', sortKey: 'ask' },
} as const;

/** Where uploads land in the bucket, and how long they stay there. No workspace's id starts with an underscore. */
export const STAGING = { prefix: '_uploads/', days: 1 } as const;

export type IndexName = keyof typeof INDEXES;

/** A release must not act on data that a later one wrote: it would misread it. */
export function assertReadable<Stored extends object>(stored: Stored): Stored {
  const { v } = stored as { v?: unknown };
  if (typeof v === 'number' && v <= FORMAT) return stored;
  throw new Error(`Stored data has format ${v}, and this release reads up to ${FORMAT}. Deploy the newer release.`);
}
