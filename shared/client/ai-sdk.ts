import { jsonSchema, type Tool, tool } from 'ai';
import type { SubthreadClient } from './client.ts';
import {
  ARGUMENTS_SCHEMA,
  type DelegationArguments,
  type DelegationResult,
  delegationTools,
  type ToolsOptions,
} from './tools.ts';

export {
  type ChatOptions,
  type ChatTransportOptions,
  type OpenedChat,
  openChat,
  SubthreadChatTransport,
} from './chat/chat-transport.ts';
export {
  type ChatData,
  type ChatDeliverable,
  type ChatMessage,
  type ChatMetadata,
  hasAnswers,
  type SubAgentProgress,
} from './chat/message.ts';
export type { DelegationArguments, DelegationResult };

export interface AiSdkToolsOptions extends ToolsOptions {
  /** Your conversation's id. */
  thread: string;
}

/** One Vercel AI SDK tool for each attachment of `parent`, named by its id. */
export async function subthreadTools(
  client: SubthreadClient,
  options: AiSdkToolsOptions,
): Promise<Record<string, Tool<DelegationArguments, DelegationResult>>> {
  const { thread } = options;
  const tools = await delegationTools(client, options);
  return Object.fromEntries(
    tools.map(({ name, description, call }) => [
      name,
      tool({
        description,
        inputSchema: jsonSchema<DelegationArguments>(ARGUMENTS_SCHEMA),
        execute: async (input, { toolCallId, messages, abortSignal }) =>
          (await call(input, { thread, toolCallId, place: messages, signal: abortSignal })).result,
      }),
    ]),
  );
}
