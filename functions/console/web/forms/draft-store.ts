import type { Agent } from '../../../../shared/client/index.ts';
import { createValue, type Value } from '../app/value.ts';

type Fields = Record<string, unknown>;

/** An agent that is deleted and made again has the same id, but not the same `createdAt`. */
export type DraftAgent = Pick<Agent, 'id' | 'createdAt' | 'name'>;

export interface StoredDraft {
  id: string;
  /** The fields that were edited. */
  changed: Fields;
  /** What each of them held before its first edit. */
  from: Fields;
  /** The fields that are kept in memory only. */
  unstored: string[];
  /** Those of them that were edited before a reload or a sign-out, and not since. */
  lost: string[];
  of?: DraftAgent;
}

export function without(fields: Fields, names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

/** What was typed and is not yet saved or sent, by where it was typed. It lasts as long as the browser's tab. */
export class DraftStore {
  readonly all: Value<ReadonlyMap<string, StoredDraft>>;
  readonly #prefix: string;

  /** `place` tells one deployment and workspace from another. */
  constructor(place: string) {
    this.#prefix = `subthread.draft ${place} `;
    const items = Object.entries(sessionStorage).filter(([item]) => item.startsWith(this.#prefix));
    this.all = createValue(new Map(items.map(([item, json]) => [item.slice(this.#prefix.length), JSON.parse(json)])));
  }

  get(name: string): StoredDraft | undefined {
    return this.all.get().get(name);
  }

  set(name: string, draft: StoredDraft): void {
    this.all.set(new Map(this.all.get()).set(name, draft));
    const lost = [...draft.lost, ...draft.unstored.filter((field) => field in draft.changed)];
    const stored = { ...draft, changed: without(draft.changed, lost), from: without(draft.from, lost), lost };
    sessionStorage.removeItem(this.#prefix + name);
    if (Object.keys(stored.changed).length === 0) return;
    try {
      // Without its files it is another message, which needs another id.
      const id = lost.length > draft.lost.length ? `${draft.id}-` : draft.id;
      sessionStorage.setItem(this.#prefix + name, JSON.stringify({ ...stored, id }));
    } catch {
      // The storage is full. The draft stays in memory, and the browser asks before the page is left.
    }
  }

  delete(name: string): void {
    sessionStorage.removeItem(this.#prefix + name);
    this.all.set(new Map([...this.all.get()].filter(([other]) => other !== name)));
  }
}
