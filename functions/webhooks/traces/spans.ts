/** A final run's spans, as a view of its log. Its children have their own, under the spans of its calls. */
import type { Usage } from '../../../shared/contract/runs.ts';
import { callSpanId, modelSpanId, runSpanId } from '../../../shared/runtime/trace.ts';
import {
  type Answered,
  type Call,
  callsOf,
  type Ended,
  type Entry,
  outputOf,
  type Result,
  type Step,
} from '../../../shared/session/entries.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import {
  type Attributes,
  bounded,
  inputMessages,
  modelAttributes,
  outputMessages,
  usageAttributes,
} from './attributes.ts';

export interface SpanEvent {
  name: string;
  at: number;
  attributes?: Attributes;
}

export interface Span {
  id: string;
  parent: string | undefined;
  name: string;
  kind: 'internal' | 'client';
  start: number;
  end: number;
  /** They hold nothing that a user, a model or a tool wrote. With `error.type`, the span has failed. */
  attributes: Attributes;
  /** The attributes that are exported only if the operator asks. */
  content?: Attributes;
  events?: SpanEvent[];
}

interface OpenCall {
  call: Call;
  id: string;
  start: number;
  events: SpanEvent[];
}

/** A request to a model that an entry records. */
interface ModelCall {
  model: string;
  usage: Usage;
  attributes?: Attributes;
  content?: Attributes;
}

/** The model of an endpoint agent's steps. */
const ENDPOINT = 'endpoint';

function stepOf(entry: Entry): Step | undefined {
  return entry.type === 'step' || entry.type === 'ended' ? entry.step : undefined;
}

function finishReason({ status, stopReason }: Ended): string {
  if (status === 'completed') return 'stop';
  if (status === 'failed') return 'error';
  return stopReason === 'maxOutputTokens' ? 'length' : stopReason;
}

function modelCallOf(entry: Entry): ModelCall | undefined {
  if (entry.type === 'discarded') return { ...entry, attributes: { 'subthread.discarded': entry.reason } };
  if (entry.type === 'compacted') {
    const { model, usage } = entry;
    return model && usage ? { model, usage, attributes: { 'subthread.summary': true } } : undefined;
  }
  const step = stepOf(entry);
  if (!step || step.model === ENDPOINT) return undefined;
  const goesOn = callsOf(step.parts).length > 0 ? 'tool_call' : 'stop';
  return {
    ...step,
    attributes: { 'gen_ai.agent.version': step.agentVersion?.toString() },
    content: outputMessages(step.parts, entry.type === 'ended' ? finishReason(entry) : goesOn),
  };
}

/** The log does not say when a request was sent, so its span starts at the run's entry before it. */
function modelSpan({ run, seq, at }: Entry, start: number, { model, usage, attributes, content }: ModelCall): Span {
  const named = modelAttributes(model);
  return {
    id: modelSpanId(run, seq),
    parent: runSpanId(run),
    name: `chat ${named['gen_ai.request.model']}`,
    kind: 'client',
    start,
    end: at,
    attributes: { 'gen_ai.operation.name': 'chat', ...named, ...usageAttributes(usage), ...attributes },
    content,
  };
}

function answerEvent({ answer, answeredAt }: Answered): SpanEvent {
  return { name: 'subthread.answered', at: answeredAt, attributes: { 'subthread.answer': answer } };
}

function callSpan({ call, id, start, events }: OpenCall, result: Entry<Result>): Span {
  const failure = (result.stopped && 'stopped') ?? (call.refused && 'refused') ?? 'tool_error';
  return {
    id,
    parent: runSpanId(result.run),
    name: `execute_tool ${call.name}`,
    kind: 'internal',
    start,
    end: result.at,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': call.name,
      'gen_ai.tool.call.id': call.id,
      'error.type': result.isError && failure,
    },
    content: {
      'gen_ai.tool.call.arguments': bounded(JSON.stringify(call.input)),
      'gen_ai.tool.call.result': bounded(result.text),
    },
    events,
  };
}

/** A run that was cancelled while it was queued has no `ended` entry. */
function runSpan(run: StoredRun, request: RunRequest, ended?: Entry<Ended>, lastStep?: Step): Span {
  const output = ended ? outputOf(ended) : null;
  const model = lastStep?.model === ENDPOINT ? undefined : lastStep?.model;
  return {
    id: runSpanId(run.id),
    parent: run.trace?.parent,
    name: `invoke_agent ${request.agent}`,
    kind: 'internal',
    start: run.createdAt,
    end: ended?.at ?? run.endedAt ?? run.createdAt,
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.id': request.agent,
      'gen_ai.agent.name': request.agent,
      'gen_ai.agent.version': lastStep?.agentVersion?.toString(),
      'gen_ai.output.type': ended?.structured && 'json',
      ...(model ? modelAttributes(model) : { 'gen_ai.provider.name': 'subthread' }),
      ...(ended && usageAttributes(ended.usage)),
      'subthread.session.id': run.session,
      'subthread.session.mode': request.mode,
      'subthread.session.turn': ended?.recall.turn,
      'subthread.run.status': run.status,
      'subthread.run.stop_reason': ended?.stopReason,
      'error.type': ended?.error?.code,
    },
    content: {
      ...inputMessages(request.prompt),
      ...(ended && output !== null && outputMessages([{ type: 'text', text: output }], finishReason(ended))),
      'subthread.error.detail': ended?.error?.detail,
      'user.id': run.owner,
    },
    events: ended && [{ name: 'subthread.started', at: ended.startedAt }],
  };
}

async function* entriesOf(store: ThreadStore, { id, session, afterSeq, endSeq }: StoredRun): AsyncGenerator<Entry> {
  if (endSeq === undefined) return;
  for await (const entry of store.log(session).entries({ after: afterSeq, before: endSeq + 1 })) {
    if (entry.run === id) yield entry;
  }
}

/** The run's own span comes last. */
export async function* spansOf(store: ThreadStore, run: StoredRun): AsyncGenerator<Span> {
  const open = new Map<string, OpenCall>();
  let steps = 0;
  let previousAt = run.createdAt;
  let lastStep: Step | undefined;
  let ended: Entry<Ended> | undefined;

  for await (const entry of entriesOf(store, run)) {
    const modelCall = modelCallOf(entry);
    if (modelCall) yield modelSpan(entry, previousAt, modelCall);
    previousAt = entry.at;
    lastStep = stepOf(entry) ?? lastStep;

    if (entry.type === 'step') {
      steps++;
      for (const call of callsOf(entry.step.parts)) {
        open.set(call.id, { call, id: callSpanId(run.id, steps, call.id), start: entry.at, events: [] });
      }
    } else if (entry.type === 'answered') {
      open.get(entry.call)?.events.push(answerEvent(entry));
    } else if (entry.type === 'result') {
      const call = open.get(entry.call);
      open.delete(entry.call);
      if (call) yield callSpan(call, entry);
    } else if (entry.type === 'ended') {
      ended = entry;
    }
  }
  yield runSpan(run, await run.request(), ended, lastStep);
}
