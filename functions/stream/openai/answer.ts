import type { ChatCompletion } from '../../../shared/contract/chat.ts';
import { Problem, type ProblemCode } from '../../../shared/contract/problem.ts';
import type { Run } from '../../../shared/contract/runs.ts';
import { callsHolding, type Waiting, waitingNote } from '../../../shared/contract/waiting-note.ts';
import type { Call } from '../../../shared/http/call.ts';
import { openAiError } from '../../../shared/http/errors.ts';
import { findRun, noSuchThread } from '../../../shared/runs/find.ts';
import type { Submitted } from '../../../shared/runs/submit.ts';
import { waitUntilBlocked } from '../../../shared/runs/wait.ts';
import { textOf } from '../../../shared/session/entries.ts';
import { threadUrl, viewRun } from '../../../shared/views/run.ts';
import { follow } from '../follow.ts';
import type { ServerEvent } from '../sse.ts';
import { GrowingText } from './text.ts';

type ChatCall = Call<'createChatCompletion'>;
type FinishReason = ChatCompletion['choices'][number]['finish_reason'];

interface Format {
  /** The answer must be JSON that fits a schema. */
  structured: boolean;
}

/** Failures that the caller mends by sending other messages. Any other is the agent's or its provider's. */
const CALLERS_FAULTS: Record<string, ProblemCode> = {
  prompt_too_large: 'context_exceeded',
  context_too_long: 'context_exceeded',
  content_refused: 'content_refused',
};

export function runHeaders({ baseUrl }: ChatCall, { store, run, replayed }: Submitted): Record<string, string> {
  return {
    'X-Thread-Id': store.ref.id,
    'X-Run-Id': run.id,
    Location: `${threadUrl(baseUrl, store)}/runs/${run.id}`,
    ...(replayed && { 'Idempotent-Replayed': 'true' }),
  };
}

/** Throws if the run has no answer. A client is told to retry only where that joins the same run, and could help. */
function finishOf(call: ChatCall, submitted: Submitted, run: Run): FinishReason {
  if (run.status === 'completed') return 'stop';
  if (run.status === 'incomplete') return 'length';

  const headers = { ...runHeaders(call, submitted), 'X-Should-Retry': 'false' };
  if (run.status === 'cancelled') throw new Problem('run_cancelled', `The run ${run.id} was cancelled.`, headers);
  if (run.error) {
    const { code, detail } = run.error;
    throw new Problem(CALLERS_FAULTS[code] ?? 'run_failed', `The run ${run.id} failed (${code}). ${detail}`, headers);
  }
  const joins = Boolean(call.headers['x-thread-id'] || call.headers['idempotency-key']);
  throw new Problem(
    'run_unfinished',
    `The run goes on, but an answer cannot take over ${call.services.settings.streamSeconds} s; GET ${runHeaders(call, submitted).Location} for its end.`,
    { ...headers, 'X-Should-Retry': String(joins) },
  );
}

/** Stands in for the answer of a run that waits for a person. A caller that expects JSON gets it as an error. */
function noteOf(call: ChatCall, submitted: Submitted, waiting: Waiting, { structured }: Format): string {
  const headers = runHeaders(call, submitted);
  const run = { id: submitted.run.id, thread: submitted.store.ref.id, ...waiting };
  const note = `${waitingNote(call.baseUrl, run)} GET ${headers.Location} for its end.`;
  if (structured) throw new Problem('run_waiting', note, { ...headers, 'X-Should-Retry': 'false' });
  return note;
}

/** Of the whole tree: that is what the answer cost. */
function usageOf({ usage, treeUsage = usage }: Run): ChatCompletion['usage'] {
  return {
    prompt_tokens: treeUsage.inputTokens,
    completion_tokens: treeUsage.outputTokens,
    total_tokens: treeUsage.inputTokens + treeUsage.outputTokens,
    prompt_tokens_details: { cached_tokens: treeUsage.cachedInputTokens },
    completion_tokens_details: { reasoning_tokens: treeUsage.reasoningTokens },
  };
}

function identity({ body }: ChatCall, { run }: Submitted): Pick<ChatCompletion, 'id' | 'created' | 'model'> {
  return { id: `chatcmpl-${run.id}`, created: Math.floor(run.createdAt / 1000), model: body.model };
}

export async function completion(call: ChatCall, submitted: Submitted, format: Format): Promise<ChatCompletion> {
  const { store } = submitted;
  const { run: stored, waiting } = await waitUntilBlocked(store, submitted.run, call.services.settings.streamSeconds);
  const run = await viewRun(call.baseUrl, store, stored);
  const content = waiting ? noteOf(call, submitted, waiting, format) : (run.output ?? '');
  const message = { role: 'assistant', content, refusal: null } as const;
  return {
    ...identity(call, submitted),
    object: 'chat.completion',
    choices: [{ index: 0, message, logprobs: null, finish_reason: waiting ? 'stop' : finishOf(call, submitted, run) }],
    usage: usageOf(run),
    ...waiting,
  };
}

/**
 * It always ends with `[DONE]` or an error: clients take a stream that merely stops for a whole answer. A `structured`
 * answer comes in one piece at the end, because text that turns out to be invalid cannot be taken back.
 */
export async function* chunks(
  call: ChatCall,
  submitted: Submitted,
  { structured }: Format,
): AsyncGenerator<ServerEvent | undefined> {
  const { store } = submitted;
  const chunk = (fields: object): ServerEvent => ({
    data: JSON.stringify({ ...identity(call, submitted), object: 'chat.completion.chunk', ...fields }),
  });
  const choice = (delta: object): ServerEvent =>
    chunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason: null }] });
  const say = (content: string): ServerEvent | undefined => (content ? choice({ content }) : undefined);
  const text = new GrowingText();
  function* close(run: Run, finish: FinishReason, waiting?: Waiting): Generator<ServerEvent> {
    yield chunk({ choices: [{ index: 0, delta: {}, logprobs: null, finish_reason: finish }], ...waiting });
    if (call.body.stream_options?.include_usage) yield chunk({ choices: [], usage: usageOf(run) });
    yield { data: '[DONE]' };
  }

  yield choice({ role: 'assistant', content: '' });
  try {
    const seconds = call.services.settings.streamSeconds;
    for await (const happening of follow(call.workspace, store, submitted.run, { seconds, deltas: !structured })) {
      if (happening.type === 'tick' || happening.type === 'reasoning_delta') {
        yield undefined;
      } else if (happening.type === 'delta') {
        yield say(text.delta(happening));
      } else if (happening.type === 'entry') {
        const { entry } = happening;
        if (!structured && 'step' in entry && entry.step) yield say(text.step(textOf(entry.step.parts)));
      } else if (happening.type === 'pending') {
        const waiting = { pending: happening.pending, blockedBy: happening.blockedBy };
        if (callsHolding(waiting).length === 0) continue;
        yield say(text.step(noteOf(call, submitted, waiting, { structured })));
        const run = await viewRun(call.baseUrl, store, await findRun(store, submitted.run.id));
        return yield* close(run, 'stop', waiting);
      } else {
        const run = await viewRun(call.baseUrl, store, happening.run);
        const finish = finishOf(call, submitted, run);
        yield say(text.end(run.output ?? ''));
        return yield* close(run, finish);
      }
    }
    throw noSuchThread(store.ref.id);
  } catch (error) {
    yield { data: JSON.stringify(openAiError(call.asProblem(error))) };
  }
}
