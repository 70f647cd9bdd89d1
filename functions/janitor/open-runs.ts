import { setTimeout as sleep } from 'node:timers/promises';
import { finalize } from '../../shared/runs/finalize.ts';
import { idsOf } from '../../shared/runs/ids.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { fold, LogGapError } from '../../shared/session/fold.ts';
import { ending } from '../../shared/session/next.ts';
import type { SessionState } from '../../shared/session/state.ts';
import { MissingObjectError } from '../../shared/store/errors.ts';
import type { StoredRun } from '../../shared/store/runs.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';

/** A worker notices a deletion within a second, and then logs the model call that it broke off. */
const WORKERS_STOP_MS = 1_500;

/**
 * Ends the run in its log unless its worker has, and gives the state after that. Only one of the two can append the
 * end, so both count the same tokens.
 */
async function endInLog({ now }: Services, store: ThreadStore, run: StoredRun): Promise<SessionState> {
  const log = store.log(run.session);
  for (;;) {
    const state = await log.stateBefore(undefined);
    const { open } = state;
    if (open?.run !== run.id) return state;
    // Nobody will read this entry but for its usage. So open calls need no results, and all that could make the entry
    // too large for an item is left out, because the janitor may write no object.
    const bare = {
      turn: { ...open.turn, steps: [] },
      lastText: undefined,
      warnings: undefined,
      deliverables: [],
      childDeliverables: undefined,
    };
    const ended = ending({ ...open, ...bare }, { status: 'cancelled' });
    const entry = { ...ended, seq: state.seq + 1, run: run.id, at: now() };
    if (await log.append(entry)) return fold(state, entry);
  }
}

/** Ends the runs that were under way when their thread was deleted, so that their usage counts before their logs go. */
export async function endOpenRuns(services: Services, store: ThreadStore, goneAt: number): Promise<void> {
  for await (const { value: run } of store.runs.everything()) {
    if (run.status !== 'running' && run.status !== 'waiting') continue;
    const earlyMs = Math.min(goneAt + WORKERS_STOP_MS - services.now(), WORKERS_STOP_MS);
    if (run.status === 'running' && earlyMs > 0) await sleep(earlyMs);
    try {
      const { last } = await endInLog(services, store, run);
      if (last?.run === run.id) await finalize(store, { kind: 'deleted', ...last, run });
    } catch (error) {
      // A log that has lost an object, or that an earlier pass has begun to erase, must not hold up the erasing.
      if (!(error instanceof MissingObjectError || error instanceof LogGapError)) throw error;
      services.log.warn('usage not counted', { ...idsOf(store, run), error });
    }
  }
}
