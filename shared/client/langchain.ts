import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import { withoutNulls } from '../contract/json.ts';
import type { SubthreadClient } from './client.ts';
import { SubthreadError } from './error.ts';
import { ARGUMENTS_SCHEMA, type DelegationArguments, delegationTools, type ToolsOptions } from './tools.ts';

export type { DelegationArguments, DelegationResult } from './tools.ts';

export interface LangChainToolsOptions extends ToolsOptions {
  /** Your conversation's id. Default: the `configurable.thread_id` of each invocation. */
  thread?: string;
}

function threadOf(config: ToolRunnableConfig | undefined): string {
  const thread = config?.configurable?.thread_id;
  if (thread !== undefined && thread !== null) return String(thread);
  throw new SubthreadError(
    'invalid_options',
    'thread: pass it to subthreadTools, or invoke with {configurable: {thread_id}}.',
  );
}

/** LangChain checks the arguments before the tool's function sees them, so their nulls must go before that. */
class DelegationTool extends DynamicStructuredTool {
  override call: DynamicStructuredTool['call'] = (input, config) => super.call(withoutNulls(input), config);
}

/** One LangChain tool for each attachment of `parent`, named by its id. A tool message's `artifact` is the run. */
export async function subthreadTools(
  client: SubthreadClient,
  options: LangChainToolsOptions,
): Promise<DynamicStructuredTool[]> {
  const tools = await delegationTools(client, options);
  // The class, because the `tool()` helper rejects on abort before the run has been cancelled.
  return tools.map(
    ({ name, description, call }) =>
      new DelegationTool({
        name,
        description,
        schema: ARGUMENTS_SCHEMA,
        responseFormat: 'content_and_artifact',
        verboseParsingErrors: true,
        async func(input, _, config?: ToolRunnableConfig) {
          const { result, run } = await call(input as DelegationArguments, {
            thread: options.thread ?? threadOf(config),
            toolCallId: config?.toolCall?.id,
            // It names LangGraph's task, which a retry or a resumed checkpoint keeps.
            place: config?.metadata?.langgraph_checkpoint_ns,
            signal: config?.signal,
          });
          return [JSON.stringify(result), run];
        },
      }),
  );
}
