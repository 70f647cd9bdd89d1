import type { Mode, Reason, Receipt } from '../contract/runs.ts';
import type { Recall } from './entries.ts';
import { type SessionState, sentTurns, turnCount } from './state.ts';

/** How the earlier turns would reach the model now. Each is counted once. */
export function recallCounts(state: SessionState): Omit<Recall, 'turn' | 'reason'> {
  const sent = sentTurns(state).length;
  const summarized = state.open?.omitted?.summaryToo ? 0 : state.summarized;
  const omitted = turnCount(state) - sent - summarized;
  return { sent, summarized, omitted: omitted || undefined };
}

/** What a run that starts now remembers, and why. `seeded` turns come with it. */
export function recallAtStart(state: SessionState, run: { mode: Mode; switchedOn?: boolean; seeded: number }): Recall {
  const earlier = turnCount(state) + run.seeded;
  const reason = (): Reason => {
    if (run.mode === 'isolated') return 'isolated';
    if (earlier > 0) return 'resumed';
    if (state.resets > 0) return 'reset';
    return run.switchedOn ? 'switched_on' : 'first_call';
  };
  const counts = recallCounts(state);
  return { turn: earlier + 1, reason: reason(), ...counts, sent: counts.sent + run.seeded };
}

/** Builds a run's receipt. `isTurn` is known only once the run has ended. An isolated run is never remembered. */
export function receipt(session: { id: string; mode: Mode }, recall?: Recall, isTurn?: boolean): Receipt {
  return {
    id: session.id,
    mode: session.mode,
    turn: recall?.turn ?? null,
    resumed: recall ? recall.reason === 'resumed' : null,
    reason: recall?.reason ?? null,
    turnsSent: recall?.sent ?? null,
    turnsSummarized: recall?.summarized ?? null,
    remembered: isTurn === undefined ? null : isTurn && session.mode !== 'isolated',
    ...(recall?.omitted && { turnsOmitted: recall.omitted }),
  };
}
