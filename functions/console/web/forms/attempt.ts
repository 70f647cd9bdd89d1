import { isAnswerLost, Unconfirmed } from './errors.ts';

export interface Attempt {
  /** An earlier try got no answer, and may have worked. */
  repeated: boolean;
  /** The same JSON value for every try until one succeeds, reloads included. It must be no credential. */
  once<Kept>(name: string, make: () => Kept): Kept;
  /** The `etag` of a conflict that the user has been shown, and has chosen to replace. */
  replaces?: string;
}

/**
 * Sends, and after a lost answer sends once more. A note under `name` stands in the tab's storage from before the
 * first try until the outcome is known, so every later try knows that it is a repeat.
 */
export async function attempt<Result>(
  name: string,
  send: (attempt: Omit<Attempt, 'replaces'>) => Promise<Result>,
): Promise<Result> {
  const item = `subthread.attempt ${name}`;
  const earlier = sessionStorage.getItem(item);
  const kept = new Map<string, unknown>(JSON.parse(earlier ?? '[]'));
  const note = (): void => sessionStorage.setItem(item, JSON.stringify([...kept]));
  function once<Kept>(key: string, make: () => Kept): Kept {
    if (!kept.has(key)) kept.set(key, make());
    note();
    return kept.get(key) as Kept;
  }

  let repeated = earlier !== null;
  note();
  for (let tries = 1; ; tries++) {
    try {
      const result = await send({ repeated, once });
      sessionStorage.removeItem(item);
      return result;
    } catch (error) {
      if (!isAnswerLost(error)) {
        if (!repeated) sessionStorage.removeItem(item);
        throw error;
      }
      if (tries === 2) throw new Unconfirmed('unconfirmed', { cause: error });
      repeated = true;
    }
  }
}
