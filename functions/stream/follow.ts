import { setTimeout as sleep } from 'node:timers/promises';
import { isFinal } from '../../shared/contract/runs.ts';
import type { Delta } from '../../shared/contract/streamed.ts';
import type { Waiting } from '../../shared/contract/waiting-note.ts';
import { watchBlockingCall } from '../../shared/runs/blocked.ts';
import { callsOf, type Entry, textOf } from '../../shared/session/entries.ts';
import type { StoredRun } from '../../shared/store/runs.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { pendingCalls } from '../../shared/views/pending.ts';
import { isShowable } from '../../shared/views/showable.ts';
import { Deltas } from './deltas.ts';

/** Just after something happened; later, while a model may write; and later, while the run waits for others. */
const POLL_MS = { busy: 80, quiet: 160, waiting: 400 };
/** The run item and the thread are read this often; the log says most things sooner. */
const CHECK_MS = 2_000;

export type Happening =
  | { type: 'entry'; entry: Entry }
  | ({ type: 'delta' } & Delta)
  /** The calls that wait in the run's tree, or the one that it waits behind, whenever they change. */
  | ({ type: 'pending' } & Waiting)
  /** After each poll, so that a consumer can keep its connection alive, or stop. */
  | { type: 'tick' }
  /** The run is final, or the time is up. */
  | { type: 'last'; run: StoredRun };

export interface Following {
  /** A Lambda is not told that its client has gone, so nothing is followed for longer than this. */
  seconds: number;
  /** The last stored entry that the consumer has had. */
  after?: number;
  /** Has the worker write drafts, which costs writes. */
  deltas?: boolean;
}

/**
 * What a run does, by polling its log. It ends after `last`, or without it
 * if the thread is deleted. Steps that are stored already when it starts come without deltas.
 */
export async function* follow(
  workspace: WorkspaceStore,
  store: ThreadStore,
  read: StoredRun,
  { seconds, after = 0, deltas: wanted = false }: Following,
): AsyncGenerator<Happening> {
  const log = store.log(read.session);
  const began = performance.now();
  const deltas = wanted ? new Deltas(log) : undefined;
  const unmarked = wanted && !isFinal(read.status) && !read.watched;
  let run: StoredRun | undefined = (unmarked && (await store.runs.markWatched(read.id))) || read;
  let seq = after;
  let checkedAt = began;
  let busyAt = began;
  /** False during the first poll, which finds what was stored before. */
  let live = false;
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
        const delta =
          found.draft.run === run.id && found.draft.seq > seq ? await deltas?.ofDraft(found.draft) : undefined;
        if (!delta) continue;
        yield { type: 'delta', ...delta };
        busyAt = performance.now();
        continue;
      }
      const { entry } = found;
      if (entry.run === run.id && !(await isShowable(store, entry))) break;
      seq = entry.seq;
      if (entry.run !== run.id) continue;
      const delta = live && 'step' in entry && entry.step ? deltas?.ofStep(textOf(entry.step.parts)) : undefined;
      if (delta) yield { type: 'delta', ...delta };
      yield { type: 'entry', entry };
      busyAt = performance.now();
      if (entry.type === 'step') mayPause = callsOf(entry.step.parts).some((call) => call.child || call.waits);
      ended = entry.type === 'ended';
      if (ended) break;
    }
    if (isFinal(run.status) || performance.now() - began >= seconds * 1000) return yield { type: 'last', run };

    const blockedBy = await blockingCall(run);
    const version = run.pause?.version ?? blockedBy?.callId;
    if (version !== pauseVersion) {
      pauseVersion = version;
      yield { type: 'pending', pending: await pendingCalls(store, run), blockedBy };
    }

    live = true;
    yield { type: 'tick' };
    // The status in hand may be CHECK_MS old, so it is trusted only after that long a silence.
    const silent = performance.now() - busyAt >= CHECK_MS;
    const slowMs = run.status === 'waiting' ? POLL_MS.waiting : POLL_MS.quiet;
    await sleep(silent ? slowMs : POLL_MS.busy);
    const due = performance.now() - checkedAt >= CHECK_MS;
    if (due) {
      checkedAt = performance.now();
      if (!(await workspace.threads.living(store.ref))) return;
    }
    if (due || ended || mayPause || run.status === 'waiting' || run.afterSeq === undefined)
      run = await store.runs.get(run.id);
  }
}
