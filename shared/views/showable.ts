import { callsOf, type Entry } from '../session/entries.ts';
import type { ThreadStore } from '../store/thread-store.ts';

/**
 * A step or an approval is stored a moment before the children that it names. It is held back until they exist, so that a reader can
 * open any `childRun` at once. They are stored in call order, so the last one speaks for all.
 */
export async function isShowable(store: ThreadStore, entry: Entry): Promise<boolean> {
  const calls = entry.type === 'step' ? callsOf(entry.step.parts).filter((call) => !call.waits) : [];
  const child = entry.type === 'answered' ? entry.child : calls.findLast((call) => call.child)?.child;
  return !child || Boolean(await store.runs.get(child.run));
}
