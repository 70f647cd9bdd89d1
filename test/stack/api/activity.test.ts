import { describe, expect, onTestFinished, test } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createContext } from '../../../infra/local/lambda.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { DAY_MS, dayOf } from '../../../shared/runtime/days.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { addUsage } from '../../../shared/session/entries.ts';
import { subthread } from '../cli/command.ts';
import { call, POLL, startWorld } from '../worker/world.ts';
import { apiOf, scan } from './service.ts';

// The clock stands at noon, so that no test meets a midnight unless it asks for one.
let ahead = DAY_MS / 2 - (Date.now() % DAY_MS);
const now = () => Date.now() + ahead;
const { stack, model, tools, provider, hire } = await startWorld({ overrides: () => ({ now }) });
await stack.janitor.pause();
const janitor = createJanitorHandler(createServices(stack.settings, { clients: stack.clients, now }));
const pass = () => janitor({}, createContext('janitor', 60));

const billed = (inputTokens: number, more = {}) => ({ text: 'ok', usage: { inputTokens, outputTokens: 1 }, ...more });

async function workspace(helper = {}) {
  const api = await hire(helper);
  const client = new SubthreadClient({ url: stack.url, key: api.minted.key });
  return {
    ...api,
    client,
    prompts: async (search) => (await client.runs.search(search).all()).map(({ prompt }) => prompt),
    async usage(options = {}) {
      await pass();
      return client.usage(options).all();
    },
    async owned(owner: string, prompt: string, more = {}) {
      await api.ok('PUT', `/threads/${owner}-chat`, { owner });
      return api.delegate(`${owner}-chat`, prompt, more);
    },
  };
}

describe("the workspace's runs", async () => {
  const api = await workspace({ tools: [tools.tool('refund', () => 'done', { approval: true }).config] });

  test('are listed newest first, and by status, agent, owner, time and pending calls', async () => {
    model.reply = ({ prompt, results }) => {
      if (prompt === 'fails') return { fault: 'auth' };
      return prompt === 'asks' && results.length === 0 ? { calls: [call('refund', { query: 'a' })] } : 'ok';
    };
    await api.delegate('a', 'first');
    const failed = await api.owned('ann', 'fails');
    await api.message('b', 'third');
    const paused = await api.read(await api.owned('bob', 'asks', { wait: 0 }));
    await api.client.runs.wait(paused.thread, paused.id, { until: 'pending' });
    await api.cancel(await api.owned('bob', 'behind', { wait: 0 }));
    await (await workspace()).delegate('a', "another workspace's");

    const all = ['behind', 'asks', 'third', 'fails', 'first'];
    for (const limit of [1, 2, 100]) expect(await api.prompts({ limit })).toEqual(all);
    expect(await api.prompts({ order: 'asc', limit: 2 })).toEqual(all.toReversed());
    expect(await api.client.runs.search({ status: 'failed' }).all()).toEqual([failed]);
    for (const [search, found] of [
      [{ status: 'completed' }, ['third', 'first']],
      [{ status: 'cancelled' }, ['behind']],
      [{ status: 'waiting' }, ['asks']],
      [{ status: 'running' }, []],
      [{ pending: true }, ['asks']],
      [{ pending: false, owner: 'bob' }, ['behind']],
      [{ agent: 'boss' }, ['third']],
      [{ agent: 'helper', owner: 'ann', limit: 1 }, ['fails']],
      [{ since: failed.createdAt, until: paused.createdAt }, ['third', 'fails']],
      [{ since: dayOf(now()), until: dayOf(now()) }, all],
      [{ until: dayOf(now() - DAY_MS) }, []],
      [{ since: new Date(0), until: '9999-12-31' }, all],
    ])
      expect(await api.prompts(search), JSON.stringify(search)).toEqual(found);

    const [waiting] = await api.client.runs.search({ pending: true }).all();
    await api.client.runs.answer(waiting.thread, waiting.pending[0], { approve: true }, { wait: 25 });
    expect(await api.prompts({ pending: true })).toEqual([]);
    expect(await api.prompts({ status: 'completed' })).toEqual(['asks', 'third', 'first']);
  });

  test('are printed by the command, as is their usage', async () => {
    await pass();
    const env = { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: api.minted.key };
    const [runs, usage] = await Promise.all([
      subthread(['runs', '--status', 'failed'], { env }),
      subthread(['usage', '--group-by', 'owner'], { env }),
    ]);
    expect(runs.stdout).toMatch(/^created .*\n\S+ +failed +helper +ann +ann-chat +r_\S+ +0 +\w+: .*\n$/);
    expect(usage.stdout).toMatch(/^owner +runs .*\n- +2 .*\nann +1 .*\nbob +1 .*\ntotal +4 .*\n$/);
  });

  test('have a call that waits under each run above it, until it is cancelled', async () => {
    model.reply = ({ prompt }) => ({
      calls: [prompt === 'top' ? call('shared', { prompt: 'below' }) : call('refund')],
    });
    const top = await api.client.sendMessage({ thread: 'tree', agent: 'boss', prompt: 'top' }, { until: 'pending' });
    expect(await api.prompts({ pending: true })).toEqual(['below', 'top']);
    await api.client.runs.cancel('tree', top.id);
    await api.client.runs.wait('tree', top.id);
    expect(await api.prompts({ pending: true })).toEqual([]);
    expect(await api.prompts({ status: 'cancelled' })).toEqual(['below', 'top', 'behind']);
  });

  test("leave out a deleted thread's at once, also when its id is used again", async () => {
    await api.ok('DELETE', '/threads/a');
    await api.delegate('a', 'again');
    expect(await api.prompts({ status: 'completed', limit: 1 })).toEqual(['again', 'asks', 'third']);
  });

  test.each([
    ['/runs?status=broken', 'status'],
    ['/runs?since=yesterday', 'since'],
    ['/runs?pending=1', 'pending'],
    ['/runs?since=2027-02-02&until=2027-01-01', 'until'],
    ['/usage?groupBy=day,thread', 'groupBy'],
    ['/usage?until=2027-02-30', 'until'],
    ['/usage?cursor=x', 'cursor'],
  ])('%s is refused for its %s', async (path, field) => {
    expect(await api.call('GET', path)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(field) },
    });
  });
});

describe('usage', () => {
  test('counts children, discarded replies and fallbacks, each under its agent and model', async () => {
    const fallback = provider('openai');
    const api = await workspace({ fallbackModels: [fallback.model] });
    const replies = [billed(1, { calls: [call('shared', { prompt: 'Go' })] }), billed(10, { text: '' })];
    model.reply = ({ results }) => replies.shift() ?? (results.length > 0 ? billed(1_000) : { fault: 'quota' });
    fallback.reply = () => billed(100);
    const run = await api.message('t', 'Hello');

    expect(await api.usage()).toEqual([{ runs: 2, ...run.treeUsage }]);
    expect(await api.usage({ groupBy: ['model', 'agent'], limit: 1 })).toMatchObject([
      { agent: 'boss', model: model.model, runs: 1, inputTokens: 1_001 },
      { agent: 'helper', model: model.model, runs: 0, inputTokens: 10 },
      { agent: 'helper', model: fallback.model, runs: 1, inputTokens: 100 },
    ]);
    expect(await api.usage({ agent: 'helper', model: model.model })).toMatchObject([{ inputTokens: 10 }]);
  });

  test("is exact when many of one owner's runs end at once, and their tally stays small", async () => {
    const api = await workspace();
    await api.owned('ann', 'first');
    const isolated = { attachment: 'isolated' };
    await Promise.all(Array.from({ length: 20 }, () => api.delegate('ann-chat', 'Go', isolated)));
    await api.delegate('ann-chat', 'last');
    const total = addUsage(...(await api.runs('ann-chat')).map(({ usage }) => usage));
    expect(await api.usage({ groupBy: 'owner' })).toEqual([{ owner: 'ann', runs: 22, ...total }]);
    const { items } = await scan(stack, { remembered: true });
    const tally = items.find(({ pk }) => pk.startsWith(`usage#${api.minted.workspace}#`));
    expect(Object.keys(tally).filter((name) => name.startsWith('took_')).length).toBeLessThanOrEqual(8);
  });

  test('is paged by owner and day in both orders, and bounded by days', async () => {
    const api = await workspace();
    const days = [dayOf(now()), dayOf(now() + DAY_MS)];
    await Promise.all([api.delegate('t', 'Go'), api.owned('a', 'Go'), api.owned('a.b', 'Go')]);
    ahead += DAY_MS;
    await api.owned('a', 'Go');

    const expected = [`null ${days[0]}`, `a ${days[0]}`, `a ${days[1]}`, `a.b ${days[0]}`];
    const rows = async (options) =>
      (await api.usage({ groupBy: ['day', 'owner'], ...options })).map(({ owner, day }) => `${owner} ${day}`);
    expect(await rows({ limit: 1 })).toEqual(expected);
    expect(await rows({ limit: 1, order: 'desc' })).toEqual(expected.toReversed());
    expect(await rows({ since: days[1] })).toEqual([`a ${days[1]}`]);
    expect(await rows({ owner: 'a', until: days[0] })).toEqual([`a ${days[0]}`]);
    expect(await rows({ owner: 'nobody' })).toEqual([]);
  });

  test('is neither undone by a rewind nor repeated by a fork', async () => {
    const api = await workspace();
    model.reply = ({ prompt }) => billed(Number(prompt));
    await api.owned('ann', '1');
    const undone = await api.delegate('ann-chat', '10');
    await api.client.threads.fork('ann-chat', { thread: 'fork' });
    await api.client.threads.rewind('ann-chat', { before: undone.id });
    await api.delegate('ann-chat', '100');
    await api.delegate('fork', '1000');

    expect(await api.usage({ groupBy: 'owner' })).toMatchObject([{ owner: 'ann', runs: 4, inputTokens: 1_111 }]);
    const listed = await api.client.runs.search().all();
    expect(listed.map(({ thread, prompt, rewound }) => [thread, prompt, rewound])).toEqual([
      ['fork', '1000', undefined],
      ['ann-chat', '100', undefined],
      ['ann-chat', '10', true],
      ['ann-chat', '1', undefined],
    ]);
  });

  test("keeps an erased owner's as nobody's, with that of a run that was under way", async () => {
    const api = await workspace({ tools: [tools.tool('refund', () => 'done', { approval: true }).config] });
    model.reply = ({ prompt }) => (prompt === 'asks' ? billed(10, { calls: [call('refund')] }) : billed(100));
    await api.owned('erased-person', 'ends');
    const paused = await api.owned('erased-person', 'asks', { wait: 0 });
    await api.client.runs.wait(paused.thread, paused.id, { until: 'pending' });
    await api.ok('DELETE', '/owners/erased-person');
    for (let passes = 0; passes < 3; passes++, ahead += 10_000) await pass();

    expect(await api.usage({ groupBy: 'owner' })).toMatchObject([{ owner: null, runs: 2, inputTokens: 110 }]);
    expect(JSON.stringify(await scan(stack, { remembered: true }))).not.toContain('erased-person');
    await api.owned('erased-person', 'is back');
    expect((await api.usage({ groupBy: 'owner' })).map(({ inputTokens }) => inputTokens)).toEqual([110, 100]);
  });

  test('counts the model call that the deletion of its thread broke off', async () => {
    const api = await workspace();
    const held = Promise.withResolvers<void>();
    onTestFinished(held.resolve);
    async function* text() {
      yield 'Most of a long answer';
      await held.promise;
    }
    model.reply = () => ({ text: text() });
    await api.delegate('t', 'Go', { wait: 0 });
    await expect.poll(() => model.requests.length, POLL).toBe(1);
    await api.ok('DELETE', '/threads/t');
    await expect.poll(() => model.requests[0].signal.aborted, POLL).toBe(true);
    await pass();
    const [total] = await api.usage();
    expect([total.runs, total.inputTokens > 0, total.outputTokens > 0]).toEqual([1, true, true]);
  });
});

test('dailyTokens refuses the run after the one that reaches it, under any key, until the next day', async () => {
  const api = await workspace();
  model.reply = () => billed(59);
  const mint = async (owner: string) =>
    apiOf(
      stack,
      (await api.ok('POST', '/keys', { scopes: ['read', 'run'], owner, agents: ['boss'], dailyTokens: 120 })).key,
    );
  const [ann, annAgain, bob] = [await mint('ann'), await mint('ann'), await mint('bob')];
  const send = async (user, thread: string, key: string) =>
    user.call(
      'POST',
      `/threads/${thread}/messages?wait=25`,
      { agent: 'boss', prompt: 'Go' },
      { 'Idempotency-Key': key },
    );
  const [hers, other, his] = await Promise.all(
    [ann, ann, bob].map(async (user) => (await user.ok('POST', '/threads', {})).id),
  );

  expect((await send(ann, hers, 'one')).status).toBe(200);
  const reached = await send(ann, other, 'two');
  const refused = await send(annAgain, hers, 'three');
  expect(refused).toMatchObject({ status: 429, body: { code: 'budget_exhausted' } });
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(11 * 3_600);
  expect(await send(ann, other, 'two')).toMatchObject({ status: 200, body: { id: reached.body.id } });
  expect((await send(bob, his, 'one')).status).toBe(200);
  expect((await api.message(hers, "The workspace's own key")).status).toBe('completed');
  for (const path of ['/runs', '/usage']) expect(await ann.outcome('GET', path)).toBe('403 forbidden');

  await ann.ok('DELETE', `/threads/${other}`);
  expect((await send(ann, hers, 'three')).status).toBe(429);
  ahead += DAY_MS;
  expect((await send(ann, hers, 'three')).status).toBe(200);
});
