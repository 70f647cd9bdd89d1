import { LIMITS } from '../../../shared/contract/limits.ts';
import type { Usage } from '../../../shared/contract/runs.ts';
import { head } from '../../../shared/contract/text.ts';
import { roomOf, shownBytes } from '../../../shared/session/context-window.ts';
import type { Call, ChildDeliverable, FileRef } from '../../../shared/session/entries.ts';
import { describeFile, historyOf, withVersions } from '../../../shared/session/files.ts';
import { lastCalls } from '../../../shared/session/next.ts';
import type { SessionState } from '../../../shared/session/state.ts';
import type { RunScope } from '../run/scope.ts';
import type { ToolResult } from '../tools/tool.ts';
import { withinImageLimits } from './images.ts';

/** Cutting a result shorter than this would save less than its marker takes. */
const LEAST_SHOWN_BYTES = 400;

export interface CallResult extends ToolResult {
  /** The tokens that a sub-agent's run and all its descendants used. */
  childUsage?: Usage;
  childDeliverables?: ChildDeliverable[];
  stopped?: true;
}

/** How much of one result of the last step the model is shown. */
export function resultBytes({ writer, contextTokens }: RunScope): number {
  const calls = lastCalls(writer.open);
  return Math.max(LEAST_SHOWN_BYTES, shownBytes(roomOf(writer.state, contextTokens), calls.length));
}

/** Keeps the files that the session has room for. At the limit, a new name is refused but a new version is not. */
export function admitFiles(state: SessionState, given: FileRef[]): { files: FileRef[]; warning?: string } {
  const most = LIMITS.deliverablesPerSession;
  const newNames = [...new Set(given.map(({ name }) => name))].filter((name) => !historyOf(state, name));
  const pastLimit = newNames.slice(Math.max(0, most - state.deliverables.length));
  const refused = given.filter(({ name }) => pastLimit.includes(name));
  if (refused.length === 0) return { files: given };
  return {
    files: given.filter((file) => !refused.includes(file)),
    warning: `Not saved, as the session has ${most} deliverables: ${refused.map(describeFile).join(', ')}.`,
  };
}

function withinFileLimit(state: SessionState, result: CallResult): CallResult {
  const { files, warning } = admitFiles(state, result.files ?? []);
  if (!warning) return result;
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
      stopped: result.stopped,
      deliverables: deliverables.length > 0 ? deliverables : undefined,
      images: result.images?.length ? result.images : undefined,
      childUsage: result.childUsage,
      childDeliverables: result.childDeliverables?.length ? result.childDeliverables : undefined,
      warnings: result.warnings?.length ? result.warnings : undefined,
    };
  });
}
