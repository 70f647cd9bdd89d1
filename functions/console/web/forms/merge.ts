import { codeOf } from '../app/access.ts';
import type { Attempt } from './attempt.ts';
import type { Draft } from './drafts.ts';
import { Conflict } from './errors.ts';
import { same } from './same.ts';
import { listIn } from './typed.ts';

/** The service may give back what was typed in another spelling: trimmed, or as JSON that is laid out anew. */
function meaning(typed: unknown): unknown {
  if (typeof typed !== 'string') return typed;
  try {
    return JSON.parse(typed);
  } catch {
    return listIn(typed);
  }
}

/** Whether someone else has given one of the edited fields a third value: neither the old one nor the user's. */
export function clashes<Values extends object>(
  { changed, from }: Pick<Draft<Values>, 'changed' | 'from'>,
  now: Values,
): boolean {
  const fields = Object.keys(changed) as (keyof Values)[];
  return fields.some((field) => !same(now[field], from[field]) && !same(meaning(now[field]), meaning(changed[field])));
}

interface Edit<Thing> {
  read(): Promise<Thing>;
  /** Whether writing over `now` would undo someone else's change. */
  conflicts(now: Thing): boolean | Promise<boolean>;
  /** Applies the edit to `now`, on condition that it still has its `etag`. */
  write(now: Thing): Promise<Thing>;
}

/** Applies an edit to the latest version, so that edits of different fields all stay, and a repeat changes nothing. */
export async function merge<Thing extends { etag: string }>(
  { replaces }: Attempt,
  { read, conflicts, write }: Edit<Thing>,
): Promise<Thing> {
  for (let round = 0; ; round++) {
    const now = await read();
    if (now.etag !== replaces && (await conflicts(now))) throw new Conflict(now.etag);
    try {
      return await write(now);
    } catch (error) {
      if (codeOf(error) !== 'precondition_failed' || round === 3) throw error;
    }
  }
}
