import type { Usage } from '../../../shared/contract/runs.ts';
import { isBlank } from '../../../shared/contract/text.ts';
import { type Fit, longestSummaryTokens, roomOf, summaryTokens } from '../../../shared/session/context-window.ts';
import { type Compacted, textOf } from '../../../shared/session/entries.ts';
import { listing } from '../../../shared/session/files.ts';
import { deadlineOf } from '../../../shared/session/next.ts';
import { SUMMARY_INSTRUCTIONS, summaryMessages, summaryPlan } from '../../../shared/session/summary.ts';
import { messageTokens, textTokens } from '../../../shared/session/tokens.ts';
import type { Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { recordUsage, tokensLeft } from '../run/tree-limits.ts';
import { discard } from './discard.ts';
import { outputLimit } from './model-choice.ts';
import { callWithRetries, isFault } from './retry.ts';

/** The list of deliverables takes about a tenth of the context at most. */
const ROOM_PER_LISTED = 200;
const LONGEST_SUMMARY_MS = 300_000;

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

/** Why a reply cannot stand for the turns. Cutting it to size would lose facts without a trace. */
function flawOf({ finish }: Reply, text: string, mostTokens: number): string | undefined {
  if (finish === 'length') return 'The summary was cut off at the output limit.';
  if (finish === 'refusal' || isBlank(text)) return 'The model wrote no summary.';
  return textTokens(text) > mostTokens ? 'The summary was too long to keep.' : undefined;
}

/** Makes one model call. Undefined asks for another try. */
async function summarize(scope: ActionScope, given: Compaction, wanted: Summarize): Promise<Compacted | undefined> {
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
    cache: false,
  }));
  const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(allowedMs)]);
  const { question, answer } = await callWithRetries(scope, questions, signal);
  const { model } = question;
  const reject = (usage: Usage, detail: string): Promise<void> =>
    discard(scope, { reason: 'summary', model, usage, detail });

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
 * Takes one stride towards what `fitting` asked for, and stores it, so that no crash or limit loses the work. A summary
 * that cannot be had costs this run its oldest turns, and the session nothing.
 */
export async function compact(scope: ActionScope, compaction: Compaction): Promise<void> {
  const { wanted, contextTokens } = compaction;
  const entry: Compacted | undefined =
    wanted.kind === 'summarize'
      ? await summarize(scope, compaction, wanted)
      : { type: 'compacted', method: 'shortened', steps: wanted.steps, skip: wanted.skip };
  if (!entry) return;
  const most = Math.ceil(roomOf(scope.writer.state, contextTokens) / ROOM_PER_LISTED);
  await scope.writer.append(scope.run.id, (state) => ({ ...entry, listing: listing(state, most) }));
  scope.measure({ Compactions: 1 });
}
