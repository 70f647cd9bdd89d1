import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../../infra/local/loopback.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { startTestStack } from '../../support/stack.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { apiOf, POLL, scan } from '../api/service.ts';
import { subthread } from '../cli/command.ts';
import { answering, idOf, receiver, tenant, verified } from './receiver.ts';

const DAY_MS = 86_400_000;

let aheadMs = 0;
const stack = await startTestStack({ overrides: () => ({ now: () => Date.now() + aheadMs }) });
afterAll(() => stack.stop());

test('retries end after a day; the delivery can then be sent again, or is erased after 14 days', async () => {
  const own = await tenant(stack);
  const { webhooks } = new SubthreadClient({ url: stack.url, key: own.minted.key });
  const hook = await own.hook('app', answering(500));
  for (const thread of ['one', 'two']) await own.delegate(thread, 'Hello');
  await own.failed('app', 2);
  const statuses = async () => (await webhooks.deliveries('app').all()).map(({ status }) => status);
  aheadMs += DAY_MS;
  await expect.poll(statuses, POLL).toEqual(['failed', 'failed']);

  hook.answer = () => 'ok';
  const [{ id }] = await webhooks.deliveries('app').all();
  expect(await webhooks.resend('app', id)).toMatchObject({ id, status: 'retrying' });
  await expect.poll(statuses, POLL).toEqual(['failed']);
  expect(idOf(hook.calls.at(-1))).toBe(id);

  const heard = hook.calls.length;
  aheadMs += 14 * DAY_MS;
  await expect.poll(statuses, POLL).toEqual([]);
  expect(hook.calls).toHaveLength(heard);
}, 60_000);

test('the command and an apply file make webhooks, and print each secret once', async () => {
  const own = await tenant(stack);
  const env = { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: own.minted.key, HOOK: receiver(answering(410)).url };
  const apply = () => subthread(['apply', '-'], { env, input: `webhooks:\n  app:\n    url: \${HOOK}` });
  expect((await apply()).stdout).toMatch(/^create +webhook +app\n.*whsec_/);
  expect((await apply()).stdout).toMatch(/^unchanged +webhook +app\n0 changes/);
  await own.delegate('t', 'Hello');
  const [{ id }] = await own.failed('app');

  const command = (...args: string[]) => subthread(['webhooks', ...args], { env });
  expect((await command('deliveries', 'app')).stdout).toMatch(new RegExp(`^${id}  retrying.*answered 410`));
  expect((await command('resend', 'app')).stdout).toBe('1 event will be sent again.\n');
  const made = JSON.parse((await command('put', 'other', env.HOOK, '--event', 'run.ended', '--json')).stdout);
  expect(made).toMatchObject({ events: ['run.ended'], secret: expect.stringMatching(/^whsec_/) });
  expect(await command('delete', 'app', '--overlap', '1')).toMatchObject({
    stderr: expect.stringContaining('--overlap'),
  });
}, 90_000);

test('a delivery survives a restart, and its secret a change of the header key', async () => {
  const data = tempFolder();
  let own = await startTestStack({ data });
  onTestFinished(() => own.stop());
  const restartWith = async (keys: string[]) => {
    await own.stop();
    writeFileSync(join(data, 'encryption-key'), JSON.stringify(keys));
    own = await startTestStack({ data });
  };
  const old = readFileSync(join(data, 'encryption-key'), 'utf8').trim();
  const hook = receiver();
  await apiOf(own).hire();
  const { secret } = await apiOf(own).ok('PUT', '/webhooks/app', { url: hook.url });
  await own.outbox.pause();
  await apiOf(own).delegate('t', 'Before');
  await expect.poll(async () => (await scan(own)).items.some(({ toTell }) => toTell), POLL).toBe(false);

  await restartWith(['new', old]);
  expect(verified(secret, await hook.heard())).toMatchObject({ data: { prompt: 'Before' } });
  expect(await new SubthreadClient(own).workspaces.reseal('default', { limit: 1 }).all()).toEqual([
    { agent: 'boss', status: 'current' },
    { agent: 'helper', status: 'current' },
    { webhook: 'app', status: 'resealed' },
  ]);
  await restartWith(['new']);
  await apiOf(own).delegate('t', 'After');
  await expect.poll(() => hook.calls.map((call) => verified(secret, call).data.prompt), POLL).toContain('After');
}, 60_000);

test('the event bus gets each end without its prompt or output, and again if it refuses the entry', async () => {
  const sent: string[] = [];
  const bus = await listen(
    createServer(async (request, response) => {
      const entry = sent.push(await text(request)) === 1 ? { ErrorCode: 'ThrottlingException' } : { EventId: '1' };
      response.end(JSON.stringify({ Entries: [entry] }));
    }),
  );
  const own = await startTestStack({ env: { SUBTHREAD_EVENT_BUS: 'company', SUBTHREAD_EVENTS_URL: bus.url } });
  onTestFinished(() => own.stop().then(bus.close));
  const { delegate, workspace } = await tenant(own);
  const run = await delegate('t', 'Plum', { metadata: { order: 7 } });
  await expect.poll(() => sent, POLL).toHaveLength(2);
  const [raw, again] = sent;
  const body = JSON.parse(raw);
  expect(again).toBe(raw);
  expect(raw).not.toContain('Plum');
  expect(body.Entries).toMatchObject([{ EventBusName: 'company', Source: 'subthread', DetailType: 'run.ended' }]);
  const data = { id: run.id, status: 'completed', metadata: { order: 7 }, usage: run.usage };
  expect(JSON.parse(body.Entries[0].Detail)).toMatchObject({ workspace, type: 'run.ended', data });
}, 60_000);
