// The real handlers under the fault simulation's clock, with no faults. It takes over the timers, so it needs a process.
import { echo } from '../../../functions/worker/models/offline/echo.ts';
import { defaultConcurrency, SESSIONS_PER_WORKER, sizeWorkers } from '../../../infra/aws/worker-size.ts';
import { replace } from '../../faults/sim/clock.ts';
import { enter, rest, simulating } from '../../faults/sim/schedule.ts';
import { CALM } from '../../faults/sim/weather.ts';
import type { World } from '../../faults/sim/world.ts';
import { Caller } from '../../faults/workloads/caller.ts';
import { meterTable } from '../capacity/simulated-units.ts';
import type { Usage } from '../report/prices.ts';
import { range } from '../report/statistics.ts';
import { promptOf, replyTo, tasksIn } from './prose.ts';
import { INSTRUCTIONS } from './subjects.ts';

export interface Traffic {
  perSecond: number;
  replyMs: number;
  told: 'webhook' | 'wait';
  /** The delegations that are counted. */
  count: number;
  sessionsPerWorker?: number;
}

/** For one delegation. `hottest` is the most units of any one key: to read, and to write in each index. */
export type TrafficUsage = Usage & { hottest: Record<string, number> };

/** Each session gets this many of the counted delegations, after one that is not counted. */
const TURNS = 8;

/** A deployment with the construct's defaults. `asked` has the time at which the model was asked for each task. */
function deployed<Result>(
  { replyMs, sessionsPerWorker: most = SESSIONS_PER_WORKER }: Pick<Traffic, 'replyMs' | 'sessionsPerWorker'>,
  work: (world: World, asked: Map<number, number>) => Promise<Result>,
): Promise<Result> {
  return simulating(async () => {
    const { workerInvocations, sessionsPerWorker } = sizeWorkers(defaultConcurrency(most), most);
    // With one session an invocation, the default is too few for the traffic.
    const workers = sessionsPerWorker === 1 ? 1_000 : workerInvocations;
    const world = enter('traffic', { ...CALM, workers, sessionsPerWorker });
    const asked = new Map<number, number>();
    const restore = replace(echo, 'doStream', async ({ prompt }) => {
      const task = tasksIn(JSON.stringify(prompt.at(-1))).at(-1);
      asked.set(task, world.clock.now);
      await world.clock.sleep(replyMs);
      const usage = { inputTokens: { total: JSON.stringify(prompt).length >> 2 }, outputTokens: { total: 500 } };
      const events = [
        { type: 'text-delta', id: '0', delta: replyTo(task) },
        { type: 'finish', finishReason: { unified: 'stop' }, usage },
      ];
      return { stream: ReadableStream.from(events) };
    });
    const result = await work(world, asked).finally(restore);
    const faults = [...world.seen.violations, ...world.seen.errors.map(({ error }) => error.stack)];
    if (faults.length > 0) throw new Error(faults.slice(0, 5).join('\n'));
    return result;
  });
}

async function hire(caller: Caller): Promise<Caller> {
  await caller.request('putAgent', { agent: 'boss' }, {});
  await caller.request('putAgent', { agent: 'helper' }, { instructions: INSTRUCTIONS });
  const attachment = { target: 'helper', description: 'Works', sessionMode: 'shared' };
  await caller.request('putAttachment', { agent: 'boss', attachment: 'shared' }, attachment);
  return caller;
}

/** Lets time pass until the work is done and the deployment is idle. */
async function settled<Result>(world: World, work: Promise<Result>): Promise<Result> {
  if (!(await rest(world, work))) throw new Error('The deployment did not come to rest');
  return work;
}

function delegate(caller: Caller, thread: string, task: number, wait = 0) {
  const input = { parent: 'boss', attachment: 'shared', prompt: promptOf(task) };
  return caller.request('delegate', { thread }, input, { key: `key-${task}`, wait });
}

function hottestOf(byKey: Map<string, number>, prefix = ''): number {
  return [...byKey].reduce((most, [key, units]) => (key.startsWith(prefix) ? Math.max(most, units) : most), 0);
}

function usageOf(traffic: Traffic): Promise<TrafficUsage> {
  const { perSecond, replyMs, told, count } = traffic;
  return deployed(traffic, async (world) => {
    const { clock, lambdas, seen } = world;
    const caller = await settled(world, hire(new Caller(world)));
    if (told === 'webhook') await settled(world, caller.hook());
    // There are enough sessions for none to be sent a run while it has one.
    const sessions = Math.ceil(Math.max(count / TURNS, (1.5 * perSecond * replyMs) / 1000));
    async function send(tasks: number[]): Promise<void> {
      const answers = [];
      for (const task of tasks) {
        answers.push(delegate(caller, `t${task % sessions}`, task, told === 'wait' ? 25 : 0));
        await clock.sleep(1000 / perSecond);
      }
      const runs = await Promise.all(answers);
      if (told === 'wait' && runs.some(({ status }) => status !== 'completed')) throw new Error('A wait ran out');
    }
    await settled(world, send(range(1, sessions)));

    const before = structuredClone({ invoked: lambdas.invoked, billedMs: lambdas.billedMs });
    const firstCall = world.operations.length;
    const units = meterTable(world);
    await settled(world, send(range(sessions + 1, sessions + count)));
    const completed = new Set(seen.events.flatMap(({ id, data }) => (data.status === 'completed' ? id : [])));
    if (told === 'webhook' && completed.size !== sessions + count) throw new Error('An end was not delivered');

    const calls = world.operations.slice(firstCall);
    const made = (pattern: RegExp): number => calls.filter((operation) => pattern.test(operation)).length / count;
    const each = (of: 'invoked' | 'billedMs', name: string): number => (lambdas[of][name] - before[of][name]) / count;
    const fromQueues = each('invoked', 'worker') + each('invoked', 'webhooks');
    return {
      write: units.write / count,
      read: units.read / count,
      // The event source receives and deletes the message that starts each invocation.
      queueRequests: made(/Message/) + 2 * fromQueues,
      invocations: each('invoked', 'api') + fromQueues,
      ms: Object.fromEntries(['api', 'worker', 'webhooks'].map((name) => [name, each('billedMs', name)])),
      s3Puts: made(/PutObject/),
      s3Gets: made(/GetObject/),
      hottest: {
        read: hottestOf(units.readsOf) / count,
        due: hottestOf(units.writesOf, 'index due') / count,
        activity: hottestOf(units.writesOf, 'index activity') / count,
        webhook: hottestOf(units.writesOf, 'webhooks#') / count,
      },
    };
  });
}

/** One workspace sends `backlog` slow runs at once. With `rival`, another then sends one run each second for 10 s. */
function flood({ backlog, replyMs, rival }: { backlog: number; replyMs: number; rival: boolean }) {
  return deployed({ replyMs }, async (world, asked) => {
    const { clock, lambdas, weather } = world;
    const caller = new Caller(world);
    const waits: number[] = [];
    async function play(): Promise<void> {
      await hire(caller);
      const made =
        rival && (await caller.request('createKey', {}, { scopes: ['run', 'configure'], workspace: 'tenant' }));
      const other = made && (await hire(caller.inTenant(made.key)));
      await Promise.all(range(1, backlog).map((task) => delegate(caller, `t${task}`, task)));
      for (const task of other ? range(backlog + 1, backlog + 10) : []) {
        const sentAt = clock.now;
        await delegate(other, `t${task}`, task);
        while (!asked.has(task)) await clock.sleep(100);
        waits.push(asked.get(task) - sentAt);
        await clock.sleep(1_000);
      }
    }
    await settled(world, play());
    const places = weather.workers * weather.sessionsPerWorker;
    return { longestWaitMs: Math.max(0, ...waits), mostAtOnce: lambdas.workers.mostAtOnce, places };
  });
}

export const open = () => ({ usageOf, flood });
