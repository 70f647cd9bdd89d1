import type { Backend } from './backend.ts';
import { type Condition, EXISTS, IS_NEW } from './expressions.ts';
import { partitions } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const TREE_LIMIT_PREFIX = 'budget#';

/** The limits on the whole tree under `run`. */
export interface TreeLimit {
  run: string;
  maxDelegations: number;
  maxTotalTokens: number;
}

interface TreeLimitItem extends Key {
  /** The owner, and each run admitted under it. */
  runs: Set<string>;
  /** What each of them has used so far. */
  tokens: Record<string, number>;
}

/** Enough of a run's id to tell it from the thousand others that a tree may hold; each write is billed for all of them. */
function tag(run: string): string {
  return run.slice(-8);
}

function hasRoomFor(run: string, { maxDelegations }: TreeLimit): Condition {
  return {
    expression: 'contains(#runs, :run) OR size(#runs) <= :most',
    values: { ':run': tag(run), ':most': maxDelegations },
  };
}

/** What a tree has spent, across workers. It holds each run's own total and no counter, so a repeated write adds nothing. */
export class TreeLimits {
  readonly #backend: Backend;
  readonly #partition: string;

  constructor(backend: Backend, thread: ThreadRef) {
    this.#backend = backend;
    this.#partition = partitions.thread(thread);
  }

  async open(limit: TreeLimit): Promise<void> {
    await this.#backend.table.put({ ...this.#key(limit), runs: new Set([tag(limit.run)]), tokens: {} }, IS_NEW);
  }

  /** False if the tree has had all its delegations. */
  async admit(limit: TreeLimit, run: string): Promise<boolean> {
    const add = { runs: new Set([tag(run)]) };
    return Boolean(await this.#backend.table.update(this.#key(limit), { add }, hasRoomFor(run, limit)));
  }

  async record(limit: TreeLimit, run: string, tokens: number): Promise<void> {
    await this.#backend.table.update(this.#key(limit), { set: { [`tokens.${tag(run)}`]: tokens } }, EXISTS);
  }

  /** The tokens that all the runs of the tree but `run` have used. */
  async usedByOthers(limit: TreeLimit, run: string): Promise<number> {
    const item = await this.#backend.table.get<TreeLimitItem>(this.#key(limit));
    return Object.entries(item?.tokens ?? {}).reduce(
      (total, [who, used]) => (who === tag(run) ? total : total + used),
      0,
    );
  }

  #key({ run }: TreeLimit): Key {
    return { pk: this.#partition, sk: TREE_LIMIT_PREFIX + run };
  }
}
