import { timelineOf } from '../../../shared/views/timeline.ts';
import type { Json } from '../../support/providers/types.ts';
import { entriesOf, type Life } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

/** Checks one run's events, and in a tree those of the children that they name. Returns how many events that covers. */
function* checkRun(life: Life, id: string, { tree, events }: Seen['streams'][number]): Generator<string, number> {
  const run = life.runs.get(id);
  const own = events.filter((event) => event.run === id);
  const timeline = entriesOf(life, run).flatMap((entry) => timelineOf(entry, { id: run.session, url: '' }));
  // A run that was cancelled in the queue has no entries, and its `ended` no id. In a tree, an id is no `seq`.
  const name = (type: string, seq: unknown) => `${type} ${tree && type === 'ended' ? '' : (seq ?? '')}`;
  const expected = timeline.length > 0 ? timeline.map(({ type, seq }) => name(type, seq)) : ['ended '];
  const got = own.map((event) => name(event.type, tree ? event.seq : event.id));
  if (String(got) !== String(expected)) yield `wrong stream: [${got}] for [${expected}], in ${id}`;

  let covered = own.length;
  for (const naming of tree ? own : []) {
    const calls: Json[] = naming.toolCalls ?? [{ ...naming, id: naming.callId }];
    for (const call of calls.filter(({ childRun }) => childRun)) {
      const from = events.indexOf(naming);
      const to = events.findIndex((one, at) => at > from && one.type === 'tool_result' && one.callId === call.id);
      if (events.some((one, at) => one.run === call.childRun && (at < from || at > to))) {
        yield `wrong stream: ${call.childRun} is not between its call and its result`;
      }
      covered += yield* checkRun(life, call.childRun, { tree, events });
    }
  }
  return covered;
}

/** Over all its connections, a watcher gets each run's timeline once and in order, and then its end. */
export function* checkStreams(life: Life, seen: Seen): Violations {
  for (const stream of seen.streams.filter(({ run }) => life.runs.has(run))) {
    const covered = yield* checkRun(life, stream.run, stream);
    if (covered !== stream.events.length) yield `wrong stream: events of a run that is not under ${stream.run}`;
  }
}
