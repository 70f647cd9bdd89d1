import { Problem } from '../../../shared/contract/problem.ts';
import type { Call } from '../../../shared/session/entries.ts';
import { digest } from '../../../shared/session/key.ts';
import { isWaiting, openCalls } from '../../../shared/session/next.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import { type ActionResult, CONTINUE } from '../run/action.ts';
import { publishPause } from '../run/pause.ts';
import type { ActionScope } from '../run/scope.ts';
import { withFileTexts } from '../tools/built-in/files.ts';
import { type Tool, type ToolContext, ToolError } from '../tools/tool.ts';
import { newlyMarked, takeAnswers } from './answers.ts';
import { reconcileChildren } from './children.ts';
import { appendResult, type CallResult } from './results.ts';
import { type RemoteCall, sideBySide } from './side-by-side.ts';
import { sessionReader, toolContext } from './tool-context.ts';
import { type AgentTool, toolsOf } from './toolbox.ts';

/**
 * Finds the tool for a stored call. A remote tool is matched by its `target`, because an edit may have given its name
 * to another tool since the step. A call with no target, as to a built-in tool, is matched by name.
 */
function toolFor(tools: AgentTool[], { name, target }: Call): AgentTool | undefined {
  return tools.find((tool) => (target ? tool.target === target : tool.spec.name === name));
}

async function resultOf(
  scope: ActionScope,
  tool: Tool | undefined,
  call: Call,
  waitForMemory?: ToolContext['waitForMemory'],
): Promise<CallResult> {
  if (!tool) {
    const text = `The tool "${call.name}" is no longer available: its server is down, or it was changed or removed.`;
    return { text, isError: true };
  }
  const context = { ...toolContext(scope, call), waitForMemory };
  try {
    // The idempotency key is a hash of the call's place in its run, so it is the same if a crash repeats the call.
    const result = await tool.run(call.input, context, digest(scope.run.id, scope.writer.open.stepCount, call.id));
    if (tool.remote && !result.files?.length) return result;
    // A secret inside a compressed document shows only once its text is extracted, which happens here or in a built-in
    // tool. So secrets are hidden again in that text.
    const read = tool.remote ? await withFileTexts(sessionReader(scope), result, scope.signal) : result;
    return { ...read, text: context.hide(read.text) };
  } catch (error) {
    if (error instanceof ToolError || error instanceof Problem) return { text: error.message, isError: true };
    if (error instanceof MissingObjectError) return { text: 'The file is missing from storage.', isError: true };
    throw error;
  }
}

/**
 * Makes the last step's calls that have no result yet. Built-in tools go first and in call order, because an edit needs
 * the write before it, and a sub-agent may be sent that file. Sub-agents and remote tools then run in parallel. If a
 * call still waits for a sub-agent or for an answer at the end, the run suspends.
 */
export async function runCalls(scope: ActionScope): Promise<ActionResult> {
  const { writer } = scope;
  // An approval may have brought new secrets, so the run is read again before its call is made.
  if (await takeAnswers(scope)) return CONTINUE;
  const own = openCalls(writer.open).filter((call) => !call.child && !isWaiting(writer.open, call));
  const tools = own.some((call) => !call.refused) ? (await toolsOf(scope)).tools : [];
  const remote: RemoteCall[] = [];
  for (const call of own) {
    const tool = toolFor(tools, call);
    if (call.refused) {
      await appendResult(scope, call, { text: call.refused.detail, isError: true });
    } else if (tool?.waitsFor && !call.waits) {
      await appendResult(scope, call, newlyMarked(call));
    } else if (!tool?.remote) {
      await scope.beforeCall();
      await appendResult(scope, call, await resultOf(scope, tool, call));
    } else {
      remote.push(async (waitForMemory) => {
        await scope.beforeCall();
        const result = await resultOf(scope, tool, call, waitForMemory);
        if (await scope.isStopped()) scope.signal.throwIfAborted();
        await appendResult(scope, call, result);
      });
    }
  }

  if (!(await publishPause(scope, await reconcileChildren(scope)))) return CONTINUE;
  // Calls that there was no time to begin stay open, and the loop's next round hands the run off.
  if (!(await sideBySide(scope, remote))) return CONTINUE;
  return openCalls(writer.open).length > 0 ? { kind: 'suspend' } : CONTINUE;
}
