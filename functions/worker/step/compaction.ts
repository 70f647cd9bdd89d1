import type { Usage } from '../../../shared/contract/runs.ts';
import { head, isBlank } from '../../../shared/contract/text.ts';
import { type Fit, roomOf, summaryTokens } from '../../../shared/session/context-window.ts';
import { addUsage, type Compacted, NO_USAGE, textOf } from '../../../shared/session/entries.ts';
import { listing } from '../../../shared/session/files.ts';
import { carriedSummary, SUMMARY_INSTRUCTIONS, summaryMessages, summaryPlan } from '../../../shared/session/summary.ts';
import { BYTES_PER_TOKEN } from '../../../shared/session/tokens.ts';
import type { ActionScope } from '../run/scope.ts';
import { callWithRetries } from './retry.ts';

/** The list of deliverables takes about a tenth of the context at most. */
const ROOM_PER_LISTED = 200;

type Summarize = Extract<Fit, { kind: 'summarize' }>;

async function summarize(scope: ActionScope, model: string, room: number, wanted: Summarize): Promise<Compacted> {
  const { state, open } = scope.writer;
  let usage: Usage = NO_USAGE;
  const omit = (cause: string): Compacted => {
    const summaryToo = wanted.turns === 0 || undefined;
    return { type: 'compacted', method: 'omitted', turns: wanted.least, summaryToo, cause, usage };
  };
  if (open.omitted) return omit('Summarising has already failed in this run.');

  const length = summaryTokens(room);
  // A model may reason at any length before it writes.
  const maxOutputTokens = Math.max(length, scope.limits.maxOutputTokens);
  const { turns, pieces } = summaryPlan(state, wanted.turns, room);
  let summary = carriedSummary(state, room);
  for (const piece of pieces) {
    const messages = summaryMessages(summary, piece, room);
    const answer = await callWithRetries(scope, {
      model,
      system: SUMMARY_INSTRUCTIONS,
      tools: [],
      messages,
      maxOutputTokens,
      cache: false,
    });
    if ('error' in answer) return omit(`Summarising failed: ${answer.error.detail}`);
    usage = addUsage(usage, answer.usage);
    summary = head(textOf(answer.parts.filter((part) => part.type !== 'call')).trim(), length * BYTES_PER_TOKEN);
    if (answer.finish === 'refusal' || isBlank(summary)) return omit('Summarising failed: the model wrote no summary.');
  }
  return { type: 'compacted', method: 'summarized', turns, summary, usage };
}

/** Does what `fitting` asked for. A summary that cannot be had costs this run its oldest turns, and the session nothing. */
export async function compact(
  scope: ActionScope,
  { model, budget }: { model: string; budget: number },
  wanted: Summarize | Extract<Fit, { kind: 'shorten' }>,
): Promise<void> {
  const room = roomOf(scope.writer.state, budget);
  const entry: Compacted =
    wanted.kind === 'summarize'
      ? await summarize(scope, model, room, wanted)
      : { type: 'compacted', method: 'shortened', steps: wanted.steps, skip: wanted.skip };
  const most = Math.ceil(room / ROOM_PER_LISTED);
  await scope.writer.append(scope.run.id, (state) => ({ ...entry, listing: listing(state, most) }));
  scope.measure({ Compactions: 1 });
}
