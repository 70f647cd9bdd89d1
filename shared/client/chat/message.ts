/** The UI messages of a Subthread chat. A run is two of them: the user's prompt, and the assistant's reply. */
import type { DynamicToolUIPart, InferUIMessageChunk, ToolUIPart, UIMessage } from 'ai';
import type { PendingCall } from '../../contract/pending.ts';
import type { Run, RunStatus, TreeDeliverable } from '../../contract/runs.ts';

/** One run of a sub-agent, at any depth. */
export interface SubAgentProgress {
  run: string;
  parentRun: string;
  /** The attachment that was called. */
  name: string;
  status: RunStatus;
  /** The text and the reasoning of its newest step. Both stay empty for an owner key without `traces`. */
  text: string;
  reasoning: string;
  /** The names of the tools that its newest step called. */
  tools: string[];
}

export type ChatDeliverable = Omit<TreeDeliverable, 'url'>;

/** A type, as the AI SDK takes no interface for its data parts. */
export type ChatData = {
  subagent: SubAgentProgress;
  deliverable: ChatDeliverable;
  /** The calls that the reply waits for, and that someone else must answer. It is empty once they have. */
  waiting: Pick<PendingCall, 'name' | 'expiresAt'>[];
};

/** An assistant message has these. The fields of the run come when it ends. */
export interface ChatMetadata extends Partial<Pick<Run, 'status' | 'error' | 'warnings' | 'usage' | 'object'>> {
  thread?: string;
  run?: string;
  /** While the reply waits for this user: the tool calls to answer, and the event after which it goes on. */
  asked?: string[];
  after?: string;
}

export type ChatMessage = UIMessage<ChatMetadata, ChatData>;
export type ChatChunk = InferUIMessageChunk<ChatMessage>;
export type ToolPart = ToolUIPart | DynamicToolUIPart;

/** A call's id is unique only within its run, and an answer needs both. */
export function toolCallIdOf(run: string, callId: string): string {
  return `${run}/${callId}`;
}

export function callOf({ toolCallId }: ToolPart): Pick<PendingCall, 'run' | 'callId'> {
  const slash = toolCallId.indexOf('/');
  return { run: toolCallId.slice(0, slash), callId: toolCallId.slice(slash + 1) };
}

export function toolParts(message: ChatMessage | undefined): ToolPart[] {
  return message?.parts.filter((part) => 'toolCallId' in part) ?? [];
}

/** The calls that the user has answered, and that the service has not been sent yet. */
export function answeredParts(message: ChatMessage | undefined): ToolPart[] {
  return toolParts(message).filter(
    ({ toolCallId, state }) =>
      message?.metadata?.asked?.includes(toolCallId) && state !== 'approval-requested' && state !== 'input-available',
  );
}

/** For `sendAutomaticallyWhen`: sends each approval and each tool's output as soon as the user gives it. */
export function hasAnswers({ messages }: { messages: ChatMessage[] }): boolean {
  return answeredParts(messages.at(-1)).length > 0;
}

/** The id of the user message that started a run. The transport notes it in the run's metadata. */
export function promptIdOf({ id, metadata }: Run): string {
  return typeof metadata.uiMessageId === 'string' ? metadata.uiMessageId : `${id}/prompt`;
}
