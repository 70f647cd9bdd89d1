/**
 * Which format each item is written in. During a deploy, functions of two releases run side by side. So an item is
 * format 2 only if a reader of format 1 would misread it: that reader refuses just those, and a retry reaches a new one.
 */
import type { EntryBody } from '../session/entries.ts';
import type { AgentBody } from './records.ts';
import type { Format } from './schema.ts';

function formatIf(needsSecond: boolean): Format {
  return needsSecond ? 2 : 1;
}

export function agentFormat({ temperature, reasoningEffort, fallbackModels, outputSchema }: AgentBody): Format {
  return formatIf([temperature, reasoningEffort, fallbackModels, outputSchema].some((field) => field !== undefined));
}

export function requestFormat({ outputSchema }: { outputSchema?: object }): Format {
  return formatIf(outputSchema !== undefined);
}

export function entryFormat(_entry: EntryBody): Format {
  return 1;
}
