import { type Frame, frameHash, history } from '../../../shared/session/context.ts';
import { fitting } from '../../../shared/session/context-window.ts';
import { frameTokens, messageTokens } from '../../../shared/session/tokens.ts';
import { unsentMediaWarnings } from '../../../shared/session/warnings.ts';
import { withoutMedia } from '../../../shared/session/withhold.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import { type Offer, offerOf } from '../calls/offer.ts';
import { toolsOf } from '../calls/toolbox.ts';
import { REFUSED_CONTENT } from '../models/faults.ts';
import { type ActionResult, CONTINUE, endWith, failWith } from '../run/action.ts';
import type { ActionScope } from '../run/scope.ts';
import { tokensLeft } from '../run/tree-limits.ts';
import { compact } from './compaction.ts';
import { discard } from './discard.ts';
import { modelsOf, outputLimit } from './model-choice.ts';
import { type Refusal, Remedies } from './remedies.ts';
import { afterInterruption, afterReply, type RequestFacts } from './reply.ts';
import { callWithRetries, isFault, type Question } from './retry.ts';
import { outputSchemaOf, withSchemaStated } from './structured-output.ts';

const MEDIA_GUESS = 'The provider refused the request, and took it with only the names of its images and PDFs.';
const MEDIA_MISSING = "An earlier turn's file is missing from the bucket.";

/** A request for one model (`question`), and the facts about it that are stored with the step (`asked`). */
interface Composed {
  question: Question;
  facts: RequestFacts & { estimate: number };
}

/**
 * Takes one step: makes the request fit the context, asks the model, and stores its reply. If the provider refuses the
 * request, `Remedies` changes it and it is sent again, until no change is left to try.
 */
export async function modelStep(scope: ActionScope): Promise<ActionResult> {
  const { usable: models, unusable } = modelsOf(scope);
  if (models.length === 0) return failWith({ code: 'model_unavailable', detail: unusable.join(' '), retryable: false });

  const toolbox = await toolsOf(scope);
  const remedies = new Remedies(scope);
  const warnings = [...unusable];
  for (;;) {
    if ((await tokensLeft(scope)) <= 0) return endWith({ status: 'incomplete', limit: 'maxTotalTokens' });
    const offer = offerOf(scope, toolbox);
    const requests = models.map((model) => compose(scope, model, offer, remedies));
    // The agent's model and each fallback get a request of their own. If the largest fits, they all do.
    const { question, facts } = requests.reduce((a, b) => (b.facts.estimate > a.facts.estimate ? b : a));
    const contextTokens = remedies.overflow?.contextTokens ?? scope.contextTokens;
    const fit = fitting(scope.writer.state, { frame: question, estimate: facts.estimate }, contextTokens);

    if (fit.kind === 'summarize' || fit.kind === 'shorten') {
      await compact(scope, { models, contextTokens, wanted: fit });
      // After the provider has found the request too long, the reduced budget exists only in this worker's memory. A
      // hand-off would lose it.
      if (!remedies.overflow && !scope.time.canStart()) return { kind: 'handOff' };
    } else if (fit.kind !== 'fits') {
      return remedies.overflow ? failWith(remedies.overflow.refusal.error) : doesNotFit(scope, fit);
    } else {
      try {
        const result = await ask(scope, { requests, offer, warnings });
        if (!('refusal' in result)) return result;
        if (!(await remedies.respondTo(result.refusal, result.question))) return failWith(result.refusal.error);
      } catch (error) {
        // A missing file of an earlier turn must not fail this run and all later ones. The run's own file does fail it.
        if (!(error instanceof MissingObjectError) || remedies.media) throw error;
        remedies.media = 'earlier';
        warnings.push(MEDIA_MISSING);
      }
    }
  }
}

function compose(scope: ActionScope, model: string, offer: Offer, remedies: Remedies): Composed {
  const { agent, writer, request } = scope;
  const outputSchema = outputSchemaOf(scope);
  const frame: Frame = { model, system: withSchemaStated(agent.instructions, outputSchema), tools: offer.specs };
  // `history` keeps a step's reasoning only if the frame's hash is unchanged since that step. An empty hash matches no
  // step, so it drops all reasoning.
  const hash = remedies.withoutReasoning ? '' : frameHash(frame);
  const { messages, prefix } = history(withoutMedia(writer.state, remedies.media), hash);
  const warnings = [
    ...(remedies.mediaForThisStepOnly ? [MEDIA_GUESS] : []),
    ...unsentMediaWarnings(writer.state, remedies.media),
  ];
  const media = { warnings, mediaRefused: remedies.mediaForThisStepOnly ? undefined : remedies.media };
  return {
    question: {
      ...frame,
      messages,
      maxOutputTokens: outputLimit(scope, model),
      temperature: agent.temperature,
      reasoningEffort: agent.reasoningEffort,
      outputSchema,
      // Writing to a provider's cache costs extra. An isolated run with no tools has no later request to read it.
      cache: request.mode !== 'isolated' || frame.tools.length > 0,
    },
    facts: { estimate: frameTokens(frame) + messageTokens(messages), frame: hash, prefix, ...media },
  };
}

/** Calls the model, and handles its reply. A refusal is returned, so that the caller can look for a remedy. */
async function ask(
  scope: ActionScope,
  { requests, offer, warnings }: { requests: Composed[]; offer: Offer; warnings: string[] },
): Promise<ActionResult | { refusal: Refusal; question: Question }> {
  const { writer, liveText, time } = scope;
  let timeShare = 0;
  const live: Partial<Question> = {
    async beforeSend() {
      timeShare = time.shareLeft;
      liveText.begin(writer.state.seq + 1);
    },
    onText: (delta, type) => liveText.add(delta, type),
  };
  const questions = requests.map(({ question }) => ({ ...question, ...live }));
  const { question, answer, warnings: passedOver } = await callWithRetries(scope, questions);
  const { model } = question;

  if (isFault(answer)) {
    if (answer.kind !== 'aborted') return { refusal: answer, question };
    const { partial: text = '', usage } = answer;
    return usage ? afterInterruption(scope, { model, text, usage, timeShare }) : CONTINUE;
  }
  if (answer.finish === 'refusal') {
    await discard(scope, { reason: 'refused', model, usage: answer.usage, detail: REFUSED_CONTENT.detail });
    return { refusal: { kind: 'filtered', said: '', error: REFUSED_CONTENT }, question };
  }
  const { facts } = requests[questions.indexOf(question)] as Composed;
  const all = [...warnings, ...passedOver, ...(facts.warnings ?? [])];
  return afterReply(scope, { question, offer, facts: { ...facts, warnings: all } }, answer);
}

function doesNotFit({ writer, contextTokens }: ActionScope, fit: { kind: string; tokens?: number }): ActionResult {
  if (writer.open.stepCount > 0) return endWith({ status: 'incomplete', limit: 'contextTokens' });
  const need = fit.tokens ? `about ${fit.tokens} tokens` : 'more room';
  const detail = `The prompt, with the agent's instructions and tools, needs ${need}, and the agent's contextTokens is ${contextTokens}. Shorten the prompt, send the bulk in "files", or raise contextTokens.`;
  return failWith({ code: 'prompt_too_large', detail, retryable: false });
}
