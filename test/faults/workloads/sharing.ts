/** Workloads about many sessions in one invocation of the worker. */
import type { World } from '../sim/world.ts';
import type { Caller } from './caller.ts';
import type { Workload } from './scripted.ts';
import type { Task } from './tasks.ts';

const times = (count: number) => Array.from({ length: count }, (_, index) => index);

/** Sends a task to a thread of its own, and requires the model to be asked about it in time. */
export async function sendPromptly(caller: Caller, task: Task, withinMs: number): Promise<number> {
  const { clock, seen } = caller.world;
  const sentAt = clock.now;
  await caller.send(task.marker.slice(1, -1), task, { via: 'team' });
  await caller.heard(task);
  const waitedMs = seen.calls.find(({ marker }) => marker === task.marker).at - sentAt;
  if (waitedMs > withinMs) seen.violations.push(`late start: ${task.marker} waited ${waitedMs} ms`);
  return waitedMs;
}

function limitReceives({ queue, seen }: World, most: number) {
  if (queue.mostReceives > most) seen.violations.push(`receives spent: ${queue.mostReceives} by one message`);
}

export const SHARING = {
  /** One workspace has far more slow runs and trees than there are places, and another sends a run behind them. */
  async flooded(caller, tenant) {
    const { world } = caller;
    Object.assign(world.weather, { workers: 2, sessionsPerWorker: 3 });
    const slow = () => caller.task([], { slow: true });
    const sendEach = (task: () => Task, via?: string) =>
      Promise.all(times(12).map((thread) => caller.send(`t${thread}`, task(), { via })));
    await sendEach(slow, 'team');
    await Promise.all(times(3).map((at) => caller.send(`u${at}`, caller.task([[{ tool: 'team', task: slow() }]]))));
    await sendPromptly(tenant, tenant.task(), 1_000);
    // These wakes come before those that are deferred.
    const last = await sendEach(() => caller.task(), 'team');
    await Promise.all(last.map((run) => caller.finished(run)));
    limitReceives(world, 1);
  },

  /** With no other workspace to leave room for, one gets every place. */
  async unrivalled(caller, tenant) {
    const { weather, lambdas, seen } = caller.world;
    Object.assign(weather, { workers: 2, sessionsPerWorker: 8 });
    await caller.deleteWorkspace(tenant.workspace);
    const send = (thread: number) => caller.send(`t${thread}`, caller.task([], { slow: true }), { via: 'team' });
    const runs = await Promise.all(times(20).map(send));
    await Promise.all(runs.map((run) => caller.finished(run)));
    if (lambdas.workers.mostAtOnce !== 16) seen.violations.push(`places unused: ${lambdas.workers.mostAtOnce} of 16`);
  },

  /** Two invocations start together and grow old together, while slow runs keep coming. */
  async aged(caller) {
    const { weather, clock } = caller.world;
    Object.assign(weather, { workers: 2, workerSeconds: 60 });
    const send = () => sendPromptly(caller, caller.task([], { slow: true }), 2_000);
    await Promise.all(times(20).map((at) => clock.sleep(Math.max(0, at - 2) * 1_500).then(send)));
    limitReceives(caller.world, 1);
  },

  /** One run exhausts the memory of every invocation that works on it, while its neighbours wait for their replies. */
  async greedy(caller, tenant) {
    const { world } = caller;
    world.weather.workers = 2;
    const runs = await Promise.all(
      times(8).map((at) => tenant.send(`t${at}`, tenant.task([], { slow: true }), { via: 'team' })),
    );
    runs.push(await caller.send('t', caller.task([], { kills: Number.POSITIVE_INFINITY }), { via: 'team' }));
    await Promise.all(runs.map((run, at) => (at < 8 ? tenant : caller).finished(run)));
    // Two deaths among others, three alone, and the receive that fails the run.
    limitReceives(world, 6);
  },

  /** In an account that allows ten invocations, four callers send slow runs as fast as they can, and a webhook is told. */
  async rationed(caller) {
    const { weather, lambdas, seen } = caller.world;
    weather.quota = 10;
    lambdas.startJanitor();
    await caller.hook();
    async function sendMany(_: number) {
      const runs = [];
      for (const _ of times(5)) {
        const task = caller.task([], { slow: true });
        runs.push(await caller.send(task.marker.slice(1, -1), task, { via: 'once' }));
      }
      // A caller who waits holds an invocation all the while.
      for (const { thread, id } of runs) await caller.request('getRun', { thread, run: id }, undefined, { wait: 25 });
    }
    await Promise.all(times(4).map(sendMany));
    const refused = Object.entries(lambdas.throttled).filter(([, count]) => count > 0);
    if (refused.length > 0) seen.violations.push(`over the quota: ${refused.join(' ')}`);
  },
} satisfies Record<string, Workload>;
