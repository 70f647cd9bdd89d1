import { Problem } from '../contract/problem.ts';
import type { RewindInput } from '../contract/rewinds.ts';
import { cutsOf } from '../session/cut.ts';
import { digest } from '../session/key.ts';
import type { StoredThread } from '../store/threads.ts';
import { assertNoNewRun, divideRuns } from './cut.ts';
import { noSuchThread } from './find.ts';
import type { Submitter } from './submit.ts';

/** A round is lost only to another rewind, or to a worker that was woken at the same moment. */
const MOST_ROUNDS = 5;

export interface Changed {
  thread: StoredThread;
  /** True if an earlier request with the same idempotency key did it. */
  replayed: boolean;
}

/**
 * Undoes a top-level run and all later ones. It announces itself on the thread's item before it looks at the runs for the
 * last time, and a worker reads that item after its run was stored. So either it sees the run, or the worker sees it.
 */
export async function rewind(
  { services, workspace, idempotencyKey }: Submitter,
  found: StoredThread,
  { before }: RewindInput,
): Promise<Changed> {
  const key = idempotencyKey === undefined ? undefined : digest(idempotencyKey);
  let thread: StoredThread | undefined = found;
  for (let round = 0; round < MOST_ROUNDS; round++, thread = await workspace.threads.living(found)) {
    if (!thread) throw noSuchThread(found.id);
    const store = workspace.thread(thread);
    const earlier = key && (await store.rewinds.all()).find((done) => done.key === key);
    if (earlier) {
      if (earlier.before === before) return { thread, replayed: true };
      throw new Problem(
        'idempotency_key_reused',
        `Idempotency-Key: it rewound the thread to before the run ${earlier.before}; use a new key.`,
      );
    }

    const division = await divideRuns(store, before);
    const number = await store.rewinds.nextNumber();
    const announced = await workspace.threads.announceRewind(thread, number);
    if (!announced) continue;
    await assertNoNewRun(store, division);
    const { kept, undone } = division;
    const unstarted = undone.filter((run) => run.endSeq === undefined).map((run) => run.id);
    if (!(await store.rewinds.put(number, { before, key, cuts: cutsOf(kept, undone), unstarted }))) continue;
    services.log.info('thread rewound', { workspace: workspace.id, thread: thread.id, before, runs: undone.length });
    return { thread: announced, replayed: false };
  }
  throw new Problem('thread_busy', 'thread: others are changing it too; try again.');
}
