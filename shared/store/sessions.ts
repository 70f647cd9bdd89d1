import type { Mode } from '../contract/runs.ts';
import type { Backend } from './backend.ts';
import { IS_NEW } from './expressions.ts';
import { type ListFrom, type Listing, list } from './listing.ts';
import { partitions } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const SESSION_PREFIX = 'session#';

/** The parts of a session's key in readable form. It never changes: all that does is in the log. */
export interface StoredSession {
  id: string;
  thread: string;
  mode: Mode;
  parent?: string;
  attachment?: string;
  agent: string;
  parentSession?: string;
  createdAt: number;
}

type SessionItem = Key & StoredSession & { lsk: string };

function read({ id, thread, mode, parent, attachment, agent, parentSession, createdAt }: SessionItem): StoredSession {
  return { id, thread, mode, parent, attachment, agent, parentSession, createdAt };
}

export class Sessions {
  readonly #backend: Backend;
  readonly #thread: ThreadRef;

  constructor(backend: Backend, thread: ThreadRef) {
    this.#backend = backend;
    this.#thread = thread;
  }

  async get(id: string): Promise<StoredSession | undefined> {
    const item = await this.#backend.table.get<SessionItem>(this.#key(id));
    return item && read(item);
  }

  list(from?: ListFrom): Listing<StoredSession> {
    return list(this.#backend.table, { listed: partitions.sessionList(this.#thread) }, read, from);
  }

  /** From the table itself, so that none is missed; in no useful order. */
  everything(from?: ListFrom): Listing<StoredSession> {
    return list(
      this.#backend.table,
      { partition: partitions.thread(this.#thread), prefix: SESSION_PREFIX },
      read,
      from,
    );
  }

  /** Must come before the log's first entry: the janitor finds logs through these items. */
  async ensure(session: Omit<StoredSession, 'thread' | 'createdAt'>): Promise<void> {
    const { table, now, nextPosition } = this.#backend;
    const listed = { lpk: partitions.sessionList(this.#thread), lsk: nextPosition(session.id) };
    await table.put(
      { ...this.#key(session.id), ...session, thread: this.#thread.id, createdAt: now(), ...listed },
      IS_NEW,
    );
  }

  async remove(id: string): Promise<void> {
    await this.#backend.table.delete(this.#key(id));
  }

  #key(id: string): Key {
    return { pk: partitions.thread(this.#thread), sk: SESSION_PREFIX + id };
  }
}
