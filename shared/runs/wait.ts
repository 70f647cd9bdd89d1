import { setTimeout as sleep } from 'node:timers/promises';
import { isFinal } from '../contract/runs.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { pendingCalls } from '../views/pending.ts';
import { noSuchThread } from './find.ts';

const FIRST_POLL_MS = 20;
const SLOWEST_POLL_MS = 400;
/** A read this slow means a crowded table, where polls would hold up the very work that they wait for. */
const CROWDED_READ_MS = 50;
const CROWDED_REST_FACTOR = 10;
const LONGEST_REST_MS = 5_000;

/** The run as it is when it ends or the time is up, or with `until: 'pending'` when a call in its tree waits. */
export async function waitForEnd(
  store: ThreadStore,
  read: StoredRun,
  seconds: number,
  { until }: { until?: 'end' | 'pending' } = {},
): Promise<StoredRun> {
  let run = read;
  const endsAt = performance.now() + seconds * 1000;
  let last = seconds <= 0;
  let readMs = 0;
  for (let pause = FIRST_POLL_MS; !last && !isFinal(run.status); pause = Math.min(pause * 1.4, SLOWEST_POLL_MS)) {
    if (until === 'pending' && (await pendingCalls(store, run)).length > 0) break;
    const left = Math.max(0, endsAt - performance.now());
    const rest = readMs > CROWDED_READ_MS ? Math.min(readMs * CROWDED_REST_FACTOR, LONGEST_REST_MS) : pause;
    last = left <= rest;
    await sleep(Math.min(rest, left));
    const asked = performance.now();
    // The last poll must not show the run going backwards, and a cheap read may miss an item that is new.
    const fresh = (!last && (await store.runs.get(run.id, { consistent: false }))) || (await store.runs.get(run.id));
    if (!fresh) throw noSuchThread(store.ref.id);
    run = fresh;
    readMs = performance.now() - asked;
  }
  return run;
}
