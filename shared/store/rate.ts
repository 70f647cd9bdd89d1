import type { Backend } from './backend.ts';
import { type Condition, holds } from './expressions.ts';
import { expiring, partitions } from './partitions.ts';
import type { Key } from './table.ts';

export const MINUTE_MS = 60_000;

interface RateItem extends Key {
  minute: number;
  requests: number;
}

function isBefore(minute: number): Condition {
  return { expression: 'attribute_not_exists(#pk) OR #minute < :minute', values: { ':minute': minute } };
}

/** Whose requests: those of the workspace's own keys, of all its owner keys, or of one owner's. */
export type Senders = 'requests' | 'owners' | `owner#${string}`;

/** Requests in the current minute, from all processes. Each count is one item, which each new minute replaces. */
export class RateCounter {
  readonly #backend: Backend;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#partition = partitions.rate(workspace);
  }

  /** The minute's total with these added; 0 if another process has begun a later minute. */
  async add(minute: number, requests: number, senders: Senders): Promise<number> {
    const { table } = this.#backend;
    const key = { pk: this.#partition, sk: senders };
    // Owners come and go, so the janitor deletes an owner's count once it is out of use.
    const life = senders.startsWith('owner#') && { ...expiring(senders, (minute + 2) * MINUTE_MS), v: 2 as const };
    const join = async (): Promise<number | undefined> =>
      (await table.update<RateItem>(key, { add: { requests } }, holds({ minute })))?.requests;
    const begin = async (): Promise<number | undefined> =>
      (await table.put({ ...key, ...life, minute, requests }, isBefore(minute))) ? requests : undefined;
    return (await join()) ?? (await begin()) ?? (await join()) ?? 0;
  }
}
