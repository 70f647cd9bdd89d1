import { isFinal } from '../../../shared/contract/runs.ts';
import { isStoppedFromAbove } from '../../../shared/runs/ancestors.ts';
import { cancel } from '../../../shared/runs/cancel.ts';
import { finalize, followUp } from '../../../shared/runs/finalize.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { WorkerDeps } from '../deps.ts';
import { runLoop } from '../run/loop.ts';
import type { RunReading } from '../run/stop-signal.ts';
import { countCrash, excuseOutage } from './crashes.ts';
import type { Delivery, SessionScope } from './scope.ts';
import { FencedError, SessionWriter } from './writer.ts';

/** Works a session's runs in order, until none is left, one waits, or the invocation's time is up. */
export async function processSession(deps: WorkerDeps, delivery: Delivery): Promise<void> {
  const { deployment, now } = deps.services;
  const { wake } = delivery;
  const workspace = deployment.workspace(wake.thread.workspace);
  const store = workspace.thread(wake.thread);
  const log = store.log(wake.session);
  const thread = await workspace.threads.living(wake.thread);
  if (!thread) return log.uncache();

  const writer = new SessionWriter(log, await log.load(), now);
  const scope: SessionScope = { ...deps, ...delivery, workspace, thread, store, writer };
  let usedUp = false;
  for (let claimed = await firstRun(scope); claimed; claimed = await claimParked(scope)) {
    const { run } = claimed;
    try {
      const request = await run.request();
      if ((await runLoop(scope, claimed, request)) === 'left') break;
      usedUp = request.mode === 'isolated';
    } catch (error) {
      await excuseOutage(scope, run, error);
      throw error;
    }
    await finalizeLast(scope, { endedHere: run });
  }
  // An isolated session has one run, so its state is not worth the memory once that has ended.
  if (usedUp) log.uncache();
  else log.cache(writer.state);
}

/** The run to work on first: the open one, else the first parked one, else the one that the message names. */
async function firstRun(scope: SessionScope): Promise<RunReading | undefined> {
  const { writer, store, wake, redelivered } = scope;
  const { open } = writer.state;
  const isNext = await parkUnlessNext(scope, wake.run);
  if (open) {
    const readAt = performance.now();
    const run = await store.runs.get(open.run);
    return run && { run: redelivered ? await countCrash(scope, run) : run, readAt };
  }
  await finalizeLast(scope);
  return isNext ? claim(scope, wake.run, { readFirst: redelivered || Boolean(wake.hasParent) }) : claimParked(scope);
}

/**
 * Takes a run for this worker; undefined if it has ended. Reading it first shows whether a run above it has been
 * stopped, and whether an earlier worker claimed it and died. The usual run has neither to fear, and is spared the read.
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

/** True if the run can start at once. Otherwise a `parked` entry keeps its place, as its message will be deleted. */
async function parkUnlessNext({ writer, store }: SessionScope, id: string): Promise<boolean> {
  const { open, last, parked } = writer.state;
  if (id === open?.run || id === last?.run || parked.includes(id)) return false;
  if (!open && parked.length === 0) return true;
  // The message may repeat one for a run that ended long ago. That run's item is final, and it is not parked again.
  const run = await store.runs.get(id);
  if (run && !isFinal(run.status)) await writer.append(id, () => ({ type: 'parked' }));
  return false;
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
 * Finalizes the run that ended last, which its own worker may have died before doing. No run starts before this, so
 * only the last run of a session can have ended in the log and not on its item.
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
