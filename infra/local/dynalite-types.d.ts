declare module 'dynalite' {
  import type { Server } from 'node:http';

  export default function dynalite(options: { path: string; createTableMs: number }): Server;
}

/** The few internals that `dynalite.ts` mends. They are why the package's version is exact. */
declare module 'dynalite/db/index.js' {
  export type Item = Record<string, unknown>;
  export type Write = { type: 'put'; key: string; value: Item } | { type: 'del'; key: string };

  export interface Table {
    TableName: string;
    TableStatus: string;
    GlobalSecondaryIndexes?: { IndexName: string }[];
  }

  export interface Store {
    db: {
      open(): Promise<void>;
      get(key: string): Promise<unknown>;
      put(key: string, value: object): Promise<void>;
      del(key: string): Promise<void>;
      batch(writes: Write[], done: (error?: Error) => void): void;
      values(range: unknown): { close(): Promise<void> };
    };
  }

  const internals: {
    create(options: unknown): Store;
    createKey(item: Item, table: Table): string;
    getIndexActions(
      indexes: unknown[],
      before: Item | undefined,
      after: Item | null,
      table: Table,
    ): { puts: { index: string; key: string; item: Item }[]; deletes: { index: string; key: string }[] };
    updateIndexes(
      store: Store,
      table: Table,
      before: Item | undefined,
      after: Item | null,
      done: (error?: Error) => void,
    ): void;
  };
  export default internals;
}
