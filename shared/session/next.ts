import type { AgentLimits, LimitName } from '../contract/limits.ts';
import type { RunError } from '../contract/runs.ts';
import { isBlank } from '../contract/text.ts';
import { addUsage, type Call, callsOf, type DeliverableRef, type Ended, type Step, textOf } from './entries.ts';
import { latestOfEach } from './files.ts';
import type { OpenRun } from './state.ts';
import { addWarnings, stepWarnings } from './warnings.ts';

/** How a run ends. */
export type Outcome =
  | { status: 'completed' | 'cancelled' }
  | { status: 'incomplete'; limit: LimitName | 'contextTokens' }
  | { status: 'failed'; error: RunError };

/** A mark on a run item that asks its worker to end it. */
export type Stop = 'cancelled' | 'failed' | 'timeout';

export type Next = { kind: 'end'; outcome: Outcome } | { kind: 'calls' } | { kind: 'step' };

const KILLS_WORKERS: RunError = {
  code: 'worker_lost',
  detail:
    "Several workers in a row stopped on this run. Look in the worker's log for the run's id, then send it again.",
  retryable: true,
};

export function outcomeOf(stop: Stop): Outcome {
  if (stop === 'failed') return { status: 'failed', error: KILLS_WORKERS };
  return stop === 'timeout' ? { status: 'incomplete', limit: 'timeoutSeconds' } : { status: 'cancelled' };
}

export function lastCalls(open: OpenRun): Call[] {
  return callsOf(open.turn.steps.at(-1)?.parts ?? []);
}

/** The calls of the last step that have no result, in call order. */
export function openCalls(open: OpenRun): Call[] {
  const results = open.turn.steps.at(-1)?.results ?? [];
  return lastCalls(open).filter((call) => !results.some((result) => result.call === call.id));
}

/** Whether a call waits for an answer, and so must not be made. */
export function isWaiting(open: OpenRun, { id, waits }: Call): boolean {
  return Boolean(waits) && !open.answers?.some(({ call, answer }) => call === id && answer === 'approved');
}

export function waitingCalls(open: OpenRun): Call[] {
  return openCalls(open).filter((call) => isWaiting(open, call));
}

/** Paused time does not count, so a paused run has no deadline. */
export function deadlineOf(open: OpenRun, limits: AgentLimits): number {
  if (open.pausedAt !== undefined) return Number.POSITIVE_INFINITY;
  return open.startedAt + (open.pausedMs ?? 0) + limits.timeoutSeconds * 1000;
}

/** What to do next in the open run. */
export function next(open: OpenRun, given: { stop?: Stop; limits: AgentLimits; now: number }): Next {
  const end = (outcome: Outcome): Next => ({ kind: 'end', outcome });
  if (open.reset) return end({ status: 'completed' });
  if (given.stop) return end(outcomeOf(given.stop));
  if (given.now >= deadlineOf(open, given.limits)) return end(outcomeOf('timeout'));

  if (openCalls(open).length > 0) return { kind: 'calls' };

  const limit = lastCalls(open).find((call) => call.refused?.limit)?.refused?.limit;
  if (limit) return end({ status: 'incomplete', limit });
  if (open.stepCount - (open.corrections ?? 0) >= given.limits.maxSteps)
    return end({ status: 'incomplete', limit: 'maxSteps' });
  return { kind: 'step' };
}

export function stopReasonOf(outcome: Outcome): string {
  if (outcome.status === 'incomplete') return outcome.limit;
  return { completed: 'end', cancelled: 'cancelled', failed: 'error' }[outcome.status];
}

/** What a run's last action adds to its `ended` entry. */
export interface Closing {
  step?: Step;
  produced?: DeliverableRef[];
  /** The checked answer, as JSON text. */
  json?: string;
  /** The model may have been called. A run that is stopped from then on is a turn, even with no step. */
  attempted?: boolean;
}

/** A last step with no text leaves the run's earlier text as its output. Undefined means the step's own text. */
function outputAfter(open: OpenRun, step: Step, { status }: Outcome): string | null | undefined {
  if (!isBlank(textOf(step.parts))) return undefined;
  return open.lastText ?? (status === 'completed' || step.parts.length > 0 ? undefined : null);
}

/** The entry that ends the open run. Every call must have its result first, or no provider would take the history. */
export function ending(open: OpenRun, outcome: Outcome, closing: Closing = {}): Ended {
  if (openCalls(open).length > 0) throw new Error(`Run ${open.run} cannot end with open calls`);
  const { step, produced = [] } = closing;
  const usage = addUsage(open.usage, step?.usage);
  const stopped = outcome.status === 'cancelled' || outcome.status === 'incomplete';
  const stepped = Boolean(step) || open.stepCount > 0;
  const promptOnly = !stepped && stopped && Boolean(closing.attempted);
  const deliverables = latestOfEach([...open.deliverables, ...produced]);
  return {
    type: 'ended',
    status: outcome.status,
    stopReason: stopReasonOf(outcome),
    error: outcome.status === 'failed' ? outcome.error : undefined,
    step,
    produced: produced.length > 0 ? produced : undefined,
    partial: step ? undefined : open.lastText,
    output: closing.json ?? (step && outputAfter(open, step, outcome)),
    structured: closing.json === undefined ? undefined : true,
    remembered: stepped || promptOnly,
    promptOnly: promptOnly || undefined,
    warnings: addWarnings(open.warnings, step && stepWarnings(step)),
    recall: open.recall,
    startedAt: open.startedAt,
    usage,
    treeUsage: open.childUsage && addUsage(usage, open.childUsage),
    childDeliverables: open.childUsage && (open.childDeliverables ?? []),
    deliverables: deliverables.length > 0 ? deliverables : undefined,
    reset: open.reset || undefined,
  };
}
