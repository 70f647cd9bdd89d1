/**
 * Which format each item is written in. During a deploy, functions of two releases run side by side. So an item is
 * format 2 only if a reader of format 1 would misread it: that reader refuses just those, and a retry reaches a new one.
 */
import { callsOf, type EntryBody } from '../session/entries.ts';
import { type AgentBody, type AttachmentBody, type KeyBody, targetsOf } from './records.ts';
import type { Format } from './schema.ts';

function formatIf(needsSecond: boolean): Format {
  return needsSecond ? 2 : 1;
}

export function agentFormat(agent: AgentBody): Format {
  const { temperature, reasoningEffort, fallbackModels, outputSchema, tools } = agent;
  return formatIf(
    [temperature, reasoningEffort, fallbackModels, outputSchema].some((field) => field !== undefined) ||
      tools.some((tool) => tool.type === 'lambda' || tool.type === 'client' || ('approval' in tool && tool.approval)) ||
      targetsOf(agent).some(({ headers }) => headers?.secrets),
  );
}

export function attachmentFormat({ approval }: AttachmentBody): Format {
  return formatIf(Boolean(approval));
}

/** Format 1 would take an owner key for one of the whole workspace, and would let no key expire. */
export function keyFormat({ owner, expiresAt }: KeyBody): Format {
  return formatIf(owner !== undefined || expiresAt !== undefined);
}

/** Format 1 would start runs in it that have no owner, that remember undone ones, or that miss a fork's sessions. */
export function threadFormat(thread: { owner?: string; rewinds?: number; origin?: object }): Format {
  return formatIf([thread.owner, thread.rewinds, thread.origin].some((field) => field !== undefined));
}

export function runFormat(
  head: { owner?: string; secrets?: object; secretsFrom?: string },
  request: { outputSchema?: object },
): Format {
  return formatIf(
    [head.owner, head.secrets, head.secretsFrom, request.outputSchema].some((field) => field !== undefined),
  );
}

export function entryFormat(entry: EntryBody): Format {
  switch (entry.type) {
    case 'answered':
    case 'paused':
    case 'resumed':
    case 'discarded':
    case 'withheld':
    case 'rewound':
      return 2;
    case 'compacted':
      return formatIf(entry.method === 'summarizing');
    case 'step':
      return formatIf(entry.step.correction !== undefined || callsOf(entry.step.parts).some((call) => call.waits));
    case 'ended':
      return formatIf(entry.output !== undefined || Boolean(entry.promptOnly));
    default:
      return 1;
  }
}

/** Format 1 would stream the reasoning as the answer's text. */
export function draftFormat({ reasoning }: { reasoning?: object }): Format {
  return formatIf(Boolean(reasoning));
}
