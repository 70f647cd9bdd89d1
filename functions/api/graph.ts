import { BUILT_IN_TOOLS } from '../../shared/contract/agents.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { StoredTool } from '../../shared/store/records.ts';

/** An attachment's id is a tool name for its parent's model, so the two kinds share one space of names. */
export function checkToolNames(field: string, tools: StoredTool[], attachmentIds: string[]): void {
  const builtIn = attachmentIds.find((id) => BUILT_IN_TOOLS.includes(id));
  if (builtIn) {
    throw new Problem(
      'tool_name_taken',
      `${field}: "${builtIn}" is the name of a built-in tool; choose another id.`,
    ).at([field], 'name_taken', { name: builtIn });
  }
  const names = tools.flatMap((tool) => ('name' in tool ? tool.name : []));
  const taken = attachmentIds.find((id) => names.includes(id));
  if (taken) {
    throw new Problem(
      'tool_name_taken',
      `${field}: "${taken}" would name both a tool and an attachment; rename one.`,
    ).at([field], 'name_taken', { name: taken });
  }
}
