/**
 * Finds what in a request a provider refuses, whatever words it uses, by sending parts of that request as probes.
 * Nothing in the history is changed on a guess.
 */
import { history } from '../../../shared/session/context.ts';
import { turnTokens } from '../../../shared/session/context-window.ts';
import type { Withheld } from '../../../shared/session/entries.ts';
import { shortenTurn } from '../../../shared/session/shorten.ts';
import { openRun, type SessionState, sentTurns, type Turn } from '../../../shared/session/state.ts';
import { withoutOutsideContent } from '../../../shared/session/withhold.ts';
import type { Fault, Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { tokensLeft } from '../run/tree-limits.ts';
import { PROBE_PROMPT, recordProbe } from './probe.ts';
import { callWithRetries, isFault, type Question } from './retry.ts';

export const PROBE_TURN: Turn = { prompt: PROBE_PROMPT, files: [], steps: [] };

export type Diagnosis =
  /** The earlier turns are not at fault, or the probes could not tell. */
  | { kind: 'elsewhere' }
  /** Each part passes, and the whole does not. */
  | { kind: 'size' }
  | ({ kind: 'content' } & Pick<Withheld, 'what' | 'turn'>);

const ELSEWHERE: Diagnosis = { kind: 'elsewhere' };

/** A part of the history that can be sent without the rest. */
type Suspect = Turn | 'summary';

/** A probe failed for some other reason than its content, so nothing can be concluded. */
class InconclusiveError extends Error {}

/** Sends a request only to see whether it is refused, and records what it is billed. */
export async function sendProbe(scope: ActionScope, probe: Question, signal = scope.signal): Promise<Reply | Fault> {
  const { answer } = await callWithRetries(scope, [probe], signal);
  await recordProbe(scope, probe.model, answer);
  scope.signal.throwIfAborted();
  return answer;
}

async function passes(scope: ActionScope, question: Question, sent: Suspect[], turn = PROBE_TURN): Promise<boolean> {
  const { state, open } = scope.writer;
  if ((await tokensLeft(scope)) <= 0) throw new InconclusiveError();
  const trial: SessionState = {
    ...state,
    summary: sent.includes('summary') ? state.summary : undefined,
    turns: sent.filter((suspect) => suspect !== 'summary'),
    open: { ...open, omitted: undefined, turn },
  };
  const probe = { ...question, ...history(trial, ''), cache: false, beforeSend: undefined, onText: undefined };
  const answer = await sendProbe(scope, probe);
  if (!isFault(answer)) return answer.finish !== 'refusal';
  if (['refused', 'filtered', 'media', 'overflow'].includes(answer.kind)) return false;
  throw new InconclusiveError();
}

type Probe = (sent: Suspect[], turn?: Turn) => Promise<boolean>;

/** Halves a list that is refused, for as long as one of its halves is refused too. */
async function narrow(probe: Probe, refused: Suspect[]): Promise<Suspect[]> {
  if (refused.length === 1) return refused;
  const middle = Math.floor(refused.length / 2);
  for (const half of [refused.slice(middle), refused.slice(0, middle)]) {
    if (!(await probe(half))) return narrow(probe, half);
  }
  return refused;
}

/** A harmless turn of the same size. */
function filler(turn: Turn): Turn {
  return { prompt: 'and '.repeat(turnTokens(turn)), files: [], steps: [], cutOff: 'cancelled' };
}

async function findCause(state: SessionState, probe: Probe, filtered: boolean): Promise<Diagnosis> {
  const { turn, omitted } = openRun(state);
  const suspects: Suspect[] = [
    ...(state.summary && !omitted?.summaryToo ? (['summary'] as const) : []),
    ...sentTurns(state),
  ];

  if (suspects.length === 0 || (await probe(suspects))) {
    if (filtered || suspects.length + turn.steps.length === 0) return ELSEWHERE;
    const smallest = shortenTurn(turn, { steps: turn.steps.length, skip: 0 });
    return (await probe([], smallest)) ? { kind: 'size' } : ELSEWHERE;
  }
  // If a request with no history is refused too, the cause is in the instructions, tools or settings.
  if (!(await probe([]))) return ELSEWHERE;

  const narrowed = await narrow(probe, suspects);
  const culprit = narrowed.at(-1) as Suspect;
  if (!filtered && narrowed.length > 1) return { kind: 'size' };
  if (culprit === 'summary') return { kind: 'content', what: 'summary' };
  if (!filtered && !(await probe([filler(culprit)]))) return { kind: 'size' };
  const isEnough = await probe(narrowed.with(-1, withoutOutsideContent(culprit)));
  return {
    kind: 'content',
    what: isEnough && !culprit.withheld ? 'results' : 'turn',
    turn: state.turns.indexOf(culprit),
  };
}

/** `filtered` says that a content filter refused the request, which rules its size out. */
export async function diagnose(
  scope: ActionScope,
  question: Question,
  { filtered }: { filtered: boolean },
): Promise<Diagnosis> {
  try {
    return await findCause(scope.writer.state, (sent, turn) => passes(scope, question, sent, turn), filtered);
  } catch (error) {
    if (error instanceof InconclusiveError) return ELSEWHERE;
    throw error;
  }
}
