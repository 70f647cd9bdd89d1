import { LIMITS } from '../../../shared/contract/limits.ts';
import type { Usage } from '../../../shared/contract/runs.ts';
import { head } from '../../../shared/contract/text.ts';
import { roomOf, shownBytes } from '../../../shared/session/context-window.ts';
import type { Call } from '../../../shared/session/entries.ts';
import { describeFile, historyOf, withVersions } from '../../../shared/session/files.ts';
import { lastCalls } from '../../../shared/session/next.ts';
import type { SessionState } from '../../../shared/session/state.ts';
import type { RunScope } from '../run/scope.ts';
import type { ToolResult } from '../tools/tool.ts';
import { withinImageLimits } from './images.ts';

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

/** A session that has all the deliverables that it may can still make new versions of them. */
function withinFileLimit(state: SessionState, result: CallResult): CallResult {
  if (state.deliverables.length < LIMITS.deliverablesPerSession) return result;
  const refused = result.files?.filter(({ name }) => !historyOf(state, name)) ?? [];
  if (refused.length === 0) return result;
  const warning = `Not saved, as the session has ${LIMITS.deliverablesPerSession} deliverables: ${refused.map(describeFile).join(', ')}.`;
  const files = result.files?.filter((file) => !refused.includes(file));
  return {
    ...result,
    files,
    text: `${warning}\n${result.text}`,
    isError: true,
    warnings: [...(result.warnings ?? []), warning],
  };
}

export function appendResult(scope: RunScope, call: Call, given: CallResult): Promise<void> {
  return scope.writer.append(scope.run.id, (state) => {
    const result = withinImageLimits(state, scope.contextTokens, withinFileLimit(state, given));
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
      images: result.images?.length ? result.images : undefined,
      childUsage: result.childUsage,
      warnings: result.warnings?.length ? result.warnings : undefined,
    };
  });
}
