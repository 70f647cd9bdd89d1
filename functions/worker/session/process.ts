import { isFinal } from '../../../shared/contract/runs.ts';
import { finalize, wakeParent } from '../../../shared/runs/finalize.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { WorkerDeps } from '../deps.ts';
import type { TimeBudget } from '../queue/time-budget.ts';
import { runLoop } from '../run/loop.ts';
import { startRun } from '../run/start.ts';
import type { Delivery, SessionScope } from './scope.ts';
import { SessionWriter } from './writer.ts';

/** Works a session's runs in order, until none is left, one waits, or the invocation's time is up. */
export async function processSession(deps: WorkerDeps, delivery: Delivery, time: TimeBudget): Promise<void> {
  const { deployment, now } = deps.services;
  const { wake } = delivery;
  const workspace = deployment.workspace(wake.thread.workspace);
  const store = workspace.thread(wake.thread);
  const log = store.log(wake.session);
  const thread = await workspace.threads.living(wake.thread);
  if (!thread) return log.uncache();

  const writer = new SessionWriter(log, await log.load(), now);
  const scope: SessionScope = { ...deps, delivery, time, workspace, thread, store, writer };
  let usedUp = false;
  for (let run = await firstRun(scope); run; run = await claimParked(scope)) {
    const request = await run.request();
    if (!writer.state.open) await startRun(scope, run, request);
    if ((await runLoop(scope, run, request)) !== 'ended') break;
    await finalizeLast(scope, { endedHere: true });
    usedUp = request.mode === 'isolated';
  }
  // An isolated session has one run, so its state is not worth the memory once that has ended.
  if (usedUp) log.uncache();
  else log.cache(writer.state);
}

/** The run to work on first: the open one, else the first parked one, else the one that the message names. */
async function firstRun(scope: SessionScope): Promise<StoredRun | undefined> {
  const { writer, store, delivery, services } = scope;
  const { open } = writer.state;
  if (open && delivery.receives > services.settings.maxReceives) await store.runs.markStop(open.run, 'failed');
  const isNext = await parkUnlessNext(scope, delivery.wake.run);
  if (open) return store.runs.get(open.run);
  await finalizeLast(scope);
  return isNext ? store.runs.claim(delivery.wake.run, writer.state.seq) : claimParked(scope);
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
async function claimParked({ writer, store }: SessionScope): Promise<StoredRun | undefined> {
  for (const id of writer.state.parked) {
    const run = await store.runs.claim(id, writer.state.seq);
    if (run) return run;
    await writer.append(id, () => ({ type: 'dropped' }));
  }
  return undefined;
}

/**
 * Finalizes the run that ended last, which its own worker may have died before doing. No run starts before this, so
 * only the last run of a session can have ended in the log and not on its item.
 */
async function finalizeLast(scope: SessionScope, { endedHere = false } = {}): Promise<void> {
  const { writer, store, delivery, finalized } = scope;
  const { last } = writer.state;
  if (!last || finalized.has(last)) return;
  const run = endedHere ? undefined : await store.runs.get(last.run);
  if (endedHere || (run && !isFinal(run.status))) await finalize(store, last.run, { kind: 'ended', ...last });
  // The earlier worker may have died after it made the item final, and before it woke the parent.
  else if (run && delivery.receives > 1) await wakeParent(store, run);
  finalized.add(last);
}
