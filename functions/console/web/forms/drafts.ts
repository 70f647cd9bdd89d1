import { useSyncExternalStore } from 'react';
import { useAccess } from '../app/access.ts';
import { randomId } from '../app/random-id.ts';
import { type DraftAgent, without } from './draft-store.ts';
import { same } from './same.ts';

export interface Draft<Values> {
  /** The form's present values: what was typed, over what is saved. */
  values: Values;
  /** The fields that were edited, and what each held before. */
  changed: Partial<Values>;
  from: Partial<Values>;
  dirty: boolean;
  /** New at each edit, so it can be an idempotency key. */
  id: string;
  /** The unstored fields that a reload or a sign-out has emptied. */
  lost: string[];
  change(some: Partial<Values>): void;
  discard(): void;
  /** Discards it, unless it has been edited since this render. */
  settle(): void;
}

interface Options<Values> {
  /** The agent that it is about. */
  of?: DraftAgent;
  /** Credentials and files, which are never written to the browser's storage. */
  unstored?: (keyof Values & string)[];
}

/** A form's values, which outlive its dialog, its page, a reload and a sign-out. `saved` is what it shows untouched. */
export function useDraft<Values extends object>(
  form: string,
  saved: Values,
  { of, unstored = [] }: Options<Values> = {},
): Draft<Values> {
  const { drafts } = useAccess();
  const name = of ? `${form} of ${of.id} ${of.createdAt}` : form;
  const draft = useSyncExternalStore(drafts.all.subscribe, () => drafts.get(name));

  function change(some: Partial<Values>): void {
    const before = drafts.get(name);
    const edited = Object.keys(some) as (keyof Values & string)[];
    const undone = edited.filter((field) => same(some[field], saved[field]));
    const changed = without({ ...before?.changed, ...some }, undone);
    const from = without(
      { ...Object.fromEntries(edited.map((field) => [field, saved[field]])), ...before?.from },
      undone,
    );
    const lost = before?.lost.filter((field) => !(field in some)) ?? [];
    const agent = of && { id: of.id, createdAt: of.createdAt, name: of.name };
    if (Object.keys(changed).length === 0) drafts.delete(name);
    else drafts.set(name, { id: randomId(), changed, from, unstored, lost, of: agent });
  }

  return {
    values: { ...saved, ...draft?.changed },
    changed: (draft?.changed ?? {}) as Partial<Values>,
    from: (draft?.from ?? {}) as Partial<Values>,
    dirty: draft !== undefined,
    id: draft?.id ?? '',
    lost: draft?.lost ?? [],
    change,
    discard: () => drafts.delete(name),
    settle() {
      const now = drafts.get(name);
      if (now === draft) return drafts.delete(name);
      // What was sent is what the later edits now start from.
      const sent = Object.entries(draft?.changed ?? {}).filter(([field]) => now && field in now.from);
      if (now) drafts.set(name, { ...now, from: { ...now.from, ...Object.fromEntries(sent) } });
    },
  };
}
