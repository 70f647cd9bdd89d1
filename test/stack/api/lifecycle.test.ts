import { randomBytes } from 'node:crypto';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createContext } from '../../../infra/local/lambda.ts';
import { SCOPES } from '../../../shared/contract/access.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { startProvider } from '../../support/providers/index.ts';
import { delegation, POLL, scan, startService } from './service.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

let ahead = 0;
const now = () => Date.now() + ahead;
let losingWakes = false;

const provider = await startProvider('openai');
afterAll(() => provider.close());
const { stack, api } = await startService({
  env: { ...provider.env, SUBTHREAD_RETENTION_DAYS: '30', SUBTHREAD_PURGE_GRACE_SECONDS: '900' },
  overrides({ sqs }, name) {
    const lose = (next) => (args) => (losingWakes ? Promise.resolve({ output: {} }) : next(args));
    if (name === 'api') sqs.middlewareStack.add(lose);
    return { now };
  },
});
const { ok, outcome, delegate } = api;
await api.hire({ model: provider.model });

await stack.janitor.pause();
const janitor = createJanitorHandler(createServices(stack.settings, { clients: stack.clients, now }));
function janitorAfter(ms: number) {
  ahead += ms;
  return janitor({}, createContext('janitor', 60));
}

/** Each item and object key that holds `text`. */
async function traces(text: string) {
  const { items, objects } = await scan(stack);
  return [...items, ...objects].filter((stored) => JSON.stringify(stored).includes(text));
}

/** All that a thread has is stored under this id. */
async function innerId(thread: string) {
  return (await scan(stack)).items.find(({ sk }) => sk === thread).inner;
}

/** The model holds its answer to `prompt`; this gives its request once that has come. */
function holdModelAt(prompt: string) {
  const [arrival, answer] = [Promise.withResolvers(), Promise.withResolvers<string>()];
  provider.reply = (request) => {
    if (request.prompt !== prompt) return 'ok';
    arrival.resolve(request);
    return answer.promise;
  };
  onTestFinished(() => answer.resolve('ok'));
  return { arrived: arrival.promise, release: () => answer.resolve(randomBytes(60_000).toString('base64')) };
}

describe('a reset', () => {
  test('takes its place in the order, and keeps the timeline', async () => {
    const model = holdModelAt('plum');
    const { session } = await delegate('reset', 'plum', { wait: 0 });
    await model.arrived;
    const path = `/threads/reset/sessions/${session.id}`;
    const before = await delegate('reset', 'before', { wait: 0 });
    expect(await api.call('POST', `${path}/reset`)).toMatchObject({ status: 202, body: { kind: 'reset' } });
    const waiting = delegate('reset', 'after');
    model.release();

    expect((await waiting).session).toMatchObject({ id: session.id, turn: 1, resumed: false, reason: 'reset' });
    expect(provider.requests.at(-1).prompts).toEqual(['after']);
    expect((await ok('GET', `/threads/reset/runs/${before.id}`)).session).toMatchObject({ turn: 2, reason: 'resumed' });
    expect(await ok('GET', path)).toMatchObject({ turns: 1, resets: 1 });
    const { items } = await ok('GET', `${path}/timeline`);
    const story = items.flatMap(({ type, prompt }) => (type === 'reset' ? type : prompt || []));
    expect(story).toEqual(['plum', 'before', 'reset', 'after']);
  });

  test('can follow a first run that no worker has started, whose session reads as empty', async () => {
    await stack.poller.pause();
    onTestFinished(() => stack.poller.resume());
    const { session } = await delegate('early', 'plum', { wait: 0 });
    const path = `/threads/early/sessions/${session.id}`;
    expect(await ok('GET', path)).toMatchObject({ mode: 'shared', agent: 'helper', attachment: 'shared', turns: 0 });
    for (const list of ['timeline', 'deliverables']) expect(await api.pages(`${path}/${list}`)).toEqual([[]]);
    expect(await outcome('POST', `${path}/reset`)).toBe('202');
    stack.poller.resume();
    expect((await delegate('early', 'after')).session).toMatchObject({ turn: 1, reason: 'reset' });
  });

  test('is refused for a root session', async () => {
    const { session } = await ok('POST', '/threads/root/messages?wait=25', { agent: 'boss', prompt: 'hello' });
    expect(await outcome('POST', `/threads/root/sessions/${session.id}/reset`)).toBe('409 root_session');
  });
});

test("a thread's title and metadata are kept until they are changed or cleared", async () => {
  const fields = { title: 'Café 🙂', metadata: { z: [1, null], a: { '': 1e300 } }, retentionDays: 1_000 };
  expect(await outcome('PUT', '/threads/titled', fields)).toBe('201');
  await delegate('titled', 'hello');
  const thread = await ok('GET', '/threads/titled');
  expect(thread).toMatchObject({ ...fields, agents: ['boss'] });
  expect(await outcome('PUT', '/threads/titled', thread)).toBe('200');
  expect(await ok('PUT', '/threads/titled', { title: null })).toMatchObject({ ...fields, title: null });
  const cleared = await ok('PUT', '/threads/titled', { metadata: null, retentionDays: null });
  expect([cleared.metadata, cleared.retentionDays]).toEqual([{}, null]);
  expect((await delegate('titled', 'again')).session.turn).toBe(2);
});

test('a key that may not delete a thread may not shorten its retention either', async () => {
  const runner = await api.as(['run']);
  const put = (retentionDays) => runner.outcome('PUT', '/threads/guarded', { retentionDays });
  const outcomes = [];
  for (const days of [60, 60, 59, null, 1_000]) outcomes.push(await put(days));
  expect(outcomes).toEqual(['201', '200', '403 forbidden', '403 forbidden', '200']);
  expect(await outcome('PUT', '/threads/guarded', { retentionDays: 999 })).toBe('200');
});

test('the janitor revives a run whose wake was lost', async () => {
  losingWakes = true;
  const { id } = await delegate('lost', 'anyone?', { wait: 0 });
  losingWakes = false;
  expect((await ok('GET', `/threads/lost/runs/${id}?wait=0.1`)).status).toBe('queued');
  await janitorAfter(MINUTE);
  expect((await ok('GET', `/threads/lost/runs/${id}?wait=25`)).status).toBe('completed');
  expect((await traces(id)).filter(({ dpk }) => dpk)).toEqual([]);
});

describe('deleting a thread', () => {
  test('hides it at once, stops its work, and leaves no item or object', async () => {
    const model = holdModelAt('slow');
    const files = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('private') }];
    const done = await delegate('doomed', randomBytes(60_000).toString('base64'), { attachment: 'isolated', files });
    await ok('POST', '/threads/doomed/messages', { agent: 'boss', prompt: '/call shared slow', stream: true });
    const request = await model.arrived;
    await delegate('doomed', 'never heard', { wait: 0 });
    const inner = await innerId('doomed');
    expect((await traces(inner)).length).toBeGreaterThan(10);

    expect(await outcome('DELETE', '/threads/doomed')).toBe('202');
    const session = `/sessions/${done.session.id}`;
    for (const path of ['', '/runs', `/runs/${done.id}`, '/sessions', session, `${session}/timeline`, '/export']) {
      expect(await outcome('GET', `/threads/doomed${path}`)).toBe('404 thread_not_found');
    }
    expect(JSON.stringify(await api.pages('/threads'))).not.toContain('doomed');

    await janitorAfter(0);
    await expect.poll(() => request.signal.aborted, POLL).toBe(true);
    await janitorAfter(15 * MINUTE);
    expect([...(await traces(inner)), ...(await traces('doomed'))]).toEqual([]);
    expect(provider.requests.at(-1)).toBe(request);
  });

  test('frees its id and its idempotency keys at once, and erases only the old thread', async () => {
    const post = (prompt: string) =>
      ok('POST', '/threads/reused/delegations?wait=25', delegation(prompt), { 'Idempotency-Key': 'same' });
    const lives = [];
    for (const prompt of ['first life', 'second life']) {
      await ok('PUT', '/threads/reused', { title: prompt });
      await post(prompt);
      lives.push(await innerId('reused'));
      await ok('DELETE', '/threads/reused');
    }
    expect((await post('third life')).session).toMatchObject({ turn: 1, reason: 'first_call' });
    expect((await ok('GET', '/threads/reused')).title).toBeNull();

    await janitorAfter(15 * MINUTE);
    for (const inner of lives) expect(await traces(inner)).toEqual([]);
    await delegate('reused', 'and on');
    expect(provider.requests.at(-1).prompts).toEqual(['third life', 'and on']);
  });
});

test('deleting a workspace refuses its keys, erases all of it, and frees its id', async () => {
  const tenant = await api.as([...SCOPES], 'tenant');
  await tenant.hire({ tools: [{ type: 'deliverables' }] });
  await tenant.delegate('t', '/call write_deliverable {"name": "a.md", "content": "private"}');
  // The janitor may still be adding up earlier runs.
  const ofDefault = async () => (await traces('default')).filter(({ pk }) => pk !== 'totals#default');
  const others = await ofDefault();

  const deleting = { id: 'tenant', status: 'deleting' };
  expect(await api.call('DELETE', '/workspaces/tenant')).toMatchObject({ status: 202, body: deleting });
  expect(await outcome('POST', '/keys', { scopes: ['read'], workspace: 'tenant' })).toBe('409 workspace_deleting');
  await expect.poll(() => tenant.outcome('GET', '/threads'), POLL).toBe('401 unauthorized');
  await janitorAfter(0);
  expect(await ok('GET', '/workspaces/tenant')).toMatchObject(deleting);

  await janitorAfter(15 * MINUTE);
  await janitorAfter(MINUTE);
  expect(await outcome('GET', '/workspaces/tenant')).toBe('404 workspace_not_found');
  expect(await traces('tenant')).toEqual([]);
  expect(await ofDefault()).toEqual(others);
  expect(await (await api.as(['read'], 'tenant')).pages('/agents')).toEqual([[]]);
  expect(await tenant.outcome('GET', '/me')).toBe('401 unauthorized');
});

test("retention counts from the last use, by the thread's own days or else the deployment's", async () => {
  const threads = ['short', 'usual', 'used', 'long'];
  await ok('PUT', '/threads/short', { retentionDays: 2 });
  await ok('PUT', '/threads/long', { retentionDays: 90 });
  for (const thread of threads) await delegate(thread, 'hello');
  const inner = await innerId('usual');
  const { lastUsedAt, expiresAt } = await ok('GET', '/threads/usual');
  expect(Date.parse(expiresAt) - Date.parse(lastUsedAt)).toBe(30 * DAY + 60 * MINUTE);
  async function leftAfter(days: number) {
    await janitorAfter(days * DAY);
    const outcomes = await Promise.all(threads.map((thread) => outcome('GET', `/threads/${thread}`)));
    return threads.filter((_, index) => outcomes[index] === '200');
  }

  expect(await leftAfter(2)).toEqual(threads);
  expect(await leftAfter(1)).toEqual(['usual', 'used', 'long']);
  await delegate('used', 'again');
  expect(await leftAfter(28)).toEqual(['used', 'long']);
  expect(await leftAfter(3)).toEqual(['long']);
  expect(await traces(inner)).toEqual([]);
});
