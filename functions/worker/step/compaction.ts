import type { Usage } from '../../../shared/contract/runs.ts';
import { isBlank } from '../../../shared/contract/text.ts';
import { type Fit, longestSummaryTokens, roomOf, summaryTokens } from '../../../shared/session/context-window.ts';
import { type Compacted, textOf, type Withheld } from '../../../shared/session/entries.ts';
import { listing, rememberedDeliverables } from '../../../shared/session/files.ts';
import { deadlineOf } from '../../../shared/session/next.ts';
import type { SessionState } from '../../../shared/session/state.ts';
import { SUMMARY_INSTRUCTIONS, summaryMessages, summaryPlan } from '../../../shared/session/summary.ts';
import { messageTokens, textTokens } from '../../../shared/session/tokens.ts';
import type { Fault, Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { recordUsage, tokensLeft } from '../run/tree-limits.ts';
import { PROBE_TURN, sendProbe } from './diagnose.ts';
import { discard } from './discard.ts';
import { outputLimit } from './model-choice.ts';
import { callWithRetries, isFault, type Question } from './retry.ts';

/** One deliverable is listed for this many tokens of context, so the list takes about a tenth of it at most. */
const ROOM_PER_LISTED = 200;
const LONGEST_SUMMARY_MS = 300_000;
const REFUSED = "The provider's filter refused to write the summary.";

type Summarize = Extract<Fit, { kind: 'summarize' }>;

export interface Compaction {
  models: string[];
  /** The tokens that the step's request may have. */
  contextTokens: number;
  wanted: Summarize | Extract<Fit, { kind: 'shorten' }>;
}

/** Summarising may take half of the time that the run had left when the step began. The rest is for the step. */
function summaryMsLeft({ writer, limits, services, time }: ActionScope): number {
  const { open } = writer;
  const halfway = ((open.promptedAt ?? open.startedAt) + deadlineOf(open, limits)) / 2;
  return Math.floor(Math.min(halfway - services.now(), time.leftMs * 0.9, LONGEST_SUMMARY_MS));
}

/**
 * Says why a reply is unusable as a summary, if it is. A long one is not trimmed, as that would lose facts silently.
 */
function flawOf({ finish }: Reply, text: string, mostTokens: number): string | undefined {
  if (finish === 'length') return 'The summary was cut off at the output limit.';
  if (finish === 'refusal' || isBlank(text)) return 'The model wrote no summary.';
  return textTokens(text) > mostTokens ? 'The summary was too long to keep.' : undefined;
}

function isFiltered(answer: Reply | Fault): boolean {
  return isFault(answer) ? answer.kind === 'filtered' : answer.finish === 'refusal';
}

/**
 * Handles a filter's refusal to summarise the oldest turn. That turn is too old to be sent in a step, where a diagnosis
 * would find it, so it would block every later summary. It is withheld if the same request passes with a harmless turn
 * in its place.
 */
async function blameOldestTurn(
  scope: ActionScope,
  { question, room, signal }: { question: Question; room: number; signal: AbortSignal },
): Promise<Withheld | undefined> {
  const { state } = scope.writer;
  const harmless = summaryPlan({ ...state, summaryDraft: undefined, turns: [PROBE_TURN] }, 1, room);
  const probe = { ...question, messages: summaryMessages(harmless, summaryTokens(room)) };
  const answer = await sendProbe(scope, probe, signal);
  const [oldest] = state.turns;
  if (!oldest || isFault(answer) || isFiltered(answer)) return undefined;
  const hasOutsideContent = oldest.files.length > 0 || oldest.steps.some(({ results }) => results.length > 0);
  const what = hasOutsideContent && !oldest.withheld ? 'results' : 'turn';
  return { type: 'withheld', what, turn: 0, cause: 'The provider refused to summarise this content.' };
}

/** Asks for a summary once, and returns the entry to append. Undefined means that it should be tried again. */
async function summarize(
  scope: ActionScope,
  given: Compaction,
  wanted: Summarize,
): Promise<Compacted | Withheld | undefined> {
  const { state, open } = scope.writer;
  const omit = (cause: string): Compacted => {
    const summaryToo = wanted.turns === 0 || undefined;
    return { type: 'compacted', method: 'omitted', turns: wanted.least, summaryToo, cause };
  };
  if (open.omitted) return omit('Summarising has already stopped in this run.');

  const room = roomOf(state, given.contextTokens);
  const plan = summaryPlan(state, wanted.turns, room);
  const isSecondTry = Boolean(open.discards?.includes('summary'));
  const length = summaryTokens(room);
  const messages = summaryMessages(plan, isSecondTry ? length / 2 : length);
  const allowedMs = summaryMsLeft(scope);
  if (allowedMs <= 0) return omit('Summarising has had its share of timeoutSeconds; the next run goes on with it.');
  if ((await tokensLeft(scope)) < messageTokens(messages) * state.tokenScale + length + given.contextTokens) {
    return omit('Summarising would leave the step too little of maxTotalTokens.');
  }

  const questions = given.models.map((model) => ({
    model,
    system: SUMMARY_INSTRUCTIONS,
    tools: [],
    messages,
    // A model may reason at any length before it writes.
    maxOutputTokens: Math.max(longestSummaryTokens(Math.min(room, 32_000)), outputLimit(scope, model)),
    temperature: scope.agent.temperature,
    cache: false,
  }));
  const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(allowedMs)]);
  const { question, answer } = await callWithRetries(scope, questions, signal);
  const { model } = question;
  const reject = (usage: Usage, detail: string): Promise<void> =>
    discard(scope, { reason: 'summary', model, usage, detail });

  if (isFiltered(answer) && plan.turns > 0) {
    if (!isFault(answer)) await discard(scope, { reason: 'refused', model, usage: answer.usage, detail: REFUSED });
    // Halving summarises the turns before the refused one, until that is the oldest.
    if (plan.turns > 1 && !state.summaryDraft) {
      return summarize(scope, given, { ...wanted, turns: Math.floor(plan.turns / 2) });
    }
    const withheld = plan.turns === 1 ? await blameOldestTurn(scope, { question, room, signal }) : undefined;
    return withheld ?? omit(`Summarising failed. ${REFUSED}`);
  }
  if (isFault(answer)) {
    if (answer.kind !== 'aborted') return omit(`Summarising failed: ${answer.error.detail}`);
    if (answer.usage && scope.stopCause() !== 'lost') await reject(answer.usage, 'The summary was broken off.');
    scope.signal.throwIfAborted();
    return omit('Summarising failed: the model did not answer in time.');
  }
  const text = textOf(answer.parts.filter((part) => part.type !== 'call')).trim();
  // A summary that is redone only to make it shorter must come out shorter, or it would be redone for ever.
  const flaw = flawOf(answer, text, plan.turns === 0 ? length : longestSummaryTokens(room));
  if (flaw) {
    await reject(answer.usage, flaw);
    return isSecondTry ? omit(`Summarising failed twice. ${flaw}`) : undefined;
  }

  await recordUsage(scope, answer.usage, { delegates: false });
  const { turns, redo, offset } = plan;
  const billed = { type: 'compacted', model, usage: answer.usage } as const;
  return plan.isLast
    ? { ...billed, method: 'summarized', turns, summary: text }
    : { ...billed, method: 'summarizing', draft: { text, turns, redo, offset } };
}

/**
 * Lists the session's deliverables. Once content has been withheld it only counts them, because a file's name may be
 * what the provider refused, and each new summary would then be withheld too.
 */
function listingOf(state: SessionState, most: number): string | undefined {
  if (!state.withheld) return listing(state, most);
  const { length } = rememberedDeliverables(state);
  return length > 0 ? `This session has ${length} deliverables.` : undefined;
}

/**
 * Does what `fitting` asked for, and appends it to the log, so that no crash or limit loses the work. If summarising
 * fails, only this run goes without the oldest turns. The session keeps them.
 */
export async function compact(scope: ActionScope, compaction: Compaction): Promise<void> {
  const { wanted, contextTokens } = compaction;
  const entry: Compacted | Withheld | undefined =
    wanted.kind === 'summarize'
      ? await summarize(scope, compaction, wanted)
      : { type: 'compacted', method: 'shortened', steps: wanted.steps, skip: wanted.skip };
  if (!entry) return;
  if (entry.type === 'withheld') return scope.writer.append(scope.run.id, () => entry);
  const most = Math.ceil(roomOf(scope.writer.state, contextTokens) / ROOM_PER_LISTED);
  await scope.writer.append(scope.run.id, (state) => ({ ...entry, listing: listingOf(state, most) }));
  scope.measure({ Compactions: 1 });
}
