// The handlers load these on first use. Here they come first, as a file must not be read while virtual time runs.
import '@ai-sdk/mcp';
import '@aws-sdk/client-s3';
import '../../../shared/contract/json-schema-compiler.ts';
import { DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
import { Agent } from 'undici';
import { echo } from '../../../functions/worker/models/offline/echo.ts';
import { checkAll, liveThreads, watchWrites } from '../checks/index.ts';
import { checkFinished } from '../checks/outcomes.ts';
import { hire } from '../workloads/agents.ts';
import { Caller } from '../workloads/caller.ts';
import { laterRuns } from '../workloads/later.ts';
import { mixed } from '../workloads/mixed.ts';
import { WORKLOADS } from '../workloads/scripted.ts';
import { LAMBDA_RUNTIME } from '../workloads/watcher.ts';
import { replace, takeOverTime } from './clock.ts';
import { SETTINGS, senderTo } from './lambdas.ts';
import { model } from './model.ts';
import { SABOTAGES } from './sabotage.ts';
import { server } from './servers.ts';
import type { Item } from './table.ts';
import { CALM, type CallFault, SINGLE, type Weather, weatherOf } from './weather.ts';
import { World } from './world.ts';

/** Far beyond any run's timeout and a deleted thread's grace. */
const LIMIT_MS = 24 * 3_600_000;

export interface Options {
  sabotage?: keyof typeof SABOTAGES;
  /** Keep a line for everything that happens. */
  trace?: boolean;
  /** Keep every call to the table with its answer. */
  record?: boolean;
}

let current: World;
let hired: { items: Item[]; key: string };

/** Runs `work` with the thread's timers, table, model and outbound HTTP simulated. All else is the product's own. */
export async function simulating<Result>(work: () => Promise<Result>): Promise<Result> {
  const restores = [
    ...takeOverTime(() => current),
    replace(
      DynamoDBDocumentClient.prototype,
      'send',
      senderTo('dynamodb', () => current),
    ),
    replace(globalThis, 'awslambda', { ...globalThis.awslambda, ...LAMBDA_RUNTIME }),
    replace(globalThis, 'fetch', (_, request) => current.collector.receive(request)),
    replace(echo, 'doStream', (options) => model(current, options)),
    replace(Agent.prototype, 'request', (options) => server(current, options)),
  ];
  // It would end a Lambda's process, or the whole embedded stack.
  const unhandled = (error: Error) => current.seen.violations.push(`unhandled rejection: ${error.stack}`);
  process.on('unhandledRejection', unhandled);
  try {
    hired ??= await hireOnce();
    return await work();
  } finally {
    process.off('unhandledRejection', unhandled);
    for (const restore of restores) restore();
  }
}

/** False if the work has not come to rest in time. */
export async function rest(world: World, work: Promise<unknown>, alsoDone = () => true): Promise<boolean> {
  let done = false;
  work.then(
    () => {
      done = true;
    },
    (error) => {
      world.broken = error;
    },
  );
  const { clock, queue, outbox, lambdas } = world;
  const idle = () =>
    queue.messages.length + outbox.length === 0 && Object.values(lambdas.busy).every((count) => count === 0);
  const rested = await clock.runUntil(() => !!world.broken || (done && idle() && alsoDone()), clock.now + LIMIT_MS);
  if (world.broken) throw world.broken;
  return rested;
}

/** Makes an empty world the one that is simulated. */
export function enter(seed: string, weather: Weather): World {
  current = new World(seed, weather);
  return current;
}

async function hireOnce(): Promise<typeof hired> {
  enter('hiring', CALM);
  const hiring = hire(new Caller(current));
  await rest(current, hiring);
  if (current.seen.violations.length > 0) throw new Error(current.seen.violations.join('\n'));
  return { items: current.table.items(), key: await hiring };
}

/** Leaves two-level trees waiting for an approval, inside `simulating`, and counts what the next day costs. */
export async function pauseForADay(trees: number) {
  const world = new World('a paused day', CALM);
  const { clock, lambdas, table } = world;
  current = world;
  for (const Item of hired.items) table.Put({ Item });
  lambdas.startJanitor();
  const caller = new Caller(world);
  const runs = [];
  const pause = async () => {
    await caller.request('patchAgent', { agent: 'lead' }, { limits: { pendingSeconds: 7 * 86_400 } });
    for (let tree = 0; tree < trees; tree++) {
      const child = caller.task([[{ tool: 'pay', task: caller.task() }]]);
      runs.push(await caller.send(`t${tree}`, caller.task([[{ tool: 'team', task: child }]])));
      await clock.sleep(200);
    }
  };
  await rest(world, pause());
  const [before, end] = [lambdas.invoked.worker, clock.now + LIMIT_MS];
  await clock.runUntil(() => clock.now >= end, end);
  const invocations = lambdas.invoked.worker - before;
  const reading = Promise.all(runs.map(({ thread, id }) => caller.request('getRun', { thread, run: id })));
  await rest(world, reading);
  return { invocations, stillPending: (await reading).filter(({ pending }) => pending.length === 1).length };
}

/**
 * A seed such as `17`, a workload such as `nested`, or a workload, a fault and a call: `nested:crash-after:40`.
 * `nested.single` is that workload with one session in each invocation, and `nested@17` has it meet that seed's faults.
 */
function read(name: string) {
  if (/^\d+$/.test(name)) return { seed: name, workload: mixed(Number(name)), weather: weatherOf(Number(name)) };
  const [scripted, number] = name.split('@');
  if (number) return { seed: name, workload: WORKLOADS[scripted], weather: weatherOf(Number(number)) };
  const [seed, fault, call] = name.split(':');
  const [workload, isSingle] = seed.split('.');
  return {
    seed,
    workload: WORKLOADS[workload],
    weather: { ...CALM, ...(isSingle && SINGLE), strike: { fault: fault as CallFault, call: Number(call) } },
  };
}

/** Plays one schedule to its end, inside `simulating`. The same name always gives the same events. */
export async function play(name: string, { sabotage, trace, record }: Options = {}) {
  const { seed, workload, weather: given } = read(name);
  const world = new World(seed, given);
  const { table, lambdas, seen, weather } = world;
  current = world;
  for (const Item of hired.items) table.Put({ Item });
  // The agents have reached every replica.
  world.clock.now = weather.lagMs;
  if (sabotage) world.sabotage = SABOTAGES[sabotage];
  if (trace) world.trace = [];
  if (record)
    world.record = hired.items.map((Item) => ({
      service: 'dynamodb',
      operation: 'Put',
      input: { TableName: SETTINGS.table, Item },
    }));
  watchWrites(world);

  const caller = new Caller(world);
  const tenant = caller.inTenant(hired.key);
  const work = workload(caller, tenant);
  if (weather.lateJanitor) {
    await rest(world, work);
    const lives = liveThreads(world).filter(({ workspace }) => !seen.doomed.has(workspace));
    seen.violations.push(...lives.flatMap((life) => [...checkFinished(world, life, { abandoned: false })]));
  }
  lambdas.startJanitor();
  const settle = (pending: Promise<void>) => rest(world, pending, () => table.due().length === 0);
  let rested = await settle(work);
  const workloadCalls = world.operations.length;
  if (rested) {
    world.note(() => 'The faults are over, and each session is sent one more run.');
    Object.assign(weather, { chances: {}, strike: undefined, slow: 0 });
    Object.assign(world, { modelOutUntil: 0, storeOutUntil: 0, throttles: 0 });
    rested = await settle(laterRuns(caller, tenant));
  }
  if (!rested) seen.violations.push('never at rest: after a day');

  const violations = [...checkAll(world)];
  const lives = [...liveThreads(world), ...seen.ended];
  const entries = lives.flatMap(({ logs }) => [...logs.values()].flatMap((log) => log.entries));
  const happened = [
    ...lives.flatMap(({ runs }) => [...runs.values()].map(({ status }) => `run ${status}`)),
    ...entries.map(({ type, reset }) => (reset ? 'reset' : type)),
    ...entries.flatMap(({ error, method, what, reason }) => error?.code ?? method ?? what ?? reason ?? []),
    ...seen.calls.map(({ kind }) => `${kind} call`),
    ...seen.events.map(({ type }) => type),
    ...seen.streams.map(() => 'stream'),
    ...seen.ended.map(() => 'thread deleted'),
  ];
  // How each accepted run ended, and the task of each call to a model or a tool.
  const ends = seen.accepted.map(({ run: id }) => {
    const ended = entries.find(({ type, run }) => type === 'ended' && run === id);
    return ended?.error?.code ?? ended?.status;
  });
  const calls = seen.calls.map(({ marker }) => marker);
  const { operations, faults, kinds } = world;
  return {
    violations,
    operations,
    workloadCalls,
    faults,
    kinds,
    happened,
    ends,
    calls,
    trace: world.trace,
    record: world.record,
  };
}
