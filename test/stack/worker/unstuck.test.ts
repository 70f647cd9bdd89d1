import { randomBytes } from 'node:crypto';
import { DeleteObjectsCommand } from '@aws-sdk/client-s3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { scan } from '../api/service.ts';
import { call, POLL, startWorld, usageShown } from './world.ts';

const WORKERS = 3;
const CHILDREN = 7;
const clock = { aheadMs: 0 };
const now = () => Date.now() + clock.aheadMs;
const reads = { count: 0 };
const world = await startWorld({
  workers: WORKERS,
  overrides({ dynamodb }, name) {
    if (name !== 'worker') return { now };
    const count =
      (next, { commandName }) =>
      (args) => {
        if (/Get|Query/.test(commandName)) reads.count++;
        return next(args);
      };
    dynamodb.middlewareStack.add(count, { step: 'initialize' });
    return { now };
  },
});
const { model, stack } = world;
const forever = new Promise<never>(() => {});

describe('a stop, while children hold every worker', () => {
  async function fanOut(boss = {}) {
    const hang = world.tools.tool('hang', () => forever);
    const api = await world.hire({ tools: [hang.config], instructions: 'child' });
    await api.ok('PATCH', '/agents/boss', boss);
    const children = Array.from({ length: CHILDREN }, () => call('isolated', { prompt: 'hang' }));
    model.reply = ({ system }) => ({ calls: system === 'child' ? [call('hang')] : children });
    const run = await api.message('t', 'go', { wait: 0 });
    await expect.poll(() => hang.calls.length, POLL).toBe(WORKERS);
    const statuses = async () => (await Promise.all((await api.runs('t')).map(api.ended))).map(({ status }) => status);
    return { api, run, hang, statuses };
  }

  it('reaches them all after a cancel, and no queued child starts', async () => {
    const { api, run, hang, statuses } = await fanOut();
    await api.cancel(run);
    expect(await statuses()).toEqual(Array(CHILDREN + 1).fill('cancelled'));
    expect([hang.calls.length, model.requests.length]).toEqual([WORKERS, WORKERS + 1]);
    expect((await api.runs('t')).filter(({ startedAt }) => startedAt)).toHaveLength(WORKERS + 1);
  });

  it("reaches them all after the parent's timeout", async () => {
    const { hang, statuses } = await fanOut({ limits: { timeoutSeconds: 60 } });
    clock.aheadMs = 60_000;
    onTestFinished(() => {
      clock.aheadMs = 0;
    });
    expect(await statuses()).toEqual(['incomplete', ...Array(CHILDREN).fill('cancelled')]);
    expect(hang.calls).toHaveLength(WORKERS);
  });
});

it('remembers and counts a run that times out before its first word, with its files', async () => {
  const api = await world.hire({ limits: { timeoutSeconds: 2 } });
  model.reply = ({ prompt }) => (prompt.includes('7731') ? forever : 'ok');
  const files = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('plum') }];
  const run = await api.delegate('t', 'My order is 7731', { files });
  expect(run).toMatchObject({ stopReason: 'timeoutSeconds', output: null, session: { remembered: true } });
  expect(run.usage.inputTokens).toBeGreaterThan(0);
  await api.ok('PATCH', '/agents/helper', { limits: { timeoutSeconds: 60 } });
  await api.delegate('t', 'shorter please');
  expect(model.requests.at(-1).text).toMatch(/plum.*7731.*cut off.*shorter please/s);
});

it('tells an endpoint agent that an earlier turn was cut off', async () => {
  const endpoint = world.tools.serve(({ body }) => (body.prompt === 'draw' ? forever : { output: 'ok' }));
  const api = await world.hire({ endpoint: { url: endpoint.url } });
  const run = await api.delegate('t', 'draw', { wait: 0 });
  await expect.poll(() => endpoint.calls.length, POLL).toBe(1);
  await api.cancel(run);
  await api.delegate('t', 'smaller');
  expect(endpoint.calls[1].body.history).toEqual([{ prompt: 'draw', output: '', cutOff: 'cancelled' }]);
});

it('says of each run whether later ones will know of it', async () => {
  const api = await world.hire();
  await world.takeQueue();
  const [shared, withdrawn, isolated] = [
    await api.delegate('t', 'a', { wait: 0 }),
    await api.delegate('u', 'b', { wait: 0 }),
    await api.delegate('t', 'c', { wait: 0, attachment: 'isolated' }),
  ];
  expect(shared.session.remembered).toBeNull();
  await api.cancel(withdrawn);
  stack.poller.resume();
  const ended = await Promise.all([shared, withdrawn, isolated].map(api.ended));
  expect(ended.map(({ session }) => session.remembered)).toEqual([true, false, false]);
});

describe('an object that is missing from the bucket', () => {
  async function loseObjects(api) {
    const Objects = (await scan(stack)).objects
      .filter((key) => key.startsWith(`${api.minted.workspace}/`))
      .map((Key) => ({ Key }));
    expect(Objects).not.toEqual([]);
    await (await stack.clients.s3()).send(
      new DeleteObjectsCommand({ Bucket: stack.settings.bucket, Delete: { Objects } }),
    );
  }
  const picture = {
    name: 'a.png',
    mediaType: 'image/png',
    data: Buffer.from('89504e470d0a1a0a00000000', 'hex').toString('base64'),
  };

  it.each([
    ['request', randomBytes(8_000).toString('hex'), []],
    ['text file', 'read', [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('plum') }]],
    ['picture', 'look', [picture]],
  ])('fails the run whose %s it was, and the session goes on', async (_, prompt, files) => {
    const api = await world.hire();
    await world.takeQueue();
    const run = await api.delegate('t', prompt, { wait: 0, files });
    await loseObjects(api);
    stack.poller.resume();
    expect(await api.ended(run)).toMatchObject({ status: 'failed', agent: 'helper', error: { code: 'data_missing' } });
    expect((await api.delegate('t', 'next')).status).toBe('completed');
  });

  it("costs a later run only an earlier turn's picture", async () => {
    const api = await world.hire();
    const { id } = await api.delegate('t', 'look', { files: [picture] });
    await loseObjects(api);
    expect(await api.outcome('GET', `/threads/t/runs/${id}/files/a.png`)).toBe('404 file_not_found');
    const run = await api.delegate('t', 'next');
    expect(run.status).toBe('completed');
    expect(run.warnings.join()).toContain('missing');
  });
});

it('gives a slow model call a whole invocation, then a clear end, and counts both tries', async () => {
  const api = await world.hire();
  model.reply = () => forever;
  const take = await world.takeQueue();
  const run = await api.delegate('t', 'think', { wait: 0 });
  // The first invocation has spent most of its time when the call begins, and the second none.
  let asked = 0;
  await world.coldWorker().work(await take(run), () => (asked++ === 0 ? 900_000 : 6_500));
  expect((await api.read(run)).status).toBe('running');
  await world.coldWorker().work(await take(run), () => 2_000);
  const ended = await api.read(run);
  expect(ended).toMatchObject({ status: 'failed', error: { code: 'model_timeout' } });
  expect(model.requests).toHaveLength(2);
  expect(ended.usage.inputTokens).toBeGreaterThan(0);
  expect(usageShown(await api.timeline(run), run)).toEqual(ended.usage);
});

it("shows a new agent nothing of a deleted one's sessions, although it has the same id", async () => {
  const api = await world.hire();
  await api.delegate('t', 'the old secret');
  await api.message('t', 'another old secret', { agent: 'helper' });
  await world.takeQueue();
  const runs = [
    await api.delegate('t', 'queued', { wait: 0 }),
    await api.message('t', 'queued', { agent: 'helper', wait: 0 }),
  ];
  for (const path of ['boss/attachments/shared', 'boss/attachments/isolated', 'helper'])
    await api.ok('DELETE', `/agents/${path}`);
  await api.hire();
  stack.poller.resume();
  for (const run of runs) expect((await api.ended(run)).error.code).toBe('agent_not_found');
  expect(model.requests).toHaveLength(2);
});

it('reads no more for each child of a wide step than of a narrow one', async () => {
  const api = await world.hire({ instructions: 'child' });
  async function readsForEach(children: number) {
    const calls = Array.from({ length: children }, () => call('shared', { prompt: 'go' }));
    model.reply = ({ system, results }) => (system === 'child' || results.length > 0 ? 'ok' : { calls });
    reads.count = 0;
    await api.ended(await api.message(`t${children}`, 'go'));
    return reads.count / children;
  }
  const narrow = await readsForEach(4);
  expect(await readsForEach(24)).toBeLessThan(narrow * 1.3);
});
