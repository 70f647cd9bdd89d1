import { withoutNulls } from '../contract/json.ts';
import type { PendingCall } from '../contract/pending.ts';
import type { FileReference, Run } from '../contract/runs.ts';
import type { RunSecrets } from '../contract/secrets.ts';
import { SUB_AGENT_NOTE } from '../contract/sub-agent-note.ts';
import { callKey, callsHolding, waitingNote } from '../contract/waiting-note.ts';
import type { SubthreadClient } from './client.ts';
import type { RunEvent } from './events.ts';
import type { FollowOptions, PendingAnswer } from './follow.ts';

export interface ToolsOptions {
  /** The agent whose attachments become the tools. */
  parent: string;
  /** Sent with each delegation. A function is asked at each call, so it can give the thread's own, or a fresh token. */
  secrets?:
    | RunSecrets
    | ((call: { thread: string; attachment: string }) => RunSecrets | undefined | Promise<RunSecrets | undefined>);
  /** Called with each event of each delegation, text deltas too. */
  onEvent?(event: RunEvent, call: { attachment: string; toolCallId: string | undefined }): void;
  /**
   * Asked for the answer to each call that holds a delegation up. If it returns none, the call goes on waiting and the
   * tool says so. `signal` aborts when the answer is no longer needed.
   */
  onPending?(
    call: PendingCall,
    context: { thread: string; attachment: string; toolCallId: string | undefined; signal: AbortSignal },
  ): PendingAnswer | Promise<PendingAnswer>;
}

export interface DelegationArguments {
  prompt: string;
  files?: FileReference[];
}

/** What the calling model reads. A deliverable can be passed, as it is, in the `files` of a later call. */
export interface DelegationResult extends Pick<Run, 'status' | 'output'> {
  run: string;
  /** The limit that cut an `incomplete` run short. */
  stopReason?: string;
  error?: string;
  /** For a run that has not ended: what it waits for, and how a person answers that. */
  waiting?: string;
  deliverables: Required<FileReference>[];
}

export interface ToolCallFacts {
  thread: string;
  toolCallId: string | undefined;
  /** Where the call stands in the caller's conversation: the same when it is replayed, and another at every step. */
  place: unknown;
  signal: AbortSignal | undefined;
  /** The framework's own way to ask about a run that is held up. False if it has none. */
  askFramework?(run: Run): Promise<boolean>;
}

/** A tool that is not yet any framework's. */
export interface DelegationTool {
  name: string;
  description: string;
  call(input: DelegationArguments, facts: ToolCallFacts): Promise<{ result: DelegationResult; run: Run }>;
}

export const ARGUMENTS_SCHEMA = {
  type: 'object' as const,
  properties: {
    prompt: { type: 'string' as const, description: 'The task or the follow-up.' },
    files: {
      type: 'array' as const,
      description: 'Deliverables of earlier results to hand over.',
      items: {
        type: 'object' as const,
        properties: {
          session: { type: 'string' as const },
          name: { type: 'string' as const },
          version: { type: 'integer' as const },
        },
        required: ['session', 'name'],
      },
    },
  },
  required: ['prompt'],
};

/**
 * A call's id alone is not enough: some model servers number the calls of every reply from "call_0", and a later
 * "continue" would then be answered with an earlier run.
 */
async function keyOf(toolCallId: string, ...rest: unknown[]): Promise<string> {
  // As JSON, an image in the conversation would take ten times its size.
  const text = JSON.stringify([toolCallId, ...rest], (_, value) =>
    ArrayBuffer.isView(value) ? value.byteLength : value,
  );
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  return `${toolCallId.replace(/[^!-~]/g, '_').slice(0, 128)}:${btoa(String.fromCharCode(...new Uint8Array(digest)))}`;
}

function resultOf(baseUrl: string, run: Run): DelegationResult {
  const { id, status, stopReason, output, error, session, deliverables } = run;
  return {
    run: id,
    status,
    ...(status === 'incomplete' && stopReason && { stopReason }),
    ...(error && { error: error.detail }),
    ...(callsHolding(run).length > 0 && {
      waiting: `${waitingNote(baseUrl, run)}\nYou cannot answer it: tell the user.`,
    }),
    output,
    deliverables: deliverables.map(({ name, version }) => ({ session: session.id, name, version })),
  };
}

/** Picked field by field: what a model adds must not choose the thread, the attachment or anything else. */
function argumentsOf(input: DelegationArguments): DelegationArguments {
  const { prompt, files } = withoutNulls(input);
  // The service names whatever is wrong with them.
  if (!Array.isArray(files)) return { prompt, files };
  return { prompt, files: files.map(({ session, name, version }) => ({ session, name, version })) };
}

/** Frameworks make a step's calls at once. Each is sent when the one before it is accepted, so they run in order. */
function createLine(): (thread: string) => { turn: Promise<void> | undefined; leave(): void } {
  const lasts = new Map<string, Promise<void>>();
  return (thread) => {
    const turn = lasts.get(thread);
    let leave = (): void => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    lasts.set(thread, left);
    left.then(() => lasts.get(thread) === left && lasts.delete(thread));
    return { turn, leave };
  };
}

export async function delegationTools(client: SubthreadClient, options: ToolsOptions): Promise<DelegationTool[]> {
  const { parent, onEvent, onPending } = options;
  // One waiting call holds up its own delegation and all those behind it. They share one question.
  const questions = new Map<string, Promise<PendingAnswer>>();
  const question = async (
    ...[call, context]: Parameters<Required<ToolsOptions>['onPending']>
  ): Promise<PendingAnswer> => {
    try {
      return await onPending?.(call, context);
    } catch (error) {
      // A question that was withdrawn is no fault of the delegations that shared it.
      if (!context.signal.aborted) throw error;
    }
  };
  const attachments = await client.attachments.list(parent, { limit: 100 }).all();
  return attachments.map(({ id: attachment, description, sessionMode }) => {
    const join = createLine();
    return {
      name: attachment,
      description: `${description}\n\n${SUB_AGENT_NOTE[sessionMode]}`,
      async call(input, { thread, toolCallId, place, signal, askFramework }) {
        const delegation = { thread, parent, attachment, ...argumentsOf(input) };
        const inLine = sessionMode === 'shared' ? join(thread) : undefined;
        const asked: string[] = [];
        const ask: FollowOptions['onPending'] = (call, context) => {
          const key = callKey(call);
          if (!questions.has(key)) {
            questions.set(key, question(call, { ...context, thread, attachment, toolCallId }));
            asked.push(key);
          }
          return questions.get(key);
        };
        try {
          await inLine?.turn;
          // They are no part of the key below, so a replayed call finds its run with a newer token too.
          const secrets =
            typeof options.secrets === 'function' ? await options.secrets({ thread, attachment }) : options.secrets;
          const following: FollowOptions = {
            onEvent: onEvent && ((event) => onEvent(event, { attachment, toolCallId })),
            onPending: onPending && ask,
            until: 'blocked',
            signal,
          };
          const idempotencyKey = toolCallId ? await keyOf(toolCallId, delegation, place) : undefined;
          const send = (): Promise<Run> =>
            client.delegate({ ...delegation, secrets }, { ...following, idempotencyKey, onStart: inLine?.leave });
          let run = await send();
          // Sending it again finds the same run only by its key.
          while (idempotencyKey && callsHolding(run).length > 0 && (await askFramework?.(run))) run = await send();
          return { result: resultOf(client.url, run), run };
        } finally {
          inLine?.leave();
          for (const key of asked) questions.delete(key);
        }
      },
    };
  });
}
