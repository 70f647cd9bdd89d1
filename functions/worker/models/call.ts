import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import { isOutage } from '../../../shared/store/errors.ts';
import type { Adapter } from './adapters/adapter.ts';
import { Connection } from './connection.ts';
import { replyEvents } from './events.ts';
import { faultOf, kindOf } from './faults.ts';
import { toPrompt, toTools, withResultsApart } from './prompt.ts';
import { masked, type ProviderError, readError } from './provider-error.ts';
import type { Models } from './providers.ts';
import { BrokenReply, endingOf, type Finish, ReplyReader, TOO_LARGE } from './reply.ts';
import { Adaptation, NO_STREAMING, RESULTS_APART } from './retreats.ts';
import type { Fault, ModelRequest, Reply } from './types.ts';
import { truncationWarning, usageOf } from './usage.ts';

interface Call {
  models: Models;
  adapter: Adapter;
  id: string;
  key: string | undefined;
  prompt: LanguageModelV4Prompt;
  adaptation: Adaptation;
}

interface Failure extends Pick<Fault, 'kind' | 'partial' | 'usage'> {
  cause: ProviderError;
}

const ABORTED: Failure = { kind: 'aborted', cause: readError('The call was stopped') };

function classify(thrown: unknown, { adapter, adaptation: { request } }: Call, { fault }: Connection): Failure {
  const cause = readError(thrown);
  if (request.signal.aborted) return ABORTED;
  if (fault === 'oversized') return { kind: 'oversized', cause: readError(TOO_LARGE) };
  if (fault === 'unreachable') return { kind: 'unreachable', cause };
  if (thrown instanceof BrokenReply) return { kind: thrown.kind, cause };
  const hasFiles = request.messages.some(({ content }) => content.some(({ type }) => type === 'file'));
  // These are the AI SDK's names for a request that it cannot put into the provider's format.
  if (thrown instanceof Error && /Unsupported|InvalidPrompt|InvalidArgument/.test(thrown.name)) {
    return { kind: hasFiles && /file|media|image/i.test(cause.words) ? 'media' : 'refused', cause };
  }
  return { kind: adapter.kindOf?.(cause) ?? kindOf(cause, hasFiles), cause };
}

async function maySend({ signal, beforeSend }: ModelRequest): Promise<boolean> {
  try {
    if (!signal.aborted) await beforeSend?.();
    return !signal.aborted;
  } catch (error) {
    if (signal.aborted || (error instanceof Error && error.name === 'AbortError')) return false;
    throw error;
  }
}

/** One request, and its reply. */
async function send(call: Call): Promise<Reply | Failure> {
  const { models, adapter, id, key, prompt, adaptation } = call;
  const { request, retreats } = adaptation;
  const { signal, maxOutputTokens, temperature } = request;
  const connection = new Connection(signal);
  const reader = new ReplyReader(request.onText);
  const options = {
    prompt: retreats.has(RESULTS_APART) ? withResultsApart(prompt) : prompt,
    tools: toTools(request.tools),
    maxOutputTokens,
    temperature,
    abortSignal: connection.signal,
  };
  const { settings } = models;
  const prepared = await adapter.prepare({ id, request, options, retreats, settings, key, fetch: connection.fetch });
  if (!(await maySend(request))) return ABORTED;

  let finish: Finish | undefined;
  try {
    const events = replyEvents(prepared, { adapter, connection, stream: !retreats.has(NO_STREAMING) });
    finish = await reader.read(prepared.amend?.(events) ?? events);
    const usage = usageOf(request, reader.writtenBytes, finish.usage);
    const warnings = [adaptation.warnings, prepared.warnings ?? [], reader.warnings, truncationWarning(request, usage)];
    return { parts: reader.parts, finish: endingOf(finish), usage, warnings: warnings.flat() };
  } catch (thrown) {
    const failure = classify(thrown, call, connection);
    const isBilled = reader.writtenBytes > 0 || failure.kind === 'oversized' || failure.kind === 'aborted';
    if (!isBilled) return failure;
    const partial = reader.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
    return { ...failure, partial, usage: usageOf(request, reader.writtenBytes, finish?.usage) };
  } finally {
    connection.close();
  }
}

/** Whether the request has now been changed in the way that the provider's error asks for. */
function adapt(adaptation: Adaptation, { kind, cause, usage }: Failure): boolean {
  if (usage) return false;
  const said = [cause.words, ...cause.codes].join(' ');
  if (kind === 'overflow') return adaptation.lowerLimit(said);
  // A router that has no provider for a setting answers 404.
  return ['refused', 'media', 'unknown'].includes(kind) && adaptation.retreatFrom(said);
}

/** The secret's name is wrong, say, or the role may not decrypt it. AWS's own words would show a tenant its ARN. */
function keyUnreadable(model: string, error: Error): Fault {
  if (isOutage(error)) throw error;
  const detail = `The key for "${model}" cannot be read (${error.name}). The operator must check that the provider's secret exists, holds the key as text, and can be decrypted by the worker.`;
  const fault = faultOf(model, 'denied', readError(detail));
  return { ...fault, error: { ...fault.error, detail } };
}

/**
 * One try at one model. If the model refuses a setting, it is asked again at once without that. Waiting, falling back
 * and changing the history are for the caller to decide. It throws only if `beforeSend` fails, a file cannot be read,
 * or Secrets Manager is down.
 */
export async function callModel(models: Models, request: ModelRequest): Promise<Reply | Fault> {
  const opened = await models.open(request.model).catch((error) => keyUnreadable(request.model, error));
  if ('error' in opened) return opened;
  const { adapter, id, key } = opened;
  const adaptation = new Adaptation(request, adapter.retreats ?? [], models.refusals);
  const call: Call = { models, adapter, id, key, adaptation, prompt: await toPrompt(request) };
  for (;;) {
    const outcome = await send(call);
    if ('parts' in outcome) {
      adaptation.remember();
      return outcome;
    }
    if (adapt(adaptation, outcome)) continue;
    const { kind, cause, partial, usage } = outcome;
    const shown = { ...cause, words: masked(cause.words, key) };
    return { ...faultOf(request.model, kind, shown, adapter.remedyFor?.(cause)), partial, usage };
  }
}
