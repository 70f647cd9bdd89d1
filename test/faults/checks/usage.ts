import { isDeepStrictEqual } from 'node:util';
import { addUsage } from '../../../shared/session/entries.ts';
import { timelineOf } from '../../../shared/views/timeline.ts';
import { entriesOf, entryOf, type Life, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

/** A run's usage is the sum of its timeline's, and is what the model billed unless a fault of AWS cut a call off. */
export function* checkUsage(life: Life, seen: Seen): Violations {
  for (const run of life.runs.values()) {
    const ended = entryOf(life, run, 'ended');
    if (!ended) continue;
    const shown = entriesOf(life, run).flatMap((entry) => timelineOf(entry, { id: run.session, url: '' }));
    const sum = addUsage(...shown.map(({ type, usage }) => (type === 'ended' ? undefined : usage)));
    const says = `${markerOf(run)} says ${JSON.stringify(ended.usage)}`;
    if (!isDeepStrictEqual(sum, ended.usage)) yield `wrong usage: ${says}, and its timeline ${JSON.stringify(sum)}`;
    if (seen.troubled.has(run.session)) continue;

    const calls = seen.calls.filter(({ session, marker }) => session === run.session && marker === markerOf(run));
    const billed = addUsage(...calls.map(({ usage }) => usage));
    const agrees = calls.some(({ estimated }) => estimated)
      ? ended.usage.inputTokens > billed.inputTokens && ended.usage.outputTokens >= billed.outputTokens
      : isDeepStrictEqual(ended.usage, billed);
    if (!agrees) yield `wrong usage: ${says}, and the model billed ${JSON.stringify(billed)}`;
    const wasStopped = run.status === 'cancelled' || run.status === 'incomplete';
    if (wasStopped && calls.some(({ kind }) => kind === 'step') && !ended.remembered) {
      yield `turn forgotten: ${markerOf(run)} was stopped after its model was called`;
    }
  }
}
