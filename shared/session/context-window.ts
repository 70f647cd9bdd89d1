import { type Frame, recap, turnMessages } from './context.ts';
import { shortenTurn } from './shorten.ts';
import { openRun, type SessionState, sentTurns, type Turn } from './state.ts';
import { BYTES_PER_TOKEN, frameTokens, messageTokens, partTokens, sum, textTokens } from './tokens.ts';

/** A compaction aims for this share of the budget, so that the next one is far off. */
const TARGET = 0.55;
/** What the open run's own steps may claim before they, and not the earlier turns, must give way. */
const STEPS_SHARE = 0.3;
const SUMMARY_SHARE = 0.12;
/** Models overrun the length that they are asked for. A whole summary is kept up to this share. */
const LONGEST_SUMMARY_SHARE = 0.25;
const MOST_SUMMARY_TOKENS = 4_000;
/** The share of the budget for all the results of one step together, or for all the files of one prompt. */
const SHOWN_SHARE = 0.35;

export type Fit =
  | { kind: 'fits' }
  /** Even with all history summarised, the instructions, tools and prompt need `tokens`. */
  | { kind: 'too_large'; tokens: number }
  /** Summarise the oldest `turns`. If that fails, leaving out the oldest `least` is enough. */
  | { kind: 'summarize'; turns: number; least: number }
  | { kind: 'shorten'; steps: number; skip: number }
  /** Nothing more can give way. */
  | { kind: 'exhausted' };

/** Converts `contextTokens` to the units of our own estimates, using what the provider last counted. */
export function roomOf(state: SessionState, contextTokens: number): number {
  return Math.floor(contextTokens / state.tokenScale);
}

/** The length that a summary is asked to have. */
export function summaryTokens(room: number): number {
  return Math.floor(Math.min(room * SUMMARY_SHARE, MOST_SUMMARY_TOKENS));
}

export function longestSummaryTokens(room: number): number {
  return Math.floor(room * LONGEST_SUMMARY_SHARE);
}

/** How much of one result or file the model is shown, when `among` of them arrive together. */
export function shownBytes(room: number, among: number): number {
  return Math.floor((room * SHOWN_SHARE * BYTES_PER_TOKEN) / among);
}

export function turnTokens(turn: Turn): number {
  return messageTokens(turnMessages(turn));
}

/** How many of the oldest must go for the rest to take at most `space`. */
function oldestOver(sizes: number[], space: number): number {
  let rest = sum(sizes);
  let count = 0;
  for (; count < sizes.length && rest > space; count++) rest -= sizes[count] ?? 0;
  return count;
}

/** The fewest steps, short of the last, whose cutting brings the turn to `space`. */
function stepsToShorten(turn: Turn, space: number): number {
  const alone = (index: number): Turn => ({
    ...turn,
    prompt: '',
    files: [],
    steps: turn.steps.slice(index, index + 1),
  });
  let size = turnTokens(turn);
  let count = 0;
  for (; count < turn.steps.length - 1 && size > space; count++) {
    size -= turnTokens(alone(count)) - turnTokens(shortenTurn(alone(count), { steps: 1, skip: 0 }));
  }
  return count;
}

/**
 * The one thing to do next so that a request of `estimate` tokens comes under the budget. Each answer, once
 * applied, leaves less to shrink, so asking again always ends. Things give way in this order: older turns, the
 * open run's older results, recent turns, the open run's older steps, its last step.
 */
export function fitting(state: SessionState, request: { frame: Frame; estimate: number }, contextTokens: number): Fit {
  const room = roomOf(state, contextTokens);
  if (request.estimate <= room) return { kind: 'fits' };

  const { turn, omitted } = openRun(state);
  const sizes = sentTurns(state).map(turnTokens);
  const fixed = frameTokens(request.frame);
  const prompt = turnTokens({ ...turn, steps: [] });
  const summary = sizes.length > 0 || state.summary ? summaryTokens(room) : 0;
  // `too_large` is judged on the uncorrected estimate, because a correction from a small request may be far too high.
  if (fixed + prompt + summary > contextTokens && request.estimate > contextTokens) {
    return { kind: 'too_large', tokens: fixed + prompt + summary };
  }

  const recapped = partTokens(recap(state));
  const own = turnTokens(turn);
  const taken = fixed + Math.max(summary, recapped) + Math.min(own, prompt + room * STEPS_SHARE);
  const least = oldestOver(sizes, room - taken);
  const older = Math.min(oldestOver(sizes, room * TARGET - taken), Math.max(least, sizes.length - 1));
  if (older > 0) return { kind: 'summarize', turns: older, least: Math.max(1, least) };

  const steps = stepsToShorten(turn, room * TARGET - fixed - recapped - sum(sizes));
  if (steps > 0 && !turn.steps[steps - 1]?.shortened) return { kind: 'shorten', steps, skip: 0 };

  // With no turn left this redoes the summary alone, which was written for a larger budget.
  const summaryTooLong = state.summary && !omitted?.summaryToo && textTokens(state.summary.text) > summary + 1;
  if (sizes.length > 0 || summaryTooLong) return { kind: 'summarize', turns: sizes.length, least: sizes.length };

  const skip = Math.floor(turn.steps.length / 2);
  if (skip > 0) return { kind: 'shorten', steps: skip, skip };
  if (request.estimate <= contextTokens) return { kind: 'fits' };
  return turn.steps[0] && !turn.steps[0].shortened ? { kind: 'shorten', steps: 1, skip: 0 } : { kind: 'exhausted' };
}

/** A smaller budget for a request that the provider found too long. It halves the part that can be shrunk. */
export function halvedBudget(state: SessionState, request: { frame: Frame; estimate: number }): number {
  const fixed = frameTokens(request.frame) + turnTokens({ ...openRun(state).turn, steps: [] });
  return Math.ceil(((fixed + request.estimate) / 2) * state.tokenScale);
}

/** For an endpoint agent: how many of the oldest turns to forget, so that its history stays within the budget. */
export function turnsToForget(state: SessionState, contextTokens: number): number {
  const sizes = state.turns.map(turnTokens);
  const least = oldestOver(sizes, contextTokens);
  return least && Math.min(oldestOver(sizes, contextTokens * TARGET), Math.max(least, sizes.length - 1));
}
