import { expect, it } from 'vitest';
import { call, POLL, startWorld } from './world.ts';

const world = await startWorld();
const { model } = world;
const forever = new Promise<never>(() => {});

it('cancels during a slow tool, takes a follow-up, and never adds the late result', async () => {
  const late = Promise.withResolvers<string>();
  const slow = world.tools.tool('slow', () => late.promise);
  const api = await world.hire({ tools: [slow.config] });
  model.reply = ({ prompt }) => (prompt === 'start' ? { calls: [call('slow')] } : 'ok');
  const run = await api.delegate('t', 'start', { wait: 0 });
  await expect.poll(() => slow.calls.length, POLL).toBe(1);
  await api.cancel(run);
  expect((await api.delegate('t', 'follow up')).status).toBe('completed');
  late.resolve('too late');

  await api.delegate('t', 'and then');
  expect(await api.read(run)).toMatchObject({ status: 'cancelled', stopReason: 'cancelled' });
  expect(model.requests.at(-1).text).toContain('It may have taken effect');
  expect(JSON.stringify(await api.timeline(run))).not.toContain('too late');
});

it('aborts the model on a cancel, and remembers the prompt and the text so far', async () => {
  const api = await world.hire();
  const written = Promise.withResolvers<void>();
  async function* slowly() {
    yield 'so far';
    written.resolve();
    await forever;
  }
  model.reply = ({ prompt }) => (prompt === 'write' ? { text: slowly() } : 'ok');
  const run = await api.delegate('t', 'write', { wait: 0 });
  await written.promise;
  await api.cancel(run);
  const ended = await api.ended(run);
  expect(ended).toMatchObject({ status: 'cancelled', output: 'so far', session: { remembered: true } });
  expect(ended.usage.outputTokens).toBeGreaterThan(0);
  await expect.poll(() => model.requests[0].signal.aborted, POLL).toBe(true);
  await api.delegate('t', 'next');
  expect(model.requests[1].prompts).toEqual(['write', 'next']);
  expect(model.requests[1].text).toMatch(/so far.*cut off/s);
});

it('cancels a running grandchild and a queued child with their parent, and starts no model call', async () => {
  const api = await world.hire({ instructions: 'helper' });
  await api.ok('PUT', '/agents/intern', {});
  await api.attach('helper', 'intern', 'intern');
  const replies = {
    go: { calls: [call('shared', { prompt: 'first' }), call('shared', { prompt: 'queued' })] },
    first: { calls: [call('intern', { prompt: 'hang' })] },
    hang: forever,
  };
  model.reply = ({ prompt }) => replies[prompt] ?? 'ok';
  const run = await api.message('t', 'go', { wait: 0 });
  await expect.poll(() => model.requests.length, POLL).toBe(3);
  await api.cancel(run);

  const runs = await Promise.all((await api.runs('t')).map(api.ended));
  expect(runs.map(({ status }) => status)).toEqual(Array(4).fill('cancelled'));
  expect(model.requests).toHaveLength(3);
  expect((await api.message('t', 'again')).status).toBe('completed');
  await api.delegate('t', 'later');
  expect(model.requests.at(-1).prompts).toEqual(['first', 'later']);
});

it('tells a parent that its child alone was cancelled, and the parent goes on', async () => {
  const api = await world.hire();
  model.reply = ({ tools, results }) =>
    tools.length === 0 ? forever : (results[0]?.text ?? { calls: [call('isolated', { prompt: 'hang' })] });
  const run = await api.message('t', 'go', { wait: 0 });
  await expect.poll(() => model.requests.length, POLL).toBe(2);
  await api.cancel((await api.runs('t'))[1]);
  expect(JSON.parse((await api.ended(run)).output).status).toBe('cancelled');
});

it('runs the calls of one step side by side across sessions and tools', async () => {
  const all = Promise.withResolvers<string>();
  let arrived = 0;
  const meet = () => {
    if (++arrived === 5) all.resolve('met');
    return all.promise;
  };
  const api = await world.hire();
  await api.ok('PATCH', '/agents/boss', { tools: [world.tools.tool('meet', meet).config] });
  const calls = ['meet', 'shared', 'isolated', 'isolated', 'meet'].map((name) => call(name, { prompt: 'meet' }));
  model.reply = ({ prompt, results }) => {
    if (prompt === 'meet') return meet();
    return results.length > 0 ? 'done' : { calls };
  };
  expect((await api.message('t', 'go')).status).toBe('completed');
});

it('holds a second message behind a parent that waits, in the order they were sent', async () => {
  const api = await world.hire();
  const child = Promise.withResolvers<string>();
  model.reply = ({ prompt, results }) => {
    if (prompt === 'child') return child.promise;
    return prompt === 'one' && results.length === 0 ? { calls: [call('shared', { prompt: 'child' })] } : 'ok';
  };
  const runs = [];
  for (const prompt of ['one', 'two', 'dropped', 'three']) runs.push(await api.message('t', prompt, { wait: 0 }));
  await expect.poll(async () => (await api.read(runs[0])).status, POLL).toBe('waiting');
  expect((await api.cancel(runs[2])).status).toBe('cancelled');
  child.resolve('done');
  await api.ended(runs[3]);
  expect(model.requests.at(-1).prompts).toEqual(['one', 'two', 'three']);
});

it('hands a run on between steps when the function is short of time, and repeats no step', async () => {
  const look = world.tools.tool('look', () => 'seen');
  const api = await world.hire({ tools: [look.config] });
  model.reply = () => (model.requests.length < 3 ? { calls: [call('look')] } : 'done');
  const take = await world.takeQueue();
  const run = await api.delegate('t', 'long', { wait: 0 });
  let invocations = 0;
  for (; (await api.read(run)).status !== 'completed'; invocations++) {
    const before = model.requests.length + look.calls.length;
    const leftMs = () => (model.requests.length + look.calls.length > before ? 20_000 : 900_000);
    await world.coldWorker().work(await take(run), leftMs);
  }
  expect([invocations, model.requests.length, look.calls.length]).toEqual([5, 3, 2]);
});

it('fails a run whose agent is deleted under it, and leaves its history valid', async () => {
  const api = await world.hire();
  const agent = { tools: [world.tools.tool('quit', async () => await api.outcome('DELETE', '/agents/solo')).config] };
  await api.ok('PUT', '/agents/solo', agent);
  model.reply = ({ prompt }) => (prompt === 'go' ? { calls: [call('quit')] } : 'ok');
  expect(await api.message('t', 'go', { agent: 'solo' })).toMatchObject({ error: { code: 'agent_not_found' } });
  await api.ok('PUT', '/agents/solo', agent);
  expect((await api.message('t', 'back', { agent: 'solo' })).status).toBe('completed');
});
