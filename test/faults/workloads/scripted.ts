import type { Json } from '../../support/providers/types.ts';
import { remark } from './agents.ts';
import { BRANCHING } from './branching.ts';
import type { Caller } from './caller.ts';
import { erased } from './owners.ts';
import { attend } from './person.ts';
import { SHARING } from './sharing.ts';
import type { Action, Task } from './tasks.ts';
import { Watcher } from './watcher.ts';

/** What a schedule's users do. Both use the same thread and agent ids, in two workspaces. */
export type Workload = (caller: Caller, tenant: Caller) => Promise<void>;

const callsOf =
  (caller: Caller) =>
  (tool: string, steps: Action[][] = [], more: Partial<Task> = {}): Action => ({
    tool,
    task: caller.task(steps, more),
  });

/** The workloads whose every call is struck in turn. */
export const SCRIPTED = {
  ...BRANCHING,

  /** Three levels, two calls to one shared child in a step, and a direct delegation that must wait behind them. */
  async nested(caller) {
    const call = callsOf(caller);
    const first = call('team', [
      [call('crew', [[call('look'), call('search'), call('write_deliverable')]]), call('temp')],
    ]);
    const message = await caller.send('t', caller.task([[first, call('team'), call('service')]]));
    await caller.heard(first.task);
    const direct = await caller.send('t', caller.task(), { via: 'team', bulky: true });
    await caller.finished(message);
    await caller.finished(direct);
  },

  /** Two trees with secrets take turns at one shared child, and a third is cancelled while it waits. */
  async secretive(_, tenant) {
    const call = callsOf(tenant);
    const task = () => tenant.task([[call('crew', [[call('look'), call('search')]])]]);
    await tenant.send('t', task(), { via: 'team' });
    await tenant.cancel(await tenant.send('t', tenant.task(), { via: 'team' }));
    await tenant.send('t', task(), { via: 'team' });
  },

  /** A parent with a running grandchild and a queued child, and a parked run; then the session is used again. */
  async cancelled(caller) {
    const call = callsOf(caller);
    const deepest = call('crew', [], { slow: true });
    const message = await caller.send('t', caller.task([[call('team', [[deepest]]), call('team')]]), { stream: true });
    await caller.heard(deepest.task);
    await caller.cancel(await caller.send('t', caller.task(), { via: 'team' }));
    await caller.cancel(message);
    await caller.finished(await caller.send('t', caller.task([[call('crew')]]), { via: 'team' }));
  },

  /** A parent's only child is cancelled in the queue, so nothing but that cancel can wake the parent. */
  async withdrawn(caller) {
    const call = callsOf(caller);
    const message = caller.task([[call('team')]]);
    await caller.send('t', caller.task([], { slow: true }), { via: 'team' });
    const parent = await caller.send('t', message);
    await caller.heard(message);
    await caller.world.clock.sleep(1_000);
    const { items } = await caller.request('listRuns', { thread: 't' });
    for (const child of items.filter(({ parentRun }) => parentRun === parent.id)) await caller.cancel(child);
  },

  /** A webhook is told of a run with a child, and of one that is cancelled in the queue by a caller who tries only once. */
  async announced(caller) {
    await caller.hook();
    await caller.send('t', caller.task([[callsOf(caller)('temp')]]), { via: 'team' });
    const { thread, id } = await caller.send('t', caller.task(), { via: 'team' });
    caller.world.seen.cancelled.set(id, Number.POSITIVE_INFINITY);
    await caller.request('cancelRun', { thread, run: id }, undefined, { impatient: true });
  },

  /** A waiting parent runs out of time, and another out of delegations. */
  async limited(caller) {
    const call = callsOf(caller);
    const slowly = () => call('team', [], { slow: true });
    await caller.send('t', caller.task([[slowly(), slowly()]]), { agent: 'hasty' });
    await caller.send('u', caller.task([[call('once', [[call('temp'), call('temp')]]), call('once')]]), {
      agent: 'hasty',
    });
  },

  /** A result and prompts that outgrow the context, so turns are summarised; then a reset. */
  async compacted(caller) {
    const call = callsOf(caller);
    await caller.send('t', caller.task([[call('look', [], { bytes: 48_000 })]], { bytes: 1_000 }), { via: 'team' });
    for (let turn = 0; turn < 3; turn++) await caller.send('t', caller.task([], { bytes: 2_000 }), { via: 'team' });
    await caller.reset(await caller.finished(await caller.send('t', caller.task(), { via: 'team' })));
    await caller.finished(await caller.send('t', caller.task(), { via: 'team' }));
  },

  /** A thread is deleted under a running child and its id is used again. */
  async deleted(caller) {
    const call = callsOf(caller);
    const child = call('team', [[call('write_deliverable')]], { slow: true });
    await caller.send('t', caller.task([[child]]), { bulky: true });
    await caller.heard(child.task);
    await caller.deleteThread('t');
    await caller.send('t', caller.task(), { via: 'team' });
  },

  /** A deleted thread's id is used again just as the janitor sweeps for the last time. */
  async reused(caller) {
    await caller.finished(await caller.send('t', caller.task(), { via: 'team', bulky: true }));
    await caller.deleteThread('t');
    for (let pass = 0; pass < 2; pass++) await caller.world.lambdas.nextPass();
    await caller.send('t', caller.task(), { via: 'team' });
  },

  /** A whole workspace is deleted under a run, beside another that has the same ids. */
  async evicted(caller, tenant) {
    const task = tenant.task([], { slow: true });
    await caller.send('t', caller.task(), { via: 'team' });
    await tenant.send('t', task, { via: 'team', bulky: true });
    await tenant.heard(task);
    await caller.deleteWorkspace('tenant');
  },

  erased,

  /** Two workers are busy with two of a parent's five children when it is cancelled, so its wake waits behind the rest. */
  async crowded(caller) {
    Object.assign(caller.world.weather, { workers: 2, sessionsPerWorker: 1 });
    const call = callsOf(caller);
    const children = [1, 2, 3, 4, 5].map(() => call('once', [[call('look', [], { slow: true })]]));
    const message = await caller.send('t', caller.task([children]));
    await caller.world.clock.sleep(2_000);
    await caller.cancel(message);
  },

  /** A tool's result and a prompt trip the content filter, and then the filter turns on a turn that it had accepted. */
  async poisoned(caller) {
    const call = callsOf(caller);
    const tasks = [
      caller.task([[call('look', [], { poison: 'always' })]]),
      caller.task([], { poison: 'always' }),
      caller.task([], { poison: 'later' }),
    ];
    for (const task of tasks) await caller.send('t', task, { via: 'team' });
  },

  /** Replies and summaries go wrong in each way that takes no time. */
  async garbled(caller) {
    const call = callsOf(caller);
    const tasks = [
      caller.task([], { faults: ['reply-empty', 'reply-empty'] }),
      caller.task([[call('look')]], { faults: ['reply-broken-off', 'reply-empty'] }),
      caller.task([], { faults: ['reply-cut-off'], bytes: 2_000 }),
      caller.task([], { bytes: 2_000 }),
      caller.task([], { bytes: 2_000, faults: ['summary-cut-off', 'summary-cut-off'] }),
      caller.task([], { bytes: 2_000, faults: ['summary-overlong', 'summary-fails'] }),
    ];
    for (const task of tasks) await caller.send('t', task, { via: 'team' });
  },

  /** Under a parent with 6 s to live, a child waits for longer than that on approvals, a denial, a race and a question. */
  async paused(caller) {
    caller.world.weather.cold = 1;
    const call = callsOf(caller);
    const calls = [
      call('gated', [], { ponderMs: 20_000 }),
      call('pay', [], { verdict: 'refuse' }),
      call('pay', [], { verdict: 'race' }),
      call('pay'),
      call('ask'),
    ];
    await attend(caller, await caller.send('t', caller.task([[call('team', [calls])]]), { agent: 'hasty' }));
  },

  /** An approval comes after its tool was pointed elsewhere, another after a cancel, and a third never. */
  async unapproved(caller) {
    const { clock } = caller.world;
    const paying = async (more: Partial<Task>, meanwhile?: (run: Json) => Promise<void>) => {
      const run = await caller.send('t', caller.task([[callsOf(caller)('pay', [], more)]]), { via: 'team' });
      await Promise.all([attend(caller, run), clock.sleep(5_000).then(() => meanwhile?.(run))]);
    };
    await paying({ ponderMs: 10_000 }, () => remark(caller, 'lead', 'move'));
    await paying({ ponderMs: 10_000 }, (run) => caller.cancel(run));
    await paying({ verdict: 'ignore' });
  },

  /** A webhook is told of a child's call that waits for an approval, and then of its parent's end. */
  async asked(caller) {
    await caller.hook();
    const call = callsOf(caller);
    await attend(
      caller,
      await caller.send('t', caller.task([[call('team', [[call('pay', [], { ponderMs: 5_000 })]])]])),
    );
  },

  /** A watcher follows a parent that delegates and then writes at length. A second joins in the middle of that. */
  async watched(caller) {
    const task = caller.task([[callsOf(caller)('once')]], { wordy: true });
    const run = await caller.send('t', task, { stream: true });
    const late = caller.world.clock.sleep(5_000).then(() => new Watcher(caller, run, task).watch());
    await Promise.all([new Watcher(caller, run, task).watch(), late]);
  },
} satisfies Record<string, Workload>;

/** Workloads that take minutes of polling, and so are played but not swept. */
export const LENGTHY = {
  ...SHARING,

  /** A reply takes longer than a lease, a summary never comes, and the model is away for two minutes. */
  async slow(caller) {
    for (const fault of ['reply-slow', 'model-outage', 'summary-hangs', 'summary-hangs'] as const) {
      await caller.send('t', caller.task([], { bytes: 2_000, faults: [fault] }), { via: 'team' });
    }
  },

  /** A reply takes longer than a whole invocation. */
  async outlasted(caller) {
    caller.world.weather.workerSeconds = 30;
    await caller.send('t', caller.task([], { faults: ['reply-slow', 'reply-slow'] }), { via: 'team' });
  },

  /** One run kills every worker. Another kills two at each of its steps, and a third only waits behind them. */
  async deadly(caller) {
    const look = () => [callsOf(caller)('look')];
    await caller.send('t', caller.task([], { kills: Number.POSITIVE_INFINITY }), { via: 'team' });
    await caller.send('t', caller.task([look(), look()], { kills: 2 }), { via: 'team' });
    await caller.send('t', caller.task(), { via: 'team' });
  },

  /** After one death each, a run's message spends five receives on Lambda's throttling, and another's on an outage. */
  async blameless(caller) {
    const { world } = caller;
    const setbacks = [() => ({ throttles: 5 }), () => ({ storeOutUntil: world.clock.now + 360_000 })];
    for (const setback of setbacks) {
      const task = caller.task([], { kills: 1 });
      const run = await caller.send('t', task, { via: 'team' });
      await caller.heard(task);
      Object.assign(world, setback());
      await caller.finished(run);
    }
  },

  /** While two runs are queued, the bucket loses the request of one and the file of the other. */
  async mislaid(caller) {
    const { bucket, lostObjects, seen } = caller.world;
    await caller.send('t', caller.task([], { slow: true }), { via: 'team' });
    for (const which of [-1, -2]) {
      const task = caller.task();
      await caller.send('t', task, { via: 'team', bulky: true });
      // A file is stored just before its request.
      lostObjects.add([...bucket.objects.keys()].at(which));
      seen.lost.add(task.marker);
    }
  },
} satisfies Record<string, Workload>;

export const WORKLOADS: Record<string, Workload> = { ...SCRIPTED, ...LENGTHY };

/** Each workload with many sessions in an invocation, and with one. Those about sharing are played only with many. */
export function inBothModes(workloads: string[]): string[] {
  return workloads.flatMap((name) => (name in SHARING ? name : [name, `${name}.single`]));
}
