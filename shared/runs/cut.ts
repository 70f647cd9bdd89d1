import { Problem } from '../contract/problem.ts';
import { isFinal } from '../contract/runs.ts';
import { overlapOf, runsFrom } from '../session/cut.ts';
import { all } from '../store/listing.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { topOf } from './ancestors.ts';
import { assertCopied, findRun } from './find.ts';

/** A thread's runs on the two sides of a cut. One that an earlier rewind undid is on neither. */
export interface Division {
  kept: StoredRun[];
  undone: StoredRun[];
  /** How many runs the thread had in all. */
  count: number;
}

/** Divides a thread's runs before the run `before`, or after the last. It writes nothing, and throws any refusal. */
export async function divideRuns(store: ThreadStore, before: string | undefined): Promise<Division> {
  assertCopied(store);
  const named = before === undefined ? undefined : await findRun(store, before, 'before');
  if (named?.parentRun) {
    throw new Problem(
      'invalid_request',
      `before: the run ${named.id} is a call that the run ${named.parentRun} made; name a run that has no parentRun.`,
    );
  }
  const runs = await all(store.runs.everything());
  const open = runs.find((run) => !isFinal(run.status));
  if (open) {
    throw new Problem('thread_busy', `thread: its run ${open.id} is ${open.status}; wait for its end, or cancel it.`);
  }

  const first = runs.find((run) => run.id === before);
  const later = first ? runsFrom(runs, first) : new Set();
  const division: Division = { kept: [], undone: [], count: runs.length };
  const wasUndone = await store.rewinds.undoneTest();
  for (const run of runs) if (!wasUndone(run)) division[later.has(run) ? 'undone' : 'kept'].push(run);
  const witness = overlapOf(division.kept, division.undone);
  if (!witness) return division;
  const top = await topOf(store, witness);
  throw new Problem(
    'cut_overlaps',
    `before: the run ${top.id} began earlier, but went on to see a later run in the session ${witness.session}; name ${top.id} instead.`,
  );
}

/**
 * A thread's runs are not read in one instant, so a run that came during the reading may have been missed. Runs are only
 * ever added, so the same count in a second reading shows that the first was whole, and still is.
 */
export async function assertNoNewRun(store: ThreadStore, { count }: Division): Promise<void> {
  if ((await all(store.runs.everything())).length <= count) return;
  throw new Problem('thread_busy', 'thread: a run was sent to it just now; wait for its end, or cancel it.');
}
