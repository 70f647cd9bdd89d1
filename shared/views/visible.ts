/**
 * What an owner key sees unless it has `traces`. Every answer, stream and export is made of runs, timeline entries and
 * waiting calls, and their views all end here. It is an allow-list: a field or an entry type shows only if it is named.
 */
import type { PendingCall } from '../contract/pending.ts';
import type { Mode, Run, RunError } from '../contract/runs.ts';
import type { TimelineEntry, ToolCall } from '../contract/sessions.ts';

/** An error's own words may quote a provider, an endpoint or a model. */
const HIDDEN_ERROR = 'The run failed. This key is shown only the code of the cause.';
const HIDDEN_WARNING = 'Something was cut, withheld or could not be read. This key is not shown what.';

function pick<Whole, Name extends keyof Whole>(whole: Whole, ...names: Name[]): Pick<Whole, Name> {
  return Object.fromEntries(names.map((name) => [name, whole[name]])) as Pick<Whole, Name>;
}

/** The owner talks in root sessions. What is said in any other is a tool's input or result to the agent above. */
function isConversation(mode: Mode): boolean {
  return mode === 'root';
}

/** Whether the prompt and the files of a run in such a session may be shown. */
export function showsPrompt({ hidesTraces }: { hidesTraces: boolean }, mode: Mode): boolean {
  return !hidesTraces || isConversation(mode);
}

/** Whether a stream may pass on what a model is writing in this session. */
export function showsLiveText(session: { mode: Mode; hidesTraces?: boolean }, kind: 'text' | 'reasoning'): boolean {
  return !session.hidesTraces || (kind === 'text' && isConversation(session.mode));
}

/** An owner answers the calls of client tools, and approves those that are marked for them. */
export function isOwnersToAnswer({ kind, approver }: { kind?: string; approver?: string }): boolean {
  return kind === 'result' || approver === 'owner';
}

function visibleError(error: RunError | null): RunError | null {
  return error && { ...pick(error, 'code', 'retryable'), detail: HIDDEN_ERROR };
}

/** A warning may quote a server or a provider, so none keeps its words. The owner learns which of their files it names. */
function visibleWarnings(warnings: string[], files: { name: string }[] = []): string[] {
  const reworded = warnings.map((warning) => {
    const name = files.map((file) => JSON.stringify(file.name)).find((quoted) => warning.includes(quoted));
    return name ? `The model was not given all of the file ${name}.` : HIDDEN_WARNING;
  });
  return [...new Set(reworded)];
}

export function visibleCall(call: PendingCall): PendingCall {
  const input = isOwnersToAnswer(call) ? call.input : null;
  return { ...pick(call, 'run', 'callId', 'kind', 'approver', 'name', 'expiresAt'), input };
}

export function visibleRun(run: Run): Run {
  const asked = isConversation(run.session.mode) ? run : { prompt: '', files: [], metadata: {} };
  const answered = run.parentRun === null ? run : { output: null, object: undefined };
  return {
    ...pick(run, 'id', 'kind', 'thread', 'owner', 'parent', 'attachment', 'agent', 'parentRun', 'session'),
    ...pick(run, 'status', 'rewound', 'stopReason', 'retrying', 'createdAt', 'startedAt', 'endedAt'),
    ...pick(run, 'deliverables', 'treeDeliverables', 'usage', 'treeUsage'),
    ...pick(asked, 'prompt', 'files', 'metadata'),
    ...pick(answered, 'output', 'object'),
    error: visibleError(run.error),
    warnings: visibleWarnings(run.warnings, asked.files),
    pending: run.pending.map(visibleCall),
  };
}

function visibleToolCall(call: ToolCall): ToolCall {
  const input = isOwnersToAnswer({ kind: call.waitsFor, approver: call.approver }) ? call.input : null;
  return { ...pick(call, 'id', 'name', 'waitsFor', 'approver', 'childRun', 'childSession'), input };
}

/** An entry of a session with this mode, or undefined for one that is not shown at all. */
export function visibleEntry(entry: TimelineEntry, mode: Mode): TimelineEntry | undefined {
  const place = pick(entry, 'seq', 'run', 'at', 'rewound');
  const talks = isConversation(mode);
  switch (entry.type) {
    case 'started':
      return {
        ...place,
        ...pick(entry, 'type', 'receipt'),
        ...(talks ? pick(entry, 'prompt', 'files') : { prompt: '', files: [] }),
      };
    case 'step':
      return {
        ...place,
        ...pick(entry, 'type', 'usage'),
        model: '',
        agentVersion: null,
        text: talks ? entry.text : '',
        reasoning: null,
        toolCalls: entry.toolCalls.map(visibleToolCall),
        warnings: visibleWarnings(entry.warnings),
      };
    case 'tool_result':
      return { ...place, ...pick(entry, 'type', 'callId', 'name', 'isError', 'stopped'), output: '' };
    case 'answered':
      return {
        ...place,
        ...pick(entry, 'type', 'callId', 'name', 'answer', 'answeredAt', 'childRun', 'childSession'),
        reason: null,
        keyId: '',
      };
    case 'deliverable':
      return { ...place, ...pick(entry, 'type', 'name', 'mediaType', 'size', 'version', 'url') };
    case 'reset':
      return { ...place, type: entry.type };
    case 'ended':
      return {
        ...place,
        ...pick(entry, 'type', 'status', 'stopReason', 'receipt', 'usage'),
        output: talks ? entry.output : null,
        error: visibleError(entry.error),
        warnings: visibleWarnings(entry.warnings),
      };
    default:
      return undefined;
  }
}
