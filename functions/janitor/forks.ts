import type { ForkJob } from '../../shared/store/forks.ts';
import { type Pass, quietAt } from './erase.ts';

/** A fork that no worker can finish must not keep its source from being erased for ever. */
const GIVE_UP_MS = 3_600_000;

/** Wakes a worker for a fork whose copy is overdue, or removes a job that has nothing left to do. */
export async function attendFork(pass: Pass, job: ForkJob): Promise<void> {
  const { deployment, now, log } = pass.services;
  const workspace = deployment.workspace(job.source.workspace);
  const { forks } = workspace.thread(job.source);
  const fork = await workspace.threads.living(job.fork);
  // The request that stored the job may be about to make the thread.
  if (!fork && now() < quietAt(pass, job.createdAt)) return forks.postpone(job.fork);
  if (fork?.copyFrom) {
    if (now() < job.createdAt + GIVE_UP_MS) {
      await workspace.thread(fork).wakeCopier();
      return forks.postpone(job.fork);
    }
    await workspace.threads.markGone(fork, { unlessCopied: true });
    log.error('fork given up', { workspace: fork.workspace, thread: fork.id });
  }
  await forks.remove(job.fork);
}
