/**
 * A session works one run at a time, so a paused run holds up every later run of its session, and the parents of those.
 * Their own `pending` is empty. This finds the call that they wait behind.
 */
import type { PendingCall } from '../contract/pending.ts';
import { isFinal } from '../contract/runs.ts';
import { openCalls } from '../session/next.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { pendingCalls } from '../views/pending.ts';
import { topOf } from './ancestors.ts';

/** A search reads each open child, so searches begin late and grow rare. Most runs end before the first. */
const SEARCH_MS = { first: 1_000, slowest: 10_000 };

/** A queued run waits for the open run of its session, and a waiting run for its open children. */
async function awaitedBy(store: ThreadStore, run: StoredRun): Promise<string[]> {
  if (run.status !== 'queued' && run.status !== 'waiting') return [];
  const { open } = await store.log(run.session).load();
  if (!open) return [];
  return open.run === run.id ? openCalls(open).flatMap(({ child }) => child?.run ?? []) : [open.run];
}

/** The first waiting call of another tree that this run cannot end before. Undefined for a run that is paused itself. */
export async function blockingCall(store: ThreadStore, run: StoredRun): Promise<PendingCall | undefined> {
  if (run.pause || run.stop || isFinal(run.status)) return undefined;
  const ids = new Set(await awaitedBy(store, run));
  // The loop also visits the ids that it adds.
  for (const id of ids) {
    const other = await store.runs.get(id);
    if (!other) continue;
    const [call] = await pendingCalls(store, other);
    // A pause in the run's own tree is on its way up, and is about to show as `pending`.
    if (call && (await topOf(store, other)).id !== (await topOf(store, run)).id) return call;
    for (const next of await awaitedBy(store, other)) ids.add(next);
  }
  return undefined;
}

/** `blockingCall` for a loop that polls: between two searches, it gives what the last one found. */
export function watchBlockingCall(store: ThreadStore): (run: StoredRun) => Promise<PendingCall | undefined> {
  let found: PendingCall | undefined;
  let restMs = SEARCH_MS.first;
  let searchAt = performance.now() + restMs;
  return async (run) => {
    if (run.pause || performance.now() < searchAt) return run.pause ? undefined : found;
    found = await blockingCall(store, run);
    restMs = found ? SEARCH_MS.first : Math.min(restMs * 2, SEARCH_MS.slowest);
    searchAt = performance.now() + restMs;
    return found;
  };
}
