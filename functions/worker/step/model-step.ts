import { whyUnavailable } from '../../../shared/runtime/providers.ts';
import { type Frame, frameHash, history, type Message } from '../../../shared/session/context.ts';
import { fitting, halvedBudget } from '../../../shared/session/context-window.ts';
import { callsOf, type Step } from '../../../shared/session/entries.ts';
import { withoutMedia } from '../../../shared/session/fold.ts';
import { frameTokens, messageTokens } from '../../../shared/session/tokens.ts';
import { planStep } from '../calls/plan.ts';
import { type Offer, offerOf, toolsOf } from '../calls/toolbox.ts';
import { REFUSED_CONTENT } from '../models/faults.ts';
import type { Fault, Reply } from '../models/types.ts';
import { type ActionResult, CONTINUE, endWith, failWith } from '../run/action.ts';
import type { ActionScope } from '../run/scope.ts';
import { isOutOfTokens, recordUsage } from '../run/tree-limits.ts';
import { compact } from './compaction.ts';
import { callWithRetries } from './retry.ts';

/** What the step's entry keeps about the request that was answered. */
type Asked = Pick<Step, 'estimate' | 'frame' | 'prefix' | 'mediaRefused'>;

/** What a request gives up after the provider has refused it. */
interface Retreat {
  media?: Step['mediaRefused'];
  reasoning?: true;
}

function holds(messages: Message[], type: 'file' | 'reasoning'): boolean {
  return messages.some(({ content }) => content.some((part) => part.type === type));
}

function compose(
  { writer }: ActionScope,
  frame: Frame,
  without: Retreat,
): { messages: Message[]; asked: Asked & { estimate: number } } {
  // No step was made under the empty frame, so under it all reasoning is stale.
  const hash = without.reasoning ? '' : frameHash(frame);
  const { messages, prefix } = history(withoutMedia(writer.state, without.media), hash);
  const estimate = frameTokens(frame) + messageTokens(messages);
  return { messages, asked: { estimate, frame: hash, prefix, mediaRefused: without.media } };
}

function retreatFrom(fault: Fault, messages: Message[]): Retreat | undefined {
  if (fault.kind !== 'refused' && fault.kind !== 'media') return undefined;
  if (holds(messages, 'reasoning') && /signature|thinking|reasoning/i.test(fault.said)) return { reasoning: true };
  // Bedrock takes five documents a request. The newest prompt should not lose its own to those before it.
  const newest = messages.findLastIndex(({ role }) => role === 'user');
  if (holds(messages.slice(0, newest), 'file')) return { media: 'earlier' };
  return holds(messages, 'file') ? { media: true } : undefined;
}

async function record(
  scope: ActionScope,
  offer: Offer,
  reply: Reply,
  asked: Asked & { model: string },
): Promise<ActionResult> {
  const { usage, finish } = reply;
  await scope.throwIfStopped();
  // The last call of a reply that was cut short may be half written, so none of them runs.
  const written = finish === 'length' ? reply.parts.filter((part) => part.type !== 'call') : reply.parts;
  const parts = finish === 'refusal' ? [] : await planStep(scope, offer, written);
  const calls = callsOf(parts);
  await recordUsage(scope, usage, { delegates: calls.some((call) => call.child) });
  if (finish === 'refusal') return failWith(REFUSED_CONTENT, { spent: usage });

  const prefix = parts.some((part) => part.type === 'reasoning') ? asked.prefix : undefined;
  const step: Step = {
    ...asked,
    prefix,
    parts,
    usage,
    warnings: offer.warnings.length > 0 ? offer.warnings : undefined,
  };
  if (finish === 'length') return endWith({ status: 'incomplete', limit: 'maxOutputTokens' }, { step });
  if (calls.length === 0) return endWith({ status: 'completed' }, { step });
  await scope.writer.append(scope.run.id, () => ({ type: 'step', step }));
  scope.liveText.begin();
  return CONTINUE;
}

function doesNotFit({ writer, contextTokens }: ActionScope, tokens: number | undefined): ActionResult {
  if (writer.open.stepCount > 0) return endWith({ status: 'incomplete', limit: 'contextTokens' });
  const need = tokens ? `about ${tokens} tokens` : 'more room';
  const detail = `The prompt, with the agent's instructions and tools, needs ${need}, and the agent's contextTokens is ${contextTokens}. Shorten the prompt, send the bulk in "files", or raise contextTokens.`;
  return failWith({ code: 'prompt_too_large', detail, retryable: false });
}

/** Makes room if it must, asks the model once, and stores its reply. */
export async function modelStep(scope: ActionScope): Promise<ActionResult> {
  const { agent, writer, services, request, liveText, limits } = scope;
  const model = agent.model ?? services.settings.models.default;
  const why = whyUnavailable(services.settings.models, model);
  if (why) {
    return failWith({
      code: 'model_unavailable',
      detail: `The agent's model cannot be used: ${why}`,
      retryable: false,
    });
  }
  if (await isOutOfTokens(scope)) return endWith({ status: 'incomplete', limit: 'maxTotalTokens' });

  const toolbox = await toolsOf(scope);
  let without: Retreat = {};
  let overflow: { fault: Fault; budget: number } | undefined;
  for (;;) {
    const offer = offerOf(scope, toolbox);
    const frame: Frame = { model, system: agent.instructions, tools: offer.specs };
    const { messages, asked } = compose(scope, frame, without);
    const sized = { frame, estimate: asked.estimate };
    const budget = overflow?.budget ?? scope.contextTokens;
    const verdict = fitting(writer.state, sized, budget);
    if (verdict.kind === 'summarize' || verdict.kind === 'shorten') {
      await compact(scope, { model, budget }, verdict);
      continue;
    }
    if (verdict.kind !== 'fits') {
      if (overflow) return failWith(overflow.fault.error);
      return doesNotFit(scope, verdict.kind === 'too_large' ? verdict.tokens : undefined);
    }

    const answer = await callWithRetries(scope, {
      ...frame,
      messages,
      maxOutputTokens: limits.maxOutputTokens,
      // Writing to a provider's cache costs extra, and a lone request would never read it.
      cache: request.mode !== 'isolated' || frame.tools.length > 0,
      beforeSend: async () => liveText.begin(writer.state.seq + 1),
      onText: (delta) => liveText.add(delta),
    });
    if (!('error' in answer)) return record(scope, offer, answer, { ...asked, model });

    const retreat = retreatFrom(answer, messages);
    if (retreat) {
      without = { ...without, ...retreat };
    } else if (answer.kind === 'overflow' && !overflow) {
      overflow = { fault: answer, budget: halvedBudget(writer.state, sized) };
    } else {
      return failWith(answer.error);
    }
  }
}
