import type { FinishReason } from 'ai';
import type { PendingCall } from '../../contract/pending.ts';
import type { Deliverable, Run } from '../../contract/runs.ts';
import type { TimelineEntry } from '../../contract/sessions.ts';
import type { RunEvent } from '../events.ts';
import {
  type ChatChunk,
  type ChatMessage,
  type SubAgentProgress,
  type ToolPart,
  toolCallIdOf,
  toolParts,
} from './message.ts';
import { StepText, UNWRITTEN, withDelta } from './step-text.ts';

type Entry<Type> = Extract<TimelineEntry, { type: Type }>;

const FINISH_REASONS: Record<string, FinishReason> = { completed: 'stop', incomplete: 'length', failed: 'error' };

function deliverable(run: string, { name, mediaType, size, version, url }: Deliverable): ChatChunk {
  const session = new URL(url).pathname.split('/').at(-3) ?? '';
  return { type: 'data-deliverable', id: `${session}/${name}`, data: { run, session, name, mediaType, size, version } };
}

/** Turns the events of a run's tree into the chunks of one assistant message. */
export class Reply {
  readonly #thread: string;
  readonly #run: string;
  #step?: StepText;
  readonly #subAgents = new Map<string, SubAgentProgress>();
  /** The tool calls that the message shows: `asked` once put to the user, and `settled` if their result is not to be shown. */
  readonly #calls = new Map<string, 'shown' | 'asked' | 'settled'>();
  #showsWaiting: boolean;

  /** `sofar` is the message, when it goes on after the user has answered. */
  constructor(thread: string, run: string, sofar?: ChatMessage) {
    this.#thread = thread;
    this.#run = run;
    this.#showsWaiting = Boolean(sofar?.parts.some(({ type }) => type === 'data-waiting'));
    for (const part of sofar?.parts ?? [])
      if (part.type === 'data-subagent') this.#subAgents.set(part.data.run, part.data);
    const stateOf = ({ state, approval, providerExecuted }: ToolPart) => {
      if (state.startsWith('output')) return 'settled';
      return approval || !providerExecuted ? 'asked' : 'shown';
    };
    for (const part of toolParts(sofar)) this.#calls.set(part.toolCallId, stateOf(part));
  }

  start(): ChatChunk {
    return {
      type: 'start',
      messageId: this.#run,
      messageMetadata: { thread: this.#thread, run: this.#run, asked: [] },
    };
  }

  *take(run: string, event: RunEvent): Generator<ChatChunk> {
    const isTop = run === this.#run;
    switch (event.type) {
      case 'delta':
      case 'reasoning_delta': {
        const kind = event.type === 'delta' ? 'text' : 'reasoning';
        if (!isTop) return yield* this.#progress(run, withDelta(this.#subAgents.get(run) ?? UNWRITTEN, kind, event));
        const step = yield* this.#openStep();
        return yield* step.show(withDelta(step.written, kind, event));
      }
      case 'started':
        return yield* this.#progress(run, { status: 'running' });
      case 'step':
        return yield* this.#takeStep(event);
      case 'answered':
        return yield* this.#takeAnswer(event);
      case 'tool_result':
        return yield* this.#takeResult(event);
      case 'deliverable':
        return yield deliverable(run, event);
      case 'ended':
        return yield* isTop ? this.#end(event.run) : this.subAgent(event.run);
    }
  }

  /** Shows a sub-agent's run as it is now. */
  *subAgent({ id, parentRun, attachment, status, output, deliverables }: Run): Generator<ChatChunk> {
    if (!this.#subAgents.has(id)) yield* this.#called(parentRun ?? '', attachment ?? '', id);
    yield* this.#progress(id, { status, tools: [], ...(output !== null && { text: output }) });
    for (const file of deliverables) yield deliverable(id, file);
  }

  /** Shows the calls that others must answer. */
  *waitFor(calls: PendingCall[]): Generator<ChatChunk> {
    if (calls.length === 0 && !this.#showsWaiting) return;
    this.#showsWaiting = true;
    yield { type: 'data-waiting', id: 'waiting', data: calls.map(({ name, expiresAt }) => ({ name, expiresAt })) };
  }

  /** Puts calls to the user, and ends the response: the AI SDK sends answers only between two responses. */
  *ask(calls: PendingCall[], after: string | undefined): Generator<ChatChunk> {
    for (const { run, callId, kind, name: toolName, input } of calls) {
      const toolCallId = toolCallIdOf(run, callId);
      if ((this.#calls.get(toolCallId) ?? 'shown') !== 'shown') continue;
      // A call that is not `providerExecuted` goes to `onToolCall`.
      yield { type: 'tool-input-available', toolCallId, toolName, input, providerExecuted: kind !== 'result' };
      if (kind === 'approval') yield { type: 'tool-approval-request', toolCallId, approvalId: toolCallId };
    }
    const asked = calls.map(({ run, callId }) => toolCallIdOf(run, callId));
    yield { type: 'finish', finishReason: 'tool-calls', messageMetadata: { asked, after } };
  }

  *#openStep(): Generator<ChatChunk, StepText> {
    if (!this.#step) yield { type: 'start-step' };
    this.#step ??= new StepText();
    return this.#step;
  }

  *#closeStep(): Generator<ChatChunk> {
    if (!this.#step) return;
    yield* this.#step.close();
    yield { type: 'finish-step' };
    this.#step = undefined;
  }

  *#takeStep({ run, text, reasoning, toolCalls }: Entry<'step'>): Generator<ChatChunk> {
    const written = { text, reasoning: reasoning ?? '' };
    if (run === this.#run) {
      yield* (yield* this.#openStep()).show(written);
      yield* this.#closeStep();
    }
    yield* this.#progress(run, { ...written, tools: toolCalls.map(({ name }) => name) });
    for (const { id, name: toolName, input, childRun } of toolCalls) {
      if (run === this.#run) {
        const toolCallId = toolCallIdOf(run, id);
        this.#calls.set(toolCallId, 'shown');
        yield { type: 'tool-input-available', toolCallId, toolName, input, providerExecuted: true };
      }
      if (childRun) yield* this.#called(run, toolName, childRun);
    }
  }

  *#takeAnswer({ run, callId, name, answer, reason, childRun }: Entry<'answered'>): Generator<ChatChunk> {
    const toolCallId = toolCallIdOf(run, callId);
    const state = this.#calls.get(toolCallId);
    if (state && answer !== 'result') {
      const approvalId = toolCallId;
      if (state === 'shown') yield { type: 'tool-approval-request', toolCallId, approvalId };
      yield {
        type: 'tool-approval-response',
        approvalId,
        approved: answer === 'approved',
        reason: reason ?? undefined,
      };
    }
    if (state && answer === 'denied') {
      this.#calls.set(toolCallId, 'settled');
      yield { type: 'tool-output-denied', toolCallId };
    }
    if (childRun) yield* this.#called(run, name, childRun);
  }

  *#takeResult({ run, callId, output, isError }: Entry<'tool_result'>): Generator<ChatChunk> {
    const toolCallId = toolCallIdOf(run, callId);
    if ((this.#calls.get(toolCallId) ?? 'settled') === 'settled') return;
    yield isError
      ? { type: 'tool-output-error', toolCallId, errorText: output }
      : { type: 'tool-output-available', toolCallId, output };
  }

  *#called(parentRun: string, name: string, run: string): Generator<ChatChunk> {
    this.#subAgents.set(run, { run, parentRun, name, status: 'queued', ...UNWRITTEN, tools: [] });
    yield* this.#progress(run, {});
  }

  /** Does nothing for the top run, which is no sub-agent. */
  *#progress(run: string, change: Partial<SubAgentProgress>): Generator<ChatChunk> {
    const before = this.#subAgents.get(run);
    if (!before) return;
    const data = { ...before, ...change };
    this.#subAgents.set(run, data);
    yield { type: 'data-subagent', id: run, data };
  }

  *#end({ status, error, warnings, usage, treeUsage = usage, object }: Run): Generator<ChatChunk> {
    yield* this.#closeStep();
    yield* this.waitFor([]);
    const messageMetadata = { status, error, warnings, usage: treeUsage, object };
    yield { type: 'finish', finishReason: FINISH_REASONS[status] ?? 'other', messageMetadata };
    if (error) yield { type: 'error', errorText: `${error.detail} (${error.code})` };
  }
}

/** The chunks as a stream that reads them only as they are wanted. Cancelling it calls `onCancel`. */
export function streamOf(
  chunks: Iterator<ChatChunk> | AsyncIterator<ChatChunk>,
  onCancel?: () => void,
): ReadableStream<ChatChunk> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: onCancel,
  });
}
