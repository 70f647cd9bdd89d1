import { DynamicStructuredTool, type ToolRunnableConfig } from '@langchain/core/tools';
import { withoutNulls } from '../contract/json.ts';
import type { AnswerInput, PendingCall } from '../contract/pending.ts';
import type { Run } from '../contract/runs.ts';
import { callsHolding } from '../contract/waiting-note.ts';
import type { SubthreadClient } from './client.ts';
import { SubthreadError } from './error.ts';
import { unlessSettled } from './follow.ts';
import { ARGUMENTS_SCHEMA, type DelegationArguments, delegationTools, type ToolsOptions } from './tools.ts';

export type { DelegationArguments, DelegationResult } from './tools.ts';

export interface LangChainToolsOptions extends ToolsOptions {
  /** Your conversation's id. Default: the `configurable.thread_id` of each invocation. */
  thread?: string;
}

/** The value of the interrupt that a tool raises for a run that waits. */
export interface PendingInterrupt {
  thread: string;
  run: string;
  pending: PendingCall[];
  /** Why the value that the graph was last resumed with was refused. */
  error?: string;
}

/** Resume the graph with one of these, or a list. An empty list only has the tool look at its run again. */
export type ResumeAnswer = Pick<PendingCall, 'run' | 'callId'> & AnswerInput;

/**
 * LangGraph runs the tool again when it resumes, and replays its earlier resume values by their order. An answer
 * therefore names its call: a bare "approve" would be replayed onto whichever call waits by then.
 */
async function giveAnswers(client: SubthreadClient, thread: string, resumed: unknown): Promise<void> {
  for (const item of [resumed].flat()) {
    const { run, callId, approve, reason, output, isError, secrets } = Object(item);
    if (!run || !callId) {
      throw new SubthreadError('invalid_request', 'resume: give each answer the "run" and "callId" of its call.');
    }
    // Picked field by field, so that an item of `pending` can be spread into its answer. The service checks them.
    const answer = { approve, reason, output, isError, secrets };
    await client.runs.answer(thread, { run, callId }, answer).catch(unlessSettled);
  }
}

/** Interrupts the graph, and gives the answers that it is resumed with. False where no graph can be interrupted. */
async function askGraph(client: SubthreadClient, run: Run, config: ToolRunnableConfig | undefined): Promise<boolean> {
  // LangGraph hands its `interrupt` to every tool, so this package need not depend on it.
  const { interrupt }: { interrupt?(value: PendingInterrupt): unknown } = Object(config);
  if (!interrupt) return false;
  const value: PendingInterrupt = { thread: run.thread, run: run.id, pending: callsHolding(run) };
  for (;;) {
    try {
      await giveAnswers(client, run.thread, interrupt({ ...value }));
      return true;
    } catch (error) {
      if (Object(error).lc_error_code === 'MISSING_CHECKPOINTER') return false;
      // A refused value is replayed for ever, so throwing for it would leave the graph no way to go on.
      const isRefusal = error instanceof SubthreadError && /^invalid_request$|^too_large$|_not_found$/.test(error.code);
      if (!isRefusal) throw error;
      value.error = error.detail;
    }
  }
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
            askFramework: (waiting) => askGraph(client, waiting, config),
          });
          return [JSON.stringify(result), run];
        },
      }),
  );
}
