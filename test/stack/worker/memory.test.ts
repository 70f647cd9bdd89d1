import { describe, expect, it } from 'vitest';
import { PROVIDERS } from '../../support/providers/index.ts';
import { call, POLL, startWorld } from './world.ts';

const world = await startWorld();
const { model } = world;

describe.each(PROVIDERS)('on %s', (name) => {
  const provider = world.provider(name);

  it('a shared child is sent its earlier turns word for word, and an isolated one nothing', async () => {
    const api = await world.hire({ model: provider.model, instructions: 'Keep secrets.' });
    const first = await api.delegate('t', 'the code word is plum');
    const second = await api.delegate('t', 'what is the word?');
    expect(first.session).toMatchObject({ turn: 1, resumed: false, reason: 'first_call', turnsSent: 0 });
    expect(second.session).toMatchObject({ id: first.session.id, turn: 2, reason: 'resumed', turnsSent: 1 });
    expect(provider.requests[1]).toMatchObject({
      system: 'Keep secrets.',
      messages: [
        { role: 'user', parts: [{ text: 'the code word is plum' }] },
        { role: 'assistant', parts: [{ text: 'ok' }] },
        { role: 'user', parts: [{ text: 'what is the word?' }] },
      ],
    });
    expect(second.usage.inputTokens).toBe(provider.requests[1].inputTokens);
    expect((await api.timeline(second))[0]).toMatchObject({ type: 'started', prompt: 'the code word is plum' });

    const told = await api.delegate('t', 'the code word is plum', { attachment: 'isolated' });
    const asked = await api.delegate('t', 'what is the word?', { attachment: 'isolated' });
    expect(asked.session).toMatchObject({ mode: 'isolated', turn: 1, resumed: false, reason: 'isolated' });
    expect(asked.session.id).not.toBe(told.session.id);
    expect(provider.requests[3].text).not.toContain('plum');
  });

  it('an empty reply and an empty tool result leave the session working', async () => {
    const silent = world.tools.tool('silent', () => '');
    const api = await world.hire({ model: provider.model, tools: [silent.config] });
    provider.reply = ({ prompt, results }) =>
      prompt === 'use it' && results.length === 0 ? { text: ' \n', calls: [call('silent')] } : '';
    for (const prompt of ['say nothing', 'use it', 'again']) {
      expect((await api.delegate('t', prompt)).error.code).toBe('empty_reply');
    }
    provider.reply = () => 'ok';
    expect((await api.delegate('t', 'at last')).status).toBe('completed');
    expect(provider.requests.at(-1).prompts).toEqual(['use it', 'at last']);
    expect(silent.calls).toHaveLength(1);
  });
});

it('lets nothing cross workspaces, threads or parents in one warm worker', async () => {
  const lanes = [];
  for (const api of [await world.hire(), await world.hire()]) {
    await api.ok('PUT', '/agents/rival', {});
    await api.attach('rival', 'shared', 'helper');
    for (const thread of ['t', 'T']) for (const parent of ['boss', 'rival']) lanes.push({ api, thread, parent });
  }
  for (const _ of [1, 2]) {
    await Promise.all(lanes.map(({ api, thread, parent }, lane) => api.delegate(thread, `lane ${lane}`, { parent })));
  }
  const seen = model.requests.map(({ prompts }) => prompts.join());
  expect(seen.toSorted()).toEqual(lanes.flatMap((_, lane) => [`lane ${lane}`, `lane ${lane},lane ${lane}`]));
});

it('keeps the shared session while the switch is off, and resumes it', async () => {
  const api = await world.hire();
  const flip = (id, sessionMode) => api.ok('PATCH', `/agents/boss/attachments/${id}`, { sessionMode });
  await api.delegate('t', 'one');
  await flip('shared', 'isolated');
  expect((await api.delegate('t', 'two')).session.reason).toBe('isolated');
  await flip('shared', 'shared');
  expect((await api.delegate('t', 'three')).session.reason).toBe('resumed');
  expect(model.requests.at(-1).prompts).toEqual(['one', 'three']);

  await flip('isolated', 'shared');
  expect((await api.delegate('t', 'four', { attachment: 'isolated' })).session.reason).toBe('switched_on');
  expect((await api.delegate('new', 'five', { attachment: 'isolated' })).session.reason).toBe('first_call');
});

it('works twenty delegations to one new session one at a time, while another session runs', async () => {
  const api = await world.hire();
  const other = Promise.withResolvers<void>();
  let working = 0;
  model.reply = async ({ prompt }) => {
    if (prompt === 'elsewhere') return 'done';
    expect(++working).toBe(1);
    await other.promise;
    working--;
    return `answer to ${prompt}`;
  };
  const prompts = Array.from({ length: 20 }, (_, index) => `job ${index}`);
  const accepted = await Promise.all(prompts.map((prompt) => api.delegate('t', prompt, { wait: 0 })));
  expect((await api.delegate('u', 'elsewhere')).status).toBe('completed');
  other.resolve();

  const runs = await Promise.all(accepted.map(api.ended));
  expect(runs.map(({ output }) => output)).toEqual(prompts.map((prompt) => `answer to ${prompt}`));
  expect(new Set(runs.map(({ session }) => session.id)).size).toBe(1);
  const order = runs.toSorted((a, b) => a.session.turn - b.session.turn).map(({ prompt }) => prompt);
  const histories = model.requests.filter(({ prompt }) => prompt !== 'elsewhere').map((request) => request.prompts);
  expect(histories).toEqual(order.map((_, index) => order.slice(0, index + 1)));
});

it('gives a cold worker the task, the question and the answer in order', async () => {
  const api = await world.hire();
  model.reply = () => 'which mailbox?';
  await api.delegate('t', 'sort the mail');
  const take = await world.takeQueue();
  await world.coldWorker().work(await take(await api.delegate('t', 'the team one', { wait: 0 })));
  const texts = model.requests[1].messages.map(({ parts }) => parts[0].text);
  expect(texts).toEqual(['sort the mail', 'which mailbox?', 'the team one']);
});

it.each([
  ['differ by 5 s', [() => Date.now() + 5_000, () => Date.now()]],
  ['stand still', [() => 1_000, () => 1_000]],
])('keeps the order when the clocks of two workers %s', async (_, clocks) => {
  const api = await world.hire({ tools: [world.tools.tool('look', ({ body }) => `saw ${body.query}`).config] });
  model.reply = ({ prompt, results }) => results[0]?.text ?? { calls: [call('look', { query: prompt })] };
  const take = await world.takeQueue();
  const workers = clocks.map((now) => world.coldWorker({ now }));
  const prompts = ['a', 'b', 'c', 'd'];
  let run: object;
  for (const [index, prompt] of prompts.entries()) {
    run = await api.delegate('t', prompt, { wait: 0 });
    await workers[index % 2].work(await take(run));
  }
  expect(
    (await api.timeline(run)).map((entry) => `${entry.type} ${entry.prompt ?? entry.output ?? entry.text}`),
  ).toEqual(
    prompts.flatMap((p) => [`started ${p}`, 'step ', `tool_result saw ${p}`, `step saw ${p}`, `ended saw ${p}`]),
  );
  expect(model.requests.at(-1).prompts).toEqual(prompts);
});

it('lets a worker whose message went to another write nothing', async () => {
  const api = await world.hire();
  const held = Promise.withResolvers<string>();
  model.reply = () => (model.requests.length === 1 ? held.promise : 'from the second');
  const take = await world.takeQueue();
  const run = await api.delegate('t', 'once', { wait: 0 });
  const record = await take(run);
  const stale = world.coldWorker().work(record);
  await expect.poll(() => model.requests.length, POLL).toBe(1);
  expect(await world.coldWorker().work(record)).toBe(true);
  held.resolve('from the first');

  expect(await stale).toBe(false);
  expect(await api.read(run)).toMatchObject({ status: 'completed', output: 'from the second' });
  expect((await api.timeline(run)).map(({ type }) => type)).toEqual(['started', 'step', 'ended']);
});

it('repeats a tool call that a crash cut off under the same key, and not a child that has finished', async () => {
  const api = await world.hire();
  const take = await world.takeQueue();
  const doomed = world.coldWorker();
  const pay = world.tools.tool('pay', () => {
    doomed.kill();
    return 'paid';
  });
  await api.ok('PATCH', '/agents/boss', { tools: [pay.config] });
  model.reply = ({ tools, results }) =>
    tools.length > 0 && results.length === 0 ? { calls: [call('shared', { prompt: 'child' }), call('pay')] } : 'done';
  const run = await api.message('t', 'go', { wait: 0 });
  const record = await take(run);
  expect(await doomed.work(record)).toBe(false);
  const [, child] = await api.runs('t');
  await world.coldWorker().work(await take(child));

  expect(await world.coldWorker().work(record)).toBe(true);
  expect((await api.read(run)).status).toBe('completed');
  const [first, second] = pay.calls.map(({ headers }) => headers['idempotency-key']);
  expect(second).toBe(first);
  expect(model.requests.filter(({ prompt }) => prompt === 'child')).toHaveLength(1);
  expect(model.requests.at(-1).results.map(({ isError }) => isError)).toEqual([false, false]);
});

it('fails a run that has killed its workers, and goes on with the session', async () => {
  const api = await world.hire();
  const take = await world.takeQueue();
  let doomed = world.coldWorker();
  model.reply = () => {
    doomed.kill();
    return 'ok';
  };
  const run = await api.delegate('t', 'poison', { wait: 0 });
  const record = await take(run);
  const { maxReceives } = world.stack.settings;
  for (let receives = 1; receives <= maxReceives + 1; receives++) {
    doomed = world.coldWorker();
    await doomed.work({ ...record, attributes: { ApproximateReceiveCount: String(receives) } });
  }
  expect(model.requests).toHaveLength(maxReceives);
  expect(await api.read(run)).toMatchObject({ status: 'failed', error: { code: 'worker_lost', retryable: true } });

  await world.coldWorker().work(await take(await api.delegate('t', 'next', { wait: 0 })));
  expect(model.requests.at(-1).prompts).toEqual(['next']);
});

it('keeps a prompt and a reply that are too large for an item', async () => {
  const api = await world.hire({ contextTokens: 900_000 });
  const large = () => crypto.getRandomValues(Buffer.alloc(60_000)).toString('base64');
  const [prompt, output] = [Array.from({ length: 8 }, large).join(), Array.from({ length: 8 }, large).join()];
  model.reply = () => output;
  const run = await api.delegate('t', prompt);
  expect(run.prompt === prompt && run.output === output).toBe(true);
  const take = await world.takeQueue();
  await world.coldWorker().work(await take(await api.delegate('t', 'more', { wait: 0 })));
  expect(model.requests[1].text.includes(prompt) && model.requests[1].text.includes(output)).toBe(true);
});
