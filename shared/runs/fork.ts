import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '../contract/problem.ts';
import type { ForkInput } from '../contract/rewinds.ts';
import { digest, forkInner } from '../session/key.ts';
import type { StoredThread } from '../store/threads.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';
import { assertNoNewRun, divideRuns } from './cut.ts';
import { noSuchThread } from './find.ts';
import type { Changed } from './rewind.ts';
import type { Submitter } from './submit.ts';

const POLL_MS = { first: 20, slowest: 100 };

function keyReused(): Problem {
  return new Problem(
    'idempotency_key_reused',
    'Idempotency-Key: it forked this thread with another body; use a new key.',
  );
}

/**
 * Makes a new thread, and wakes a worker to copy the source into it. The job is stored before the source is seen to be
 * alive for the last time, so the janitor finds the job before it erases a source that is deleted afterwards.
 */
export async function fork(
  { services, workspace, idempotencyKey }: Submitter,
  source: StoredThread,
  input: ForkInput,
): Promise<Changed> {
  const request = digest(source.inner, idempotencyKey ?? services.randomId() + services.randomId());
  // A retry must come to the same thread.
  const id = input.thread ?? `thr_${request}`;
  const origin = { request, before: input.before, createdAt: source.origin?.createdAt ?? source.createdAt };

  async function replay(): Promise<Changed | undefined> {
    const thread = await workspace.threads.get(id);
    if (!thread) return undefined;
    if (thread.origin?.request !== request) {
      throw new Problem('thread_exists', `thread: there is a thread "${id}" already; choose another id, or give none.`);
    }
    if (thread.origin.before !== input.before) throw keyReused();
    if (thread.copyFrom) await workspace.thread(thread).wakeCopier();
    return { thread, replayed: true };
  }
  const earlier = await replay();
  if (earlier) return earlier;

  const store = workspace.thread(source);
  const division = await divideRuns(store, input.before);
  await assertNoNewRun(store, division);
  if (idempotencyKey && !(await store.forks.bindKey(request, id))) throw keyReused();
  const ref = { workspace: workspace.id, id, inner: forkInner(source.inner, services.randomId()) };
  await store.forks.add(ref, { runs: division.kept.map((run) => run.id), rewinds: source.rewinds });
  const latest = await workspace.threads.living(source);
  // A rewind that came since the source was read may have been followed by runs, which would be mixed with undone ones.
  const isSame = latest && (await workspace.thread(latest).rewinds.nextNumber()) === (await store.rewinds.nextNumber());
  const thread = isSame && (await workspace.threads.createFork(ref, latest, origin));
  if (thread) {
    await workspace.thread(thread).wakeCopier();
    return { thread, replayed: false };
  }

  await store.forks.remove(ref);
  if (!latest) throw noSuchThread(source.id);
  const raced = await replay();
  if (raced) return raced;
  throw new Problem('thread_busy', 'thread: others are changing it too; try again.');
}

/** The fork once its copy is whole, or as it is when the time is up. */
export async function waitForCopy(
  workspace: WorkspaceStore,
  read: StoredThread,
  hasTime: () => boolean,
): Promise<StoredThread> {
  let thread: StoredThread | undefined = read;
  for (let pause = POLL_MS.first; thread?.copyFrom && hasTime(); pause *= 1.4) {
    await sleep(Math.min(pause, POLL_MS.slowest));
    thread = await workspace.threads.living(read);
  }
  if (thread) return thread;
  throw new Problem(
    'thread_not_found',
    `thread: the fork "${read.id}" was deleted while it was being copied, or its source has lost an object; fork it again.`,
  );
}
