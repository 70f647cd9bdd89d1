/** What a worker does about forks and rewinds before it touches a session's runs. Other threads cost it no request. */
import type { Services } from '../../../shared/runtime/services.ts';
import { pendingRewind } from '../../../shared/session/cut.ts';
import { LogGapError } from '../../../shared/session/fold.ts';
import { LostSourceError, MissingObjectError } from '../../../shared/store/errors.ts';
import { COPIER, type Wake } from '../../../shared/store/queue.ts';
import type { ThreadRef } from '../../../shared/store/thread-ref.ts';
import type { StoredThread } from '../../../shared/store/threads.ts';
import type { SessionScope } from './scope.ts';

async function finishFork({ deployment, log }: Services, fork: StoredThread, source: ThreadRef): Promise<void> {
  const workspace = deployment.workspace(fork.workspace);
  const { forks } = workspace.thread(source);
  const ids = { workspace: fork.workspace, thread: fork.id };
  try {
    const plan = await forks.planOf(fork);
    if (plan) {
      await workspace.copyThread(source, fork, plan);
      await workspace.threads.markCopied(fork);
      log.info('thread forked', { ...ids, runs: plan.runs.length });
    }
  } catch (error) {
    if (![MissingObjectError, LostSourceError, LogGapError].some((kind) => error instanceof kind)) throw error;
    // Another worker may have finished first, and the source may be erased by now.
    if ((await workspace.threads.living(fork))?.copyFrom) log.error('fork given up', { ...ids, error });
  }
  // A fork that is not whole by now never will be.
  await workspace.threads.markGone(fork, { unlessCopied: true });
  await forks.remove(fork);
}

/**
 * The wake's thread, or undefined if that is gone or the wake names no session. Each worker that is woken for an
 * unfinished fork copies it first, which is how runs that were sent meanwhile wait for it in their order.
 */
export async function openThread(services: Services, wake: Wake): Promise<StoredThread | undefined> {
  const { threads } = services.deployment.workspace(wake.thread.workspace);
  const thread = await threads.living(wake.thread);
  if (thread?.copyFrom) await finishFork(services, thread, thread.copyFrom);
  if (wake.session === COPIER) return undefined;
  return thread?.copyFrom ? threads.living(thread) : thread;
}

/** Brings the session's log up to date with its thread's rewinds, and stops one that has not been decided yet. */
export async function applyRewinds({ store, writer, wake }: SessionScope): Promise<void> {
  await store.rewinds.settle();
  const to = pendingRewind(await store.rewinds.cutsIn(wake.session), writer.state.cuts);
  if (to !== undefined) await writer.append('', () => ({ type: 'rewound', to }));
}
