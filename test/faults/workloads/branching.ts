import type { Json } from '../../support/providers/types.ts';
import type { Caller } from './caller.ts';
import type { Action, Task } from './tasks.ts';

/** A message whose shared child writes a deliverable, and asks a shared child of its own. */
function deepTask(caller: Caller): Task {
  const call = (tool: string, steps: Action[][] = []): Action => ({ tool, task: caller.task(steps) });
  return caller.task([[call('team', [[call('write_deliverable'), call('crew')]])]]);
}

/** Resolves a moment after a write to the thread's item has made `holds` true, or after a few seconds. */
async function justAfter({ world }: Caller, thread: string, holds: (item: Json) => boolean): Promise<void> {
  const { table, clock } = world;
  const until = clock.now + 5_000;
  while (clock.now < until && !table.items('threads#default').some((item) => item.sk === thread && holds(item))) {
    await clock.sleep(5);
  }
}

/** Asks for a rewind or a fork of `t` while a delegation is sent at the moment `when`, and again for as long as that keeps it busy. */
async function race(caller: Caller, route: 'rewindThread' | 'forkThread', body: object, when: Promise<void>) {
  const { random, clock } = caller.world;
  const key = random.id();
  const ask = () => caller.request(route, { thread: 't' }, body, { key, mayConflict: true });
  const racing = when.then(async () => caller.finished(await caller.send('t', caller.task(), { via: 'team' })));
  let [answer] = await Promise.all([ask(), racing]);
  // A run that is cut short may end a moment before its children do.
  for (let tries = 0; answer?.code === 'thread_busy' && tries < 20; tries++)
    answer = await clock.sleep(60_000).then(ask);
  if (answer?.code) caller.world.seen.violations.push(`request refused: ${route}: ${answer.detail}`);
}

export const BRANCHING = {
  /** A delegation comes just after one rewind has announced itself, and another as a second rewind begins. */
  async rewound(caller: Caller) {
    const { seen, clock, random } = caller.world;
    const moments = [() => justAfter(caller, 't', ({ rewinds }) => rewinds), () => clock.sleep(random.between(0, 20))];
    await caller.finished(await caller.send('t', caller.task(), { via: 'team' }));
    for (const moment of moments) {
      const { id: before } = await caller.finished(await caller.send('t', deepTask(caller)));
      await race(caller, 'rewindThread', { before }, moment());
      seen.rewound.push(before);
    }
  },

  /** A delegation races one fork. A second gets no worker for a minute, and its source is deleted meanwhile. */
  async forked(caller: Caller) {
    const { world } = caller;
    const { seen, clock, random, lambdas } = world;
    const sent = [caller.task(), deepTask(caller), caller.task()];
    await caller.finished(await caller.send('t', sent[0], { via: 'team', bulky: true }));
    await caller.finished(await caller.send('t', sent[1]));
    // If that message failed before it called its child, only the clocks say that it came before the next run.
    await clock.sleep(2 * world.weather.skewMs);
    const { id: before } = await caller.finished(await caller.send('t', sent[2], { via: 'team' }));
    const markers = sent.map(({ marker }) => marker);
    seen.forks.set('u', { has: markers.slice(0, 2), lacks: markers.slice(2) });
    await race(caller, 'forkThread', { before, thread: 'u' }, clock.sleep(random.between(0, 20)));
    seen.forks.get('u').promised = true;

    lambdas.startJanitor();
    world.throttles = 2;
    seen.forks.set('v', { has: markers, lacks: [] });
    const deleting = justAfter(caller, 'v', () => true).then(() => caller.deleteThread('t'));
    const [fork] = await Promise.all([
      caller.request('forkThread', { thread: 't' }, { thread: 'v' }, { key: 'v' }),
      deleting,
    ]);
    if (!fork) return;
    seen.forks.get('v').promised = true;
    await caller.finished(await caller.send('v', caller.task(), { via: 'team' }));
  },
};
