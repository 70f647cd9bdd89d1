import { setTimeout as sleep } from 'node:timers/promises';
import { isFinal } from '../contract/runs.ts';
import type { Waiting } from '../contract/waiting-note.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { pendingCalls } from '../views/pending.ts';
import { blockingCall, watchBlockingCall } from './blocked.ts';
import { noSuchThread } from './find.ts';

const FIRST_REST_MS = 20;
const REST_GROWTH = 1.4;

/**
 * Polling delays an answer by at most half a second, or by 5% of the time waited if that is more. The rest leaves a
 * tenth of that for the read.
 */
export function longestRestMs(waitedMs: number): number {
  return 0.9 * Math.max(500, waitedMs * 0.05);
}

async function poll(
  store: ThreadStore,
  read: StoredRun,
  seconds: number,
  isEnough?: (run: StoredRun) => Promise<boolean>,
): Promise<StoredRun> {
  let run = read;
  const began = performance.now();
  let last = seconds <= 0;
  for (let pause = FIRST_REST_MS; !last && !isFinal(run.status); pause *= REST_GROWTH) {
    if (await isEnough?.(run)) break;
    const waitedMs = performance.now() - began;
    const left = Math.max(0, seconds * 1000 - waitedMs);
    const rest = Math.min(pause, longestRestMs(waitedMs));
    last = left <= rest;
    await sleep(Math.min(rest, left));
    // Polls use cheap, eventually consistent reads. The last poll is consistent, so that it shows no stale status, and
    // so is a second read when a cheap one misses a new item.
    const fresh = (!last && (await store.runs.get(run.id, { consistent: false }))) || (await store.runs.get(run.id));
    if (!fresh) throw noSuchThread(store.ref.id);
    run = fresh;
  }
  return run;
}

/** The run as it is when it ends or the time is up, or with `until: 'pending'` when a call in its tree waits. */
export function waitForEnd(
  store: ThreadStore,
  read: StoredRun,
  seconds: number,
  { until }: { until?: 'end' | 'pending' } = {},
): Promise<StoredRun> {
  const hasPending = async (run: StoredRun): Promise<boolean> => (await pendingCalls(store, run)).length > 0;
  return poll(store, read, seconds, until === 'pending' ? hasPending : undefined);
}

/** The end of a wait. `waiting` is what was seen to hold the run up, which may have been answered since. */
export interface Waited {
  run: StoredRun;
  waiting?: Waiting;
}

/** Waits until the run ends, the time is up, or the run cannot end before someone answers a call. */
export async function waitUntilBlocked(store: ThreadStore, read: StoredRun, seconds: number): Promise<Waited> {
  const watch = watchBlockingCall(store);
  let waiting: Waiting | undefined;
  async function isBlocked(run: StoredRun, search = watch): Promise<boolean> {
    const [pending, blockedBy] = await Promise.all([pendingCalls(store, run), search(run)]);
    if (pending.length > 0 || blockedBy) waiting = { pending, blockedBy };
    return Boolean(waiting);
  }
  const run = await poll(store, read, seconds, isBlocked);
  if (!waiting) await isBlocked(run, (last) => blockingCall(store, last));
  return { run, waiting };
}
