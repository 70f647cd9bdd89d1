import type { Order } from '../contract/common.ts';
import type { Backend } from './backend.ts';
import { holds, IS_NEW } from './expressions.ts';
import { collect } from './listing.ts';
import { partitions } from './partitions.ts';
import { type Key, LAST, sortable } from './table.ts';

const NAMED = 'owner#';
const ERASED = 'erased#';

interface AccountItem extends Key {
  account: string;
  /** The `since` of the link to the thread whose run opened the account. An erasure that takes that thread takes this too. */
  since: number;
}

/**
 * An owner's usage is counted under a random id, their account, which each of their runs carries. Only one item links
 * it to their name. Erasing that item therefore leaves all their totals without an owner, and those of runs still open.
 */
export class Accounts {
  readonly #backend: Backend;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#partition = partitions.accounts(workspace);
  }

  async get(owner: string): Promise<string | undefined> {
    return (await this.#backend.table.get<AccountItem>(this.#key(NAMED + owner)))?.account;
  }

  /** `linkOf` is asked only for a new account. A thread that has lost its link is being erased. */
  async ensure(owner: string, linkOf: () => Promise<{ since: number } | undefined>): Promise<string> {
    const found = await this.get(owner);
    if (found) return found;
    const since = (await linkOf())?.since ?? 0;
    const item = { ...this.#key(NAMED + owner), account: this.#backend.randomId(), since };
    return (await this.#backend.table.put(item, IS_NEW)) ? item.account : this.ensure(owner, linkOf);
  }

  /** It is safe to repeat, and spares the account of an owner who has come back with a thread made after `goneAt`. */
  async forget(owner: string, goneAt: number): Promise<void> {
    const { table, now } = this.#backend;
    const item = await table.get<AccountItem>(this.#key(NAMED + owner));
    if (!item || item.since > goneAt) return;
    const { account } = item;
    await table.put({ ...this.#key(`${ERASED}${sortable(now())}#${account}`), account });
    await table.delete(this.#key(NAMED + owner), holds({ account }));
  }

  /** In the order of the owners' names, from `start` on. */
  async *named(start = '', order?: Order): AsyncGenerator<{ owner: string; account: string }> {
    const [from, to] = order === 'desc' ? ['', start || LAST] : [start, LAST];
    const range = { partition: this.#partition, from: NAMED + from, to: NAMED + to, order, pageSize: 100 };
    for await (const { sk, account } of this.#backend.table.query<AccountItem>(range))
      yield { owner: sk.slice(NAMED.length), account };
  }

  /** A repeated `forget` may have noted an account twice, so this is a set. */
  async erasedSince(time: number): Promise<Set<string>> {
    const range = { partition: this.#partition, from: ERASED + sortable(time), to: ERASED + LAST };
    return new Set(await collect(this.#backend.table.query<AccountItem>(range), ({ account }) => account));
  }

  #key(sk: string): Key {
    return { pk: this.#partition, sk };
  }
}
