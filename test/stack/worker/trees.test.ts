import { describe, expect, it } from 'vitest';
import { call, POLL, startWorld } from './world.ts';

// With one worker, a parent that held its worker while it waited would never see a child finish.
const world = await startWorld({ workers: 1 });
const { model } = world;

const tokens = ({ inputTokens, outputTokens }) => inputTokens + outputTokens;

/** boss → helper → intern. */
async function hireThreeLevels(helper = {}, sessionMode = 'shared') {
  const api = await world.hire(helper);
  await api.ok('PUT', '/agents/intern', {});
  await api.attach('helper', 'intern', 'intern', sessionMode);
  return api;
}

/** Each agent sends `count` prompts to its last sub-agent, then reports what came back. */
function fanOut(count: number) {
  model.reply = ({ tools, prompt, results }) => {
    if (results.length > 0) return results.map(({ text }) => JSON.parse(text).output).join();
    if (tools.length === 0) return `did ${prompt}`;
    return { calls: Array.from({ length: count }, (_, n) => call(tools.at(-1).name, { prompt: `${prompt}.${n}` })) };
  };
}

describe('a hosted orchestrator', () => {
  it('finishes a tree of three levels, with calls to one shared child in call order', async () => {
    const api = await hireThreeLevels();
    fanOut(2);
    const run = await api.message('t', 'x');
    expect(run).toMatchObject({ kind: 'message', status: 'completed', session: { mode: 'root' } });
    expect(run.output).toBe('did x.0.0,did x.0.1,did x.1.0,did x.1.1');
    expect(model.requests.findLast(({ tools }) => tools.length === 0).prompts).toEqual(run.output.match(/x[.\d]+/g));

    const runs = await api.runs('t');
    expect(runs).toHaveLength(7);
    expect(tokens(run.treeUsage)).toBe(runs.reduce((sum, { usage }) => sum + tokens(usage), 0));
    const children = runs.filter(({ parentRun }) => parentRun === run.id);
    expect((await api.timeline(run))[1].toolCalls).toMatchObject(
      children.map(({ id, session }) => ({ childRun: id, childSession: session.id })),
    );
  });

  it('reaches the shared session that a direct delegation does', async () => {
    const api = await world.hire();
    fanOut(1);
    const direct = await api.delegate('t', 'direct');
    await api.message('t', 'hosted');
    expect((await api.runs('t')).at(-1).session).toMatchObject({ id: direct.session.id, turn: 2 });
  });

  it('is offered each attachment by its id, name and use, and each call goes to its own target', async () => {
    const api = await world.hire();
    const names = ["Création d'image", 'Creation d image', '翻译'];
    for (const [n, name] of names.entries()) {
      await api.ok('PUT', `/agents/a${n}`, { instructions: `I am ${n}` });
      await api.ok('PUT', `/agents/boss/attachments/skill-${n}`, { target: `a${n}`, name, description: `use ${n}` });
    }
    model.reply = ({ system, results }) =>
      system ||
      (results.length > 0 ? 'done' : { calls: names.map((_, n) => call(`skill-${n}`, { prompt: 'who are you?' })) });
    await api.message('t', 'go');
    const offered = model.requests[0].tools.filter(({ name }) => name.startsWith('skill'));
    expect(offered.map(({ description }) => description)).toEqual(
      names.map((name, n) => expect.stringContaining(`"${name}": use ${n}`)),
    );
    expect(model.requests.at(-1).results.map(({ text }) => JSON.parse(text).output)).toEqual(
      names.map((_, n) => `I am ${n}`),
    );
  });

  it("is told a child's true status, and a blank prompt starts no child", async () => {
    const api = await world.hire();
    model.reply = ({ prompt, results }) => {
      if (prompt === 'fail') return { fault: 'auth' };
      if (prompt === 'ramble') return { text: 'so far', finish: 'length' };
      return results.length > 0
        ? 'done'
        : { calls: ['fail', 'ramble', ' '].map((prompt) => call('isolated', { prompt })) };
    };
    await api.message('t', 'go');
    const [failed, cut, blank] = model.requests.at(-1).results;
    expect(JSON.parse(failed.text)).toMatchObject({
      status: 'failed',
      code: 'provider_denied',
      error: expect.stringContaining('denied'),
    });
    expect(JSON.parse(cut.text)).toMatchObject({
      status: 'incomplete',
      stopReason: 'maxOutputTokens',
      output: 'so far',
    });
    expect(blank).toMatchObject({ isError: true, text: expect.stringContaining('prompt') });
    expect(await api.runs('t')).toHaveLength(3);
  });
});

it('lets no isolated child remember through a shared grandchild, nor a reset one', async () => {
  const api = await hireThreeLevels();
  fanOut(1);
  const internHeard = async (attachment: string, prompt: string) => {
    await api.delegate('t', prompt, { attachment });
    return model.requests.findLast(({ tools }) => tools.length === 0).prompts;
  };
  await internHeard('isolated', 'a');
  expect(await internHeard('isolated', 'b')).toEqual(['b.0']);
  await internHeard('shared', 'c');
  expect(await internHeard('shared', 'd')).toEqual(['c.0', 'd.0']);

  const { session } = (await api.runs('t')).find(({ prompt }) => prompt === 'd');
  await api.ok('POST', `/threads/t/sessions/${session.id}/reset`);
  expect(await internHeard('shared', 'e')).toEqual(['e.0']);
});

describe('a model that always delegates five times', () => {
  const alwaysDelegate = () => {
    model.reply = ({ tools }) =>
      tools.length === 0
        ? 'leaf'
        : { calls: Array.from({ length: 5 }, () => call(tools.at(-1).name, { prompt: 'more' })) };
  };
  const endsWith = async (limits: object, stopReason: string) => {
    const api = await hireThreeLevels({}, 'isolated');
    await api.ok('PATCH', '/agents/boss', { limits });
    alwaysDelegate();
    const run = await api.message('t', 'go');
    expect(run).toMatchObject({ status: 'incomplete', stopReason });
    const runs = await api.runs('t');
    expect(runs.filter(({ endedAt }) => !endedAt)).toEqual([]);
    return { api, run, runs };
  };

  it('ends at maxDelegations, counted over the whole tree', async () => {
    const { api, runs } = await endsWith({ maxDelegations: 12 }, 'maxDelegations');
    expect(runs).toHaveLength(13);
    model.reply = () => 'still here';
    expect(await api.message('t', 'hello?')).toMatchObject({ status: 'completed', session: { turn: 2 } });
  });

  it('ends at maxDepth', async () => {
    const { runs } = await endsWith({ maxDepth: 1, maxSteps: 1 }, 'maxSteps');
    expect(runs.slice(1).map(({ stopReason }) => stopReason)).toEqual(Array(5).fill('maxDepth'));
  });

  it('ends at maxTotalTokens, overshooting by no more than a step', async () => {
    const { run } = await endsWith({ maxTotalTokens: 1_000 }, 'maxTotalTokens');
    const largest = Math.max(...model.requests.map(({ inputTokens }) => inputTokens));
    expect(tokens(run.treeUsage)).toBeGreaterThanOrEqual(1_000);
    expect(tokens(run.treeUsage)).toBeLessThan(1_000 + 2 * largest);
  });
});

it('refuses a cycle of attachments, or ends it at the depth limit when two edits at once have made one', async () => {
  const api = await world.hire();
  for (const id of ['a', 'b']) await api.ok('PUT', `/agents/${id}`, { limits: { maxDepth: 3 } });
  const link = (from, target) =>
    api.call('PUT', `/agents/${from}/attachments/next`, { target, description: 'd', sessionMode: 'shared' });
  const statuses = (await Promise.all([link('a', 'b'), link('b', 'a')])).map(({ status }) => status);
  fanOut(1);
  const run = await api.message('t', 'go', { agent: 'a' });
  const reasons = (await api.runs('t')).map(({ stopReason }) => stopReason);
  expect(run.status).toBe('completed');
  expect(statuses.includes(409) || reasons.join() === 'end,end,end,maxDepth').toBe(true);
});

it('ends a run at maxSteps with its last text, and the session goes on', async () => {
  const api = await world.hire({ tools: [world.tools.tool('look', () => 'seen').config], limits: { maxSteps: 3 } });
  model.reply = () => ({ text: `try ${model.requests.length}`, calls: [call('look')] });
  expect(await api.delegate('t', 'loop')).toMatchObject({
    status: 'incomplete',
    stopReason: 'maxSteps',
    output: 'try 3',
  });
  model.reply = () => 'ok';
  expect((await api.delegate('t', 'stop')).status).toBe('completed');
  expect(model.requests.at(-1).text).toContain('cut off before its end: maxSteps');
});

it('shows a parent as waiting while its child works, and ends it and the child at timeoutSeconds', async () => {
  const api = await world.hire({ limits: { timeoutSeconds: 3 } });
  await api.ok('PATCH', '/agents/boss', { limits: { timeoutSeconds: 2 } });
  model.reply = ({ tools }) =>
    tools.length > 0 ? { calls: [call('shared', { prompt: 'hang' })] } : new Promise(() => {});
  const run = await api.message('t', 'go', { wait: 0 });
  await expect.poll(async () => (await api.read(run)).status, POLL).toBe('waiting');
  expect(await api.ended(run)).toMatchObject({ status: 'incomplete', stopReason: 'timeoutSeconds' });
  expect((await api.ended((await api.runs('t'))[1])).status).toMatch(/incomplete|cancelled/);
});
