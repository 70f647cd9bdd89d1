import { timelineOf } from '../../../shared/views/timeline.ts';
import { entriesOf, type Life } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

/** Over all its connections, a watcher gets the run's timeline once and in order, and then its end. */
export function* checkStreams(life: Life, seen: Seen): Violations {
  for (const { run: id, events } of seen.streams.filter(({ run }) => life.runs.has(run))) {
    const run = life.runs.get(id);
    const timeline = entriesOf(life, run).flatMap((entry) => timelineOf(entry, { id: run.session, url: '' }));
    // A run that was cancelled in the queue has no entries, and its `ended` no id.
    const expected = timeline.length > 0 ? timeline.map(({ type, seq }) => `${type} ${seq}`) : ['ended '];
    const got = events.map(({ type, id }) => `${type} ${id ?? ''}`);
    if (String(got) !== String(expected)) yield `wrong stream: [${got}] for [${expected}], in ${id}`;
  }
}
