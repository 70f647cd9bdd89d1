import { DeleteObjectsCommand } from '@aws-sdk/client-s3';
import { UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { expect, test, vi } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { type Aws, mockAws } from '../store/aws.ts';
import { noise, openThread, parked, started } from '../store/samples.ts';

const deploy = mockAws();
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

function passAfter(aws: Aws, ms: number, getRemainingTimeInMillis = () => MINUTE) {
  aws.clock.now += ms;
  return createJanitorHandler(aws.services)({}, { getRemainingTimeInMillis });
}

async function deletedThread(aws: Aws) {
  const opened = await openThread(aws, 't', { title: 'private' });
  await opened.store.sessions.ensure({ id: 's', mode: 'root', agent: 'a' });
  await opened.log.append(started(1, noise(50_000)));
  await aws.workspace.threads.markGone(opened.thread);
  return opened;
}

test('a run that does not end is woken ever less often, but never given up', async () => {
  const aws = await deploy({ SUBTHREAD_OVERDUE_SECONDS: '60' });
  await (await openThread(aws)).createRun('r');
  const wokenAt = [];
  for (let minute = 1; minute <= 24; minute++) {
    await passAfter(aws, MINUTE);
    if (aws.queue.wakes.length > wokenAt.length) wokenAt.push(minute);
  }
  expect(wokenAt).toEqual([1, 2, 4, 8, 16, 24]);
});

test('a waiting run is woken at its deadline', async () => {
  const aws = await deploy();
  const { store, createRun } = await openThread(aws);
  await createRun('r');
  await store.runs.claim('r', 0);
  await store.runs.markWaiting('r', { dueAt: 0, deadline: aws.clock.now + 61 * MINUTE });
  await passAfter(aws, 60 * MINUTE);
  await passAfter(aws, MINUTE);
  expect(aws.queue.wakes).toHaveLength(2);
});

test('a run stays due while SQS is down', async () => {
  const aws = await deploy();
  await (await openThread(aws)).createRun('r');
  aws.queue.down = true;
  await expect(passAfter(aws, 0)).rejects.toThrow('1 janitor tasks failed');
  aws.queue.down = false;
  await passAfter(aws, 0);
  expect(aws.queue.wakes).toMatchObject([{ run: 'r' }]);
});

test('what a stale worker writes after the first sweep goes in the last', async () => {
  const aws = await deploy();
  const { store, log, createRun } = await deletedThread(aws);
  await passAfter(aws, 0);
  expect(aws.bucket.objects.size).toBe(0);
  expect(await log.entry(1)).toBeUndefined();
  expect(JSON.stringify(await aws.items())).not.toContain('private');

  await passAfter(aws, 17 * MINUTE - 1);
  await log.append(started(2, noise(50_000)));
  await log.saveDraft({ run: 'r', seq: 3, attempt: 'a', offset: 0, text: 'late' });
  await log.saveSnapshot({ seq: 2 });
  await store.treeLimits.open({ run: 'r', maxDelegations: 1, maxTotalTokens: 1 });
  await createRun('child');
  await passAfter(aws, 1);
  expect([...(await aws.items()), ...aws.bucket.objects.keys()]).toEqual([]);
});

test('passes that each run out of time still finish an erasure', async () => {
  const aws = await deploy();
  const { log } = await deletedThread(aws);
  for (let seq = 2; seq <= 60; seq++) await log.append(parked(seq));
  let passes = 0;
  for (; (await aws.items()).length > 0 && passes < 20; passes++) {
    let looks = 0;
    await passAfter(aws, 15 * MINUTE, () => (looks++ < 1 ? MINUTE : 0));
  }
  expect(passes).toBeGreaterThan(3);
  expect([...(await aws.items()), ...aws.bucket.objects.keys()]).toEqual([]);
});

test('an erasure that is slow holds up no run, and one that fails keeps its tombstone', async () => {
  const aws = await deploy();
  await deletedThread(aws);
  const { createRun, store } = await openThread(aws, 'other');
  // Enough to have one in the tombstone's shard, whichever it is.
  for (let run = 0; run < 30; run++) await store.runs.postpone(await createRun(`r${run}`), aws.clock.now + 1);
  aws.bucket.on(DeleteObjectsCommand).callsFake(async () => {
    await vi.waitUntil(() => aws.queue.wakes.length === 30, { timeout: 20_000 });
    throw new Error('AccessDenied');
  });
  await expect(passAfter(aws, DAY)).rejects.toMatchObject({ errors: [{ message: 'AccessDenied' }] });
  expect((await aws.items()).filter(({ goneAt }) => goneAt)).toHaveLength(1);
});

test('a thread that is used just as it expires is kept', async () => {
  const aws = await deploy();
  await openThread(aws, 't', { retentionDays: 1 });
  aws.table.on(UpdateCommand).callsFake(async (expiry) => {
    aws.table.on(UpdateCommand).callsFake((input) => aws.real(new UpdateCommand(input)));
    await openThread(aws);
    return aws.real(new UpdateCommand(expiry));
  });
  await passAfter(aws, 2 * DAY);
  expect(await aws.workspace.threads.get('t')).toMatchObject({ usedAt: aws.clock.now });
});

test('a default retention that is set later reaches older threads, but none with its own', async () => {
  const aws = await deploy();
  await openThread(aws, 'plain');
  await openThread(aws, 'own', { retentionDays: 5_000 });
  await passAfter(aws, 1_000 * DAY);
  expect(await aws.workspace.threads.get('plain')).toBeDefined();
  aws.services.settings.retentionDays = 30;
  await passAfter(aws, 0);
  expect(await aws.workspace.threads.get('plain')).toBeUndefined();
  expect(await aws.workspace.threads.get('own')).toBeDefined();
});
