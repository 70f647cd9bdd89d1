/** What becomes of a model's reply: a step with calls, the run's answer, or another try. */
import type { RunError, Usage } from '../../../shared/contract/runs.ts';
import { isBlank } from '../../../shared/contract/text.ts';
import { callsOf, type Step, type StepPart, textOf } from '../../../shared/session/entries.ts';
import { outcomeOf } from '../../../shared/session/next.ts';
import { revisionOf } from '../../../shared/store/records.ts';
import type { Offer } from '../calls/offer.ts';
import { planStep } from '../calls/plan.ts';
import type { Reply } from '../models/types.ts';
import { type ActionResult, CONTINUE, endWith, failWith } from '../run/action.ts';
import type { ActionScope } from '../run/scope.ts';
import { recordUsage } from '../run/tree-limits.ts';
import { discard } from './discard.ts';
import { hasDefaultLimit } from './model-choice.ts';
import type { Question } from './retry.ts';
import { checkAnswer, correctionFor, invalidOutput } from './structured-output.ts';

const MOST_CORRECTIONS = 2;
/** A call that began with this share of the invocation left would gain little from another invocation. */
const NEARLY_ALL = 0.8;

const EMPTY_REPLY: RunError = {
  code: 'empty_reply',
  detail: 'The model answered twice with no text. Send the prompt again, reword it, or use another model.',
  retryable: true,
};

const TOO_SLOW: RunError = {
  code: 'model_timeout',
  detail:
    "One model call outlasted a whole invocation of the worker. Lower the agent's maxOutputTokens or reasoningEffort, or split the task.",
  retryable: false,
};

/** What a step's entry keeps about the request that was answered. */
export type RequestFacts = Pick<Step, 'estimate' | 'frame' | 'prefix' | 'mediaRefused' | 'warnings'>;

/** What a model call had produced when it was cut off. */
export interface Interrupted {
  model: string;
  text: string;
  usage: Usage;
  /** The share of the invocation's time that was left when it began. */
  timeShare?: number;
}

/** Accounts for a call that the stop signal cut off. A stopped run keeps the text, so that the next turn knows of it. */
export async function afterInterruption(scope: ActionScope, call: Interrupted): Promise<ActionResult> {
  const { model, text, usage, timeShare = 0 } = call;
  const cause = scope.stopCause();
  if (!cause || cause === 'lost') return CONTINUE;
  if (cause === 'deleted') {
    await discard(scope, { reason: 'broken', model, usage, detail: 'The thread was deleted.' });
    return CONTINUE;
  }
  if (cause === 'invocation') {
    const isLast = timeShare >= NEARLY_ALL || scope.writer.open.discards?.includes('timeout');
    await discard(scope, { reason: 'timeout', model, usage, detail: "The call outlasted the worker's invocation." });
    return isLast ? failWith(TOO_SLOW) : { kind: 'handOff' };
  }
  await recordUsage(scope, usage, { delegates: false });
  const parts: StepPart[] = isBlank(text) ? [] : [{ type: 'text', text }];
  return endWith(outcomeOf(cause), { step: { model, agentVersion: revisionOf(scope.agent).number, parts, usage } });
}

/** Whether the reply hit the default output limit after spending some of it on reasoning. */
function isStarved({ maxOutputTokens }: Question, { finish, parts, usage }: Reply): boolean {
  const reasoned = usage.reasoningTokens > 0 || parts.length === 0 || parts.some(({ type }) => type === 'reasoning');
  return finish === 'length' && reasoned && hasDefaultLimit(maxOutputTokens);
}

export async function afterReply(
  scope: ActionScope,
  { question, offer, facts }: { question: Question; offer: Offer; facts: RequestFacts },
  reply: Reply,
): Promise<ActionResult> {
  const { open } = scope.writer;
  const { model, outputSchema } = question;
  const { usage, finish } = reply;
  const text = textOf(reply.parts.filter((part) => part.type !== 'call'));
  if (await scope.isStopped()) return afterInterruption(scope, { model, text, usage });

  if (isStarved(question, reply)) {
    const detail = 'Reasoning used up the default output limit, so the model is asked again with a higher one.';
    await discard(scope, { reason: 'starved', model, usage, detail });
    return CONTINUE;
  }
  const answer = isBlank(text) ? open.lastText : text;
  if (finish === 'done' && answer === undefined && !reply.parts.some(({ type }) => type === 'call')) {
    await discard(scope, { reason: 'empty', model, usage, detail: 'The reply had no text and no call.' });
    return open.discards?.includes('empty') ? failWith(EMPTY_REPLY) : CONTINUE;
  }

  // The last call of a reply that was cut short may be half written, so none of them runs.
  const written = finish === 'length' ? reply.parts.filter((part) => part.type !== 'call') : reply.parts;
  const { parts, warnings: planned } = await planStep(scope, offer, written);
  const calls = callsOf(parts);
  await recordUsage(scope, usage, { delegates: calls.some((call) => call.child) });
  const warnings = [...(facts.warnings ?? []), ...offer.warnings, ...planned, ...reply.warnings];
  const step: Step = {
    ...facts,
    model,
    agentVersion: revisionOf(scope.agent).number,
    prefix: parts.some((part) => part.type === 'reasoning') ? facts.prefix : undefined,
    parts,
    usage,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
  if (finish === 'length') return endWith({ status: 'incomplete', limit: 'maxOutputTokens' }, { step });
  if (calls.length > 0) return appendStep(scope, step);
  if (!outputSchema) return endWith({ status: 'completed' }, { step });

  const checked = await checkAnswer(outputSchema, answer ?? '');
  if ('json' in checked) return endWith({ status: 'completed' }, { step, json: checked.json });
  if ((open.corrections ?? 0) >= MOST_CORRECTIONS) return failWith(invalidOutput(checked.problem), { step });
  return appendStep(scope, { ...step, correction: correctionFor(checked.problem) });
}

async function appendStep({ writer, run, liveText }: ActionScope, step: Step): Promise<ActionResult> {
  await writer.append(run.id, () => ({ type: 'step', step }));
  liveText.begin();
  return CONTINUE;
}
