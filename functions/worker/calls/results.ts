import type { Usage } from '../../../shared/contract/runs.ts';
import { head } from '../../../shared/contract/text.ts';
import { roomOf, shownBytes } from '../../../shared/session/context-window.ts';
import type { Call } from '../../../shared/session/entries.ts';
import { describeFile, withVersions } from '../../../shared/session/files.ts';
import { lastCalls } from '../../../shared/session/next.ts';
import type { RunScope } from '../run/scope.ts';
import type { ToolResult } from '../tools/tool.ts';

/** Cutting a result shorter than this would save less than its marker takes. */
const LEAST_SHOWN_BYTES = 400;

export interface CallResult extends ToolResult {
  /** Of a sub-agent, and of all under it. */
  childUsage?: Usage;
}

/** How much of one result of the last step the model is shown. */
export function resultBytes({ writer, contextTokens }: RunScope): number {
  const calls = lastCalls(writer.open);
  return Math.max(LEAST_SHOWN_BYTES, shownBytes(roomOf(writer.state, contextTokens), calls.length));
}

export function appendResult(scope: RunScope, call: Call, result: CallResult): Promise<void> {
  return scope.writer.append(scope.run.id, (state) => {
    const deliverables = withVersions(state, result.files ?? []);
    const text = [...deliverables.map((file) => `Saved ${describeFile(file)}.`), result.text]
      .filter(Boolean)
      .join('\n');
    const shown = head(text, resultBytes(scope)).length;
    return {
      type: 'result',
      call: call.id,
      name: call.name,
      text,
      shown: shown < text.length ? shown : undefined,
      isError: result.isError || undefined,
      deliverables: deliverables.length > 0 ? deliverables : undefined,
      childUsage: result.childUsage,
    };
  });
}
