import type { Backend } from './backend.ts';
import { holds } from './expressions.ts';
import { partitions } from './partitions.ts';
import type { Key } from './table.ts';

function key(number: number): Key {
  return { pk: partitions.turns, sk: String(number) };
}

/** Numbered turns to wind down, each held by one worker invocation at a time. No run's safety depends on them. */
export class Turns {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** Takes or extends a turn. False if another holds it. */
  hold(number: number, holder: string, seconds: number): Promise<boolean> {
    const now = this.#backend.now();
    return this.#backend.table.put(
      { ...key(number), holder, endsAt: now + seconds * 1000 },
      {
        expression: 'attribute_not_exists(#pk) OR #holder = :holder OR #endsAt < :now',
        values: { ':holder': holder, ':now': now },
      },
    );
  }

  async release(number: number, holder: string): Promise<void> {
    await this.#backend.table.delete(key(number), holds({ holder }));
  }
}
