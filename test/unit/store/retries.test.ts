import { describe, expect, test } from 'vitest';
import { accept } from '../../../shared/runs/accept.ts';
import { cancel } from '../../../shared/runs/cancel.ts';
import { finalize } from '../../../shared/runs/finalize.ts';
import { mockAws } from './aws.ts';
import { noise, openThread, started } from './samples.ts';

const deploy = mockAws();
const REQUEST = { kind: 'delegation', agent: 'a', mode: 'shared', prompt: 'hello' } as const;
const CHILD = { id: 'child', session: 's', parentRun: 'parent', parentSession: 'above' };

describe('a write that the SDK repeats after a lost reply', () => {
  test.each([
    ['plain', 'hello'],
    ['compressed', noise(2_000)],
    ['in S3', noise(100_000)],
  ])('wins an append that is %s', async (_, prompt) => {
    const aws = await deploy();
    const { log } = await openThread(aws);
    aws.loseNextReply();
    expect(await log.append(started(1, prompt))).toBe(true);
    expect(await Array.fromAsync(log.entries())).toEqual([started(1, prompt)]);
    // The same entry from another worker was never retried, so it is not mistaken for one's own.
    expect(await log.append(started(1, prompt))).toBe(false);
  });

  test('creates a thread once', async () => {
    const aws = await deploy();
    aws.loseNextReply();
    const { thread, created } = await aws.workspace.threads.use('t', { agent: 'a', title: 'T' }, {});
    expect(created).toBe(true);
    expect(await aws.workspace.threads.get('t')).toEqual(thread);
  });

  test('accepts a run as new, not as a repeat', async () => {
    const aws = await deploy();
    const { store } = await openThread(aws);
    aws.loseNextReply();
    expect(await accept(aws.services, store, CHILD, REQUEST)).toMatchObject({ created: true });
    expect(aws.queue.wakes).toMatchObject([{ run: 'child', group: 's' }]);
  });

  test('replaces and deletes a document, unless another write came between the attempts', async () => {
    const aws = await deploy();
    const { keys } = aws.workspace;
    const first = await keys.replace('k', { hash: 'first', scopes: [] }, undefined);
    aws.loseNextReply();
    const second = await keys.replace('k', { hash: 'second', scopes: [] }, first);
    expect(second).toMatchObject({ hash: 'second' });

    aws.loseNextReply(async () => keys.replace('k', { hash: 'theirs', scopes: [] }, await keys.get('k')));
    expect(await keys.replace('k', { hash: 'mine', scopes: [] }, second)).toBeUndefined();
    const theirs = await keys.get('k');
    expect(theirs).toMatchObject({ hash: 'theirs' });

    aws.loseNextReply();
    expect(await keys.delete(theirs)).toBe(true);
  });

  test("still wakes a cancelled run's parent", async () => {
    const aws = await deploy();
    const { store } = await openThread(aws);
    const run = await store.runs.create(CHILD, REQUEST, { dueAt: 0 });
    aws.loseNextReply();
    expect(await cancel(store, run)).toMatchObject({ status: 'cancelled' });
    expect(aws.queue.wakes).toMatchObject([{ run: 'parent', group: 'above' }]);
  });

  test("still wakes a finalized run's parent", async () => {
    const aws = await deploy();
    const { store } = await openThread(aws);
    await store.runs.create(CHILD, REQUEST, { dueAt: 0 });
    aws.loseNextReply();
    await finalize(store, { kind: 'ended', run: await store.runs.get('child'), seq: 2, status: 'completed' });
    expect(await store.runs.get('child')).toMatchObject({ status: 'completed', endSeq: 2 });
    expect(aws.queue.wakes).toMatchObject([{ run: 'parent' }]);
  });

  test("spends a tree's budget once", async () => {
    const aws = await deploy();
    const { treeLimits: budgets } = (await openThread(aws)).store;
    const budget = { run: 'root', maxDelegations: 2, maxTotalTokens: 1_000 };
    await budgets.open(budget);
    for (const run of ['one', 'two']) {
      aws.loseNextReply();
      expect(await budgets.admit(budget, run)).toBe(true);
      aws.loseNextReply();
      await budgets.record(budget, run, 100);
    }
    expect(await budgets.admit(budget, 'three')).toBe(false);
    expect(await budgets.usedByOthers(budget, 'root')).toBe(200);
  });
});

test('each wake of a run gets past deduplication, in the group of its session', async () => {
  const aws = await deploy();
  const { store } = await openThread(aws, 'T'.repeat(256));
  await store.wake(CHILD);
  await store.wake(CHILD);
  const wake = { thread: store.ref, run: 'child', group: 's' };
  expect(aws.queue.wakes).toMatchObject([wake, wake]);
});

test('a write of a pause may be retried, and no late write undoes a later pause', async () => {
  const { store, createRun } = await openThread(await deploy());
  const { runs } = store;
  const pause = (version) => ({ until: 9, version, stepSeq: 2, children: [] });
  await createRun('r');
  const running = await runs.claim('r', 0);
  const first = await runs.setPause(running, pause('a'), 9);
  expect(await runs.setPause(running, pause('a'), 9)).toMatchObject({ pause: pause('a') });
  const resumed = await runs.setPause(first, undefined, 9);
  expect(await runs.setPause(running, pause('a'), 9)).toBeUndefined();
  await runs.setPause(resumed, pause('b'), 9);

  await runs.setPause(running, pause('a'), 9);
  await runs.setPause(first, undefined, 9);
  await runs.markWaiting('r', { deadline: 1, dueAt: 1 });
  await runs.markRunning('r');
  const { status, deadline, pause: stored } = await runs.get('r');
  expect([status, deadline, stored]).toEqual(['waiting', undefined, pause('b')]);
});

test('no late write brings back a run that is final or erased', async () => {
  const aws = await deploy();
  const { store, createRun } = await openThread(aws);
  const { runs } = store;
  const stale = await createRun('r');
  const writeLate = async () => {
    await runs.claim('r', 0);
    await runs.markWaiting('r', { deadline: 1, dueAt: 1 });
    await runs.markRunning('r');
    await runs.markStop('r', 'failed');
    await runs.markWatched('r');
    await runs.cancelQueued('r');
    await runs.finish('r', 'failed', 9);
    await runs.postpone(stale, 1);
  };
  for (const end of [() => runs.finish('r', 'completed', 2), () => Array.fromAsync(store.erase({ last: true }))]) {
    await end();
    const before = await aws.items();
    await writeLate();
    expect(await aws.items()).toEqual(before);
  }
  expect(await runs.get('r')).toBeUndefined();
});

describe('a request that names an owner, and has read the thread before another changed it', () => {
  test.each([
    ['gave it to another owner', (threads) => threads.use('t', { owner: 'bob' }, {}), 0],
    ['deleted it', (threads, read) => threads.markGone(read), 1],
    ['gave it to the same owner', (threads) => threads.use('t', { owner: 'ann' }, {}), 1],
    ['changed its retention', (threads) => threads.use('t', { retentionDays: 9 }, {}), 1],
  ])('leaves a link only for a thread that the owner has, if the other %s', async (_, meanwhile, owned) => {
    const { workspace, services } = await deploy();
    const { threads, owners } = workspace;
    const { thread: read } = await threads.use('t', {}, {});
    await meanwhile(threads, read);
    const refusal = await threads.use('t', { owner: 'ann' }, { read }).then(
      () => undefined,
      ({ code }) => code,
    );
    expect(refusal).toBe(owned ? undefined : 'thread_owned');

    for (const shard of services.deployment.scheduled('due:erase', services.now()))
      for await (const due of shard) if (due.kind === 'expired') await due.remove();
    expect(await Array.fromAsync(owners.links('ann'))).toHaveLength(owned);
    expect(await Array.fromAsync(threads.list({}, 'ann'))).toHaveLength(owned);
  });
});
