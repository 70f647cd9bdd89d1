import { isFinal } from '../../../shared/contract/runs.ts';
import { Random } from '../sim/random.ts';
import { ATTACHMENTS, PENDING_SECONDS, remark } from './agents.ts';
import type { Caller } from './caller.ts';
import { erased } from './owners.ts';
import { attend } from './person.ts';
import type { Workload } from './scripted.ts';
import type { Action, Task } from './tasks.ts';
import { Watcher } from './watcher.ts';

function poison(random: Random, chance: number): Task['poison'] {
  return random.chance(chance) ? random.pick(['always', 'later']) : undefined;
}

/** Any call may come to wait, since an edit can mark its tool. Some people answer just as the pause expires. */
function personality(random: Random): Partial<Task> {
  return {
    verdict: random.pick(['agree', 'agree', 'agree', 'refuse', 'race', 'race', 'ignore']),
    ponderMs: random.pick([0, 0, 2_000, 20_000, PENDING_SECONDS * 1000 - random.between(0, 5_000)]),
  };
}

function taskFor(agent: string, caller: Caller, random: Random, pausing: boolean): Task {
  const attachments = Object.keys(ATTACHMENTS[agent] ?? {}).filter((name) => pausing || name !== 'gated');
  const waiting = pausing ? ['pay', 'pay', 'ask'] : [];
  const action = (): Action => {
    const tool = random.pick([...waiting, ...attachments, attachments[0] ?? 'search', 'look', 'write_deliverable']);
    const target = ATTACHMENTS[agent]?.[tool]?.[0];
    const bytes = random.chance(0.03) ? 48_000 : random.pick([0, 1_000]);
    return {
      tool,
      task: target
        ? taskFor(target, caller, random, pausing)
        : caller.task([], { ...personality(random), bytes, poison: poison(random, 0.05) && 'always' }),
    };
  };
  const steps = random.pick({ remote: [0], hand: [0, 0, 1], lead: [0, 0, 1, 1, 2] }[agent] ?? [1, 1, 1, 2]);
  return caller.task(
    Array.from({ length: steps }, () => Array.from({ length: random.pick([1, 1, 2, 3]) }, action)),
    {
      bytes: random.pick([0, 1_000, 2_000]),
      ...personality(random),
      slow: random.chance(0.15),
      wordy: random.chance(0.02),
      poison: poison(random, 0.03),
      kills: random.chance(0.02) ? random.pick([1, 2, Number.POSITIVE_INFINITY]) : 0,
    },
  );
}

/** Where a schedule's prompts go (undefined is a message), and how long its users pause at most between them. */
const HABITS = [
  { vias: [undefined, undefined, 'team', 'team', 'once', 'service'], pauses: [0, 50, 1_000, 4_000, 90_000] },
  { vias: [undefined, 'team', 'team', 'team'], pauses: [0, 50, 1_000] },
];

async function prompt(caller: Caller, thread: string, via: string | undefined, random: Random, pausing: boolean) {
  const { clock } = caller.world;
  const agent = via ? ATTACHMENTS.boss[via][0] : random.pick(['boss', 'boss', 'hasty']);
  const task = taskFor(agent, caller, random, pausing);
  const order = {
    via,
    agent,
    bulky: random.chance(0.1),
    stream: random.chance(0.2),
    impatient: random.chance(0.15) && !pausing,
  };
  const [run, twin] = await Promise.all(
    Array.from({ length: order.bulky || random.chance(0.9) ? 1 : 2 }, () => caller.send(thread, task, order)),
  );
  if (!run) return;
  // If the thread was deleted between the two requests, each has a run of its own, and nobody follows the second.
  if (twin && twin.id !== run.id) caller.world.seen.abandoned.add(task.marker);

  const attending = pausing && attend(caller, run);
  if (pausing && random.chance(0.3)) {
    await clock.sleep(random.between(0, 6_000));
    await remark(caller, random.pick(['boss', 'lead', 'hand']), random.pick(['add', 'remove', 'move']));
  }
  const then = random.pick(['cancel', 'wait', 'go on', 'go on']);
  const watching = random.chance(order.stream ? 0.4 : 0.03) && new Watcher(caller, run, task).watch();
  if (then === 'cancel') {
    await clock.sleep(random.pick([0, 30, 400, 1_500, 5_000, 70_000]) * random.next());
    const listed = random.chance(0.4) ? await caller.request('listRuns', { thread }) : undefined;
    await caller.cancel(random.pick(listed?.items.filter(({ status }) => !isFinal(status)) ?? []) ?? run);
  } else if (then === 'wait') {
    const ended = await caller.finished(run);
    if (ended?.startedAt && via === 'team' && random.chance(0.5)) await caller.reset(ended);
  }
  await Promise.all([watching, attending]);
}

/** An edit takes effect under whatever runs are open. */
function edit(caller: Caller, random: Random) {
  const sessionMode = random.pick(['shared', 'isolated']);
  if (random.chance(0.5)) {
    caller.world.seen.switched = true;
    return caller.request('patchAttachment', { agent: 'boss', attachment: 'team' }, { sessionMode });
  }
  const change = random.pick([{ tools: [] }, { instructions: 'Be brief.' }, { contextTokens: 3_000 }]);
  return caller.request('patchAgent', { agent: random.pick(['lead', 'hand']) }, change);
}

/** Up to three users at once, who mostly crowd into one thread. In a quarter of the mixes, calls wait for them. In a tenth, an owner is erased meanwhile. */
export function mixed(seed: number): Workload {
  return async (caller, tenant) => {
    const { clock } = caller.world;
    const users = new Random(`users ${seed}`);
    const { vias, pauses } = users.pick(HABITS);
    if (seed % 3 === 0) await Promise.all([caller.hook(), tenant.hook()]);
    const user = async (_: unknown, index: number) => {
      const random = new Random(`user ${seed} ${index}`);
      const own = random.chance(0.8) ? caller : tenant;
      for (let left = random.between(2, 4); left > 0; left--) {
        const thread = random.chance(0.85) ? 't' : 'u';
        await prompt(own, thread, random.pick(vias), random, seed % 4 === 1);
        await clock.sleep(random.pick(pauses) * random.next());
        if (random.chance(0.06)) await own.deleteThread(thread);
        else if (random.chance(0.1)) await edit(own, random);
        else if (random.chance(0.02)) await own.expire(thread, random.between(1, 200));
        else if (own === tenant && random.chance(0.15)) await caller.deleteWorkspace('tenant');
      }
    };
    await Promise.all([...Array.from({ length: users.between(1, 3) }, user), seed % 10 === 4 && erased(caller)]);
  };
}
