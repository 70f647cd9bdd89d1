import type { RunError } from '../../../shared/contract/runs.ts';
import type { Closing, Outcome } from '../../../shared/session/next.ts';

/** How a run ends, with whatever its last action left to store. */
export interface RunEnding extends Closing {
  kind: 'end';
  outcome: Outcome;
}

/** What an action tells the run's loop to do. */
export type ActionResult =
  /** Decide on the next action. */
  | { kind: 'continue' }
  /** Calls are pending. The worker leaves, and the run is woken when a child ends or an answer arrives. */
  | { kind: 'suspend' }
  /** This invocation is short of time. A new one goes on with the run. */
  | { kind: 'handOff' }
  | RunEnding;

export const CONTINUE: ActionResult = { kind: 'continue' };

export function endWith(outcome: Outcome, closing: Closing = {}): RunEnding {
  return { ...closing, kind: 'end', outcome };
}

export function failWith(error: RunError, closing: Closing = {}): RunEnding {
  return endWith({ status: 'failed', error }, closing);
}
