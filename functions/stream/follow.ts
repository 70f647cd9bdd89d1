import { setTimeout as sleep } from 'node:timers/promises';
import { isFinal } from '../../shared/contract/runs.ts';
import type { Waiting } from '../../shared/contract/waiting-note.ts';
import { watchBlockingCall } from '../../shared/runs/blocked.ts';
import { longestRestMs } from '../../shared/runs/wait.ts';
import { callsOf, type Entry } from '../../shared/session/entries.ts';
import type { StoredRun } from '../../shared/store/runs.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { pendingCalls } from '../../shared/views/pending.ts';
import { isShowable } from '../../shared/views/showable.ts';
import { type DeltaEvent, Deltas } from './deltas.ts';

/** The rest between two polls is a share of the time since anything happened, within these bounds. */
export const REST = { leastMs: 80, share: 0.25, mostMs: longestRestMs(0) };
/** The run item and the thread are read this often; the log says most things sooner. */
const CHECK_MS = 2_000;

export type Happening =
  | { type: 'entry'; entry: Entry }
  | DeltaEvent
  /** The calls that wait in the run's tree, or the one that it waits behind, whenever they change. */
  | ({ type: 'pending' } & Waiting)
  /** After each poll, so that a consumer can keep its connection alive, or stop. The next is due in `restMs`. */
  | { type: 'tick'; run: StoredRun; restMs: number }
  /** The run is final, or the time is up. */
  | { type: 'last'; run: StoredRun };

export interface Polling {
  /** The last stored entry that the consumer has had. */
  after?: number;
  /** Has the worker write drafts, which costs writes. */
  deltas?: boolean;
  /** The run began while the consumer was watching, so even the steps that the first poll finds come with deltas. */
  isNew?: boolean;
  /** False leaves out `pending`, which a run above this one reports too. */
  pending?: boolean;
}

/** What a run does, by polling its log. The consumer rests after each `tick`. It ends early if the run is erased. */
export async function* poll(store: ThreadStore, read: StoredRun, polling: Polling): AsyncGenerator<Happening> {
  const log = store.log(read.session);
  const deltas = polling.deltas ? new Deltas(log) : undefined;
  const unmarked = deltas && !isFinal(read.status) && !read.watched;
  let run: StoredRun | undefined = (unmarked && (await store.runs.markWatched(read.id))) || read;
  let seq = polling.after ?? 0;
  let checkedAt = performance.now();
  let busyAt = checkedAt;
  /** False during the first poll, which finds what was stored before. */
  let live = Boolean(polling.isNew);
  let ended = false as boolean;
  /** The last step may lead to a pause, which shows only on the run's item. */
  let mayPause = false;
  let pauseVersion: string | undefined;
  const blockingCall = watchBlockingCall(store);

  while (run) {
    seq = Math.max(seq, run.afterSeq ?? 0);
    // Final first, then the log: once the item is final, all the run's entries are there.
    const unread = run.afterSeq !== undefined && !ended && seq < (run.endSeq ?? Number.POSITIVE_INFINITY);
    for await (const found of unread ? log.follow(seq) : []) {
      if ('draft' in found) {
        const isCurrent = deltas && found.draft.run === run.id && found.draft.seq > seq;
        const written = isCurrent ? await deltas.ofDraft(found.draft) : [];
        yield* written;
        if (written.length > 0) busyAt = performance.now();
        continue;
      }
      const { entry } = found;
      if (entry.run === run.id && !(await isShowable(store, entry))) break;
      seq = entry.seq;
      if (entry.run !== run.id) continue;
      if (deltas && live && 'step' in entry && entry.step) yield* deltas.ofStep(entry.step.parts);
      yield { type: 'entry', entry };
      busyAt = performance.now();
      if (entry.type === 'step') mayPause = callsOf(entry.step.parts).some((call) => call.child || call.waits);
      ended = entry.type === 'ended';
      if (ended) break;
    }
    // The item is made final straight after the log's last entry, so it is worth reading without a rest.
    if (ended && !isFinal(run.status)) run = await store.runs.get(run.id);
    if (!run) return;
    if (isFinal(run.status)) return yield { type: 'last', run };

    if (polling.pending !== false) {
      const blockedBy = await blockingCall(run);
      const version = run.pause?.version ?? blockedBy?.callId;
      if (version !== pauseVersion) {
        pauseVersion = version;
        yield { type: 'pending', pending: await pendingCalls(store, run), blockedBy };
      }
    }

    live = true;
    const restMs = Math.min(REST.mostMs, Math.max(REST.leastMs, (performance.now() - busyAt) * REST.share));
    yield { type: 'tick', run, restMs };
    const mayHaveChanged =
      run.afterSeq === undefined || (polling.pending !== false && (mayPause || run.status === 'waiting'));
    if (!ended && (mayHaveChanged || performance.now() - checkedAt >= CHECK_MS)) {
      checkedAt = performance.now();
      run = await store.runs.get(run.id);
    }
  }
}

/**
 * Makes a function that rests between two polls, and then says whether the thread is still there. A stream that has
 * sent nothing since `busyAt` rests for longer than any one run asks, once that is long ago.
 */
export function resting(
  workspace: WorkspaceStore,
  store: ThreadStore,
): (ms: number, busyAt: number) => Promise<boolean> {
  let checkedAt = performance.now();
  return async (ms, busyAt) => {
    const longestMs = Math.min(CHECK_MS, longestRestMs(performance.now() - busyAt));
    await sleep(longestMs > REST.mostMs ? longestMs : ms);
    if (performance.now() - checkedAt < CHECK_MS) return true;
    checkedAt = performance.now();
    return Boolean(await workspace.threads.living(store.ref));
  };
}

/**
 * Polls one run. It ends after `last`, or without it if the thread is deleted. A Lambda is not told that its client has
 * gone, so nothing is followed for longer than `seconds`.
 */
export async function* follow(
  workspace: WorkspaceStore,
  store: ThreadStore,
  read: StoredRun,
  { seconds, ...polling }: Polling & { seconds: number },
): AsyncGenerator<Happening> {
  const endsAt = performance.now() + seconds * 1000;
  const rest = resting(workspace, store);
  let busyAt = performance.now();
  for await (const happening of poll(store, read, polling)) {
    if (happening.type === 'tick' && performance.now() >= endsAt) {
      return yield { type: 'last', run: happening.run };
    }
    yield happening;
    if (happening.type !== 'tick') busyAt = performance.now();
    else if (!(await rest(happening.restMs, busyAt))) return;
  }
}
