import { deriveId } from '../agents/derive-id.ts';
import { codeOf } from '../app/access.ts';
import type { Attempt } from './attempt.ts';

interface Creation<Thing> {
  /** What the user calls it, and the word that leads its id if no letter of that can. */
  name: string;
  stem: string;
  /** All that exist now, and any other ids that it may not have. */
  list(): Promise<Thing[]>;
  reserved?: string[];
  /** Creates it, and fails with `precondition_failed` if the id is taken. */
  create(id: string): Promise<Thing>;
  /** Whether what has the chosen id is what an unanswered try made. */
  isOurs(found: Thing): boolean;
  /** Finishes that one, with whatever was edited since. */
  finish(found: Thing): Promise<Thing>;
}

/** Makes one thing under an id that is derived from its name, however often it is tried. */
export async function createOnce<Thing extends { id: string }>(
  { once, repeated }: Attempt,
  { name, stem, list, reserved = [], create, isOurs, finish }: Creation<Thing>,
): Promise<Thing> {
  for (let round = 0; ; round++) {
    const all = await list();
    const id = once(`${stem} ${round} ${name}`, () => deriveId(name, stem, [...reserved, ...all.map(({ id }) => id)]));
    const found = all.find((thing) => thing.id === id);
    if (found && repeated && isOurs(found)) return finish(found);
    try {
      return await create(id);
    } catch (error) {
      // Someone else has taken the id meanwhile.
      if (codeOf(error) !== 'precondition_failed' || round === 3) throw error;
    }
  }
}
