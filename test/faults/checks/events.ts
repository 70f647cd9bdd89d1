import { isFinal } from '../../../shared/contract/runs.ts';
import { outputOf } from '../../../shared/session/entries.ts';
import { entryOf, type Life } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

/** In a workspace with a webhook, each top-level end and each waiting call arrives. Each event has one id, of its own. */
export function* checkEvents(life: Life, { hooked, events, surfaced }: Seen): Violations {
  if (!hooked.has(life.workspace)) return;
  for (const run of life.runs.values()) {
    const own = events.filter(({ data }) => data.id === run.id);
    if (own.some(({ workspace }) => run.parentRun || workspace !== life.workspace)) yield `stray event: of ${run.id}`;
    if (run.parentRun) continue;

    const ends = own.filter(({ type }) => type === 'run.ended');
    if (ends.length === 0 && isFinal(run.status)) yield `end not delivered: ${run.id} is ${run.status}`;
    const output = outputOf(entryOf(life, run, 'ended') ?? {});
    if (ends.some(({ data }) => data.status !== run.status || data.output !== output)) {
      yield `wrong event: another end of ${run.id} was delivered`;
    }
    for (const { callId } of surfaced.filter(({ top }) => top === run.id)) {
      if (!own.some(({ data }) => data.pending[0]?.callId === callId))
        yield `pause not delivered: ${callId} in ${run.id}`;
    }
    const byEvent = Map.groupBy(own, ({ type, data }) => `${type} ${data.pending[0]?.run} ${data.pending[0]?.callId}`);
    for (const repeats of byEvent.values()) {
      const withId = events.filter(({ id }) => id === repeats[0].id);
      if (withId.length !== repeats.length || withId.some((one) => !repeats.includes(one))) {
        yield `wrong event: one of ${run.id} has two ids, or shares its id`;
      }
    }
  }
}
