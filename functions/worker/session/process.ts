import { isFinal } from '../../../shared/contract/runs.ts';
import { isStoppedFromAbove } from '../../../shared/runs/ancestors.ts';
import { cancel } from '../../../shared/runs/cancel.ts';
import { finalize, followUp } from '../../../shared/runs/finalize.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { WorkerDeps } from '../deps.ts';
import { runLoop } from '../run/loop.ts';
import { ensureSession } from '../run/start.ts';
import type { RunReading } from '../run/stop-signal.ts';
import { countCrash, needsSolo, noteError, noteSolo } from './crashes.ts';
import type { Delivery, SessionScope } from './scope.ts';
import { applyRewinds, openThread } from './thread.ts';
import { FencedError, SessionWriter } from './writer.ts';

/** `needsSolo`: the next run may be what kills workers, so the message must be given an invocation to itself. */
export type SessionResult = 'done' | 'needsSolo';

/** Executes a session's runs in order, until none is left, one must wait, or the invocation is short of time. */
export async function processSession(deps: WorkerDeps, delivery: Delivery): Promise<SessionResult> {
  const scope = await openSession(deps, delivery);
  if (!scope) return 'done';
  const { writer } = scope;
  let usedUp = false;
  for (let claimed = await firstRun(scope); claimed; claimed = await claimParked(scope)) {
    const { run } = claimed;
    if (needsSolo(scope, run)) {
      if (!scope.alone) return 'needsSolo';
      await noteSolo(scope, run);
    }
    try {
      const request = await run.request();
      if ((await runLoop(scope, claimed, request)) === 'left') break;
      usedUp = request.mode === 'isolated';
    } catch (error) {
      await noteError(scope, run, error);
      throw error;
    }
    await finalizeLast(scope, { endedHere: run });
  }
  // An isolated session has one run, so its state is not worth the memory once that has ended.
  if (usedUp) writer.log.uncache();
  else writer.log.cache(writer.state);
  return 'done';
}

/**
 * Replaces a wake by a new one at the back of the queue, which has spent none of its receives. The session's later wakes
 * may now come first, so the run is parked, and what a dead worker left undone is done before any of them starts a run.
 */
export async function deferSession(deps: WorkerDeps, delivery: Delivery): Promise<SessionResult> {
  const { deployment, now } = deps.services;
  const { wake, redelivered } = delivery;
  if (wake.deferredAt === undefined || redelivered) {
    const scope = await openSession(deps, delivery);
    if (!scope) return 'done';
    await park(scope, wake.run);
    if (!scope.writer.state.open) await finalizeLast(scope);
  }
  await deployment.queue.send({ ...wake, deferredAt: wake.deferredAt ?? now(), redelivered: redelivered || undefined });
  return 'done';
}

/** Folds the session's log. Undefined if its thread was deleted, or if the wake only asked for a fork's copy. */
async function openSession(deps: WorkerDeps, delivery: Delivery): Promise<SessionScope | undefined> {
  const { deployment, now } = deps.services;
  const { wake } = delivery;
  const workspace = deployment.workspace(wake.thread.workspace);
  const thread = await openThread(deps.services, wake);
  const store = workspace.thread(thread ?? wake.thread);
  const log = store.log(wake.session);
  if (!thread) {
    log.uncache();
    return undefined;
  }
  const writer = new SessionWriter(log, await log.load(), now);
  const scope = { ...deps, ...delivery, workspace, thread, store, writer };
  await applyRewinds(scope);
  return scope;
}

/** Picks the run to work on first: the open one, else the first parked one, else the one that the wake names. */
async function firstRun(scope: SessionScope): Promise<RunReading | undefined> {
  const { writer, store, wake, redelivered } = scope;
  const { open, last, parked } = writer.state;
  const isNext = !open && parked.length === 0 && wake.run !== last?.run;
  if (!isNext) await park(scope, wake.run);
  if (open) {
    const readAt = performance.now();
    const run = await store.runs.get(open.run);
    return run && { run: redelivered ? await countCrash(scope, run) : run, readAt };
  }
  await finalizeLast(scope);
  return isNext ? claim(scope, wake.run, { readFirst: redelivered || Boolean(wake.hasParent) }) : claimParked(scope);
}

/**
 * Marks a run as `running`, or returns undefined if it has ended. `readFirst` costs one more read, which shows whether
 * an ancestor of the run was stopped, and whether an earlier worker claimed the run and died. Neither can be true of a
 * top-level run on the first delivery of its wake.
 */
async function claim(
  scope: SessionScope,
  id: string,
  { readFirst }: { readFirst: boolean },
): Promise<RunReading | undefined> {
  const { store, writer, redelivered, lease } = scope;
  if (lease.lost.aborted) throw new FencedError();
  const before = readFirst ? await store.runs.get(id) : undefined;
  if (before && isFinal(before.status)) return undefined;
  if (before?.status === 'queued' && (await isStoppedFromAbove(store, before, scope.services.now())))
    await cancel(store, before);
  const readAt = performance.now();
  const run = await store.runs.claim(id, writer.state.seq);
  return run && { run: redelivered && before?.status === 'running' ? await countCrash(scope, run) : run, readAt };
}

/** Keeps a run's place in the order with a `parked` entry, because its wake is about to be deleted from the queue. */
async function park(scope: SessionScope, id: string): Promise<void> {
  const { writer, store } = scope;
  const { open, last, parked } = writer.state;
  if (id === open?.run || id === last?.run || parked.includes(id)) return;
  // The wake may be a duplicate for a run that ended long ago. Such a run must not be parked again.
  const run = await store.runs.get(id);
  if (!run || isFinal(run.status)) return;
  await ensureSession(scope, run);
  await writer.append(id, () => ({ type: 'parked' }));
}

/** Claims the first parked run that has not been cancelled meanwhile. */
async function claimParked(scope: SessionScope): Promise<RunReading | undefined> {
  for (const id of scope.writer.state.parked) {
    const claimed = await claim(scope, id, { readFirst: true });
    if (claimed) return claimed;
    await scope.writer.append(id, () => ({ type: 'dropped' }));
  }
  return undefined;
}

/**
 * Finalizes the run that ended last, whether it ended in this worker or in one that died before finalizing it. No run
 * starts until this is done, so only a session's last run can be ended in the log while its item is not final.
 */
async function finalizeLast(scope: SessionScope, { endedHere }: { endedHere?: StoredRun } = {}): Promise<void> {
  const { writer, store, redelivered, finalized } = scope;
  const { last } = writer.state;
  if (!last || finalized.has(last)) return;
  const run = endedHere ?? (await store.runs.get(last.run));
  if (run && !isFinal(run.status)) await finalize(store, { kind: 'ended', ...last, run });
  // The earlier worker may have died after it made the item final, and before it told anyone.
  else if (run && redelivered) await followUp(store, run);
  finalized.add(last);
}
