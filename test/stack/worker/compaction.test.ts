import { describe, expect, it } from 'vitest';
import { PROVIDERS } from '../../support/providers/index.ts';
import { delegation } from '../api/service.ts';
import { call, isSummary, startWorld, usageShown } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_RETRY_MS: '1' } });
const { model, tools } = world;

const filler = (bytes: number) => 'word '.repeat(bytes / 5);
const compactions = async (api, run) => (await api.timeline(run)).filter(({ type }) => type === 'compacted');

/** A summary that keeps the number of each turn in its material. */
const summaryOf = ({ prompt }) => `Covers ${[...new Set(prompt.match(/#\d+/g))].join(' ')}`;

describe.each(PROVIDERS)('on %s', (name) => {
  const provider = world.provider(name);

  it('every earlier turn reaches the model, whole or summarised, as the receipt says', async () => {
    const api = await world.hire({ model: provider.model, contextTokens: 2_000 });
    provider.reply = (request) => (isSummary(request) ? summaryOf(request) : { reasoning: 'hm', text: filler(600) });
    let run: object;
    for (let turn = 1; turn <= 16; turn++) {
      run = await api.delegate('t', `#${turn} ${filler(200)}`);
      const { text, prompts } = provider.requests.at(-1);
      expect(text.match(/#\d+/g)).toEqual(Array.from({ length: turn }, (_, n) => `#${n + 1}`));
      expect(run.session).toMatchObject({
        turn,
        turnsSent: prompts.length - 1,
        turnsSummarized: turn - prompts.length,
      });
    }
    expect(Math.max(...provider.requests.map(({ inputTokens }) => inputTokens))).toBeLessThanOrEqual(2_000);
    expect((await compactions(api, run)).length).toSatisfy((count) => count >= 2 && count <= 4);
    expect((await api.timeline(run)).filter(({ type }) => type === 'started')).toHaveLength(16);
  });

  it('"context too long" compacts and asks again, three times at most', async () => {
    const api = await world.hire({ model: provider.model });
    for (const turn of [1, 2, 3, 4]) await api.delegate('t', `#${turn} ${filler(4_000)}`);
    provider.reply = (request) => {
      if (isSummary(request)) return summaryOf(request);
      return request.inputTokens > 3_000 ? { fault: 'context' } : 'ok';
    };
    const run = await api.delegate('t', 'fits now');
    expect(run.status).toBe('completed');
    expect(run.session.turnsSummarized).toBeGreaterThan(0);

    provider.requests.length = 0;
    provider.reply = (request) => (isSummary(request) ? summaryOf(request) : { fault: 'context' });
    expect((await api.delegate('t', 'never fits')).error.code).toBe('context_too_long');
    expect(provider.requests.filter((request) => !isSummary(request)).length).toBeOneOf([2, 3, 4]);
  });
});

it('goes on with the newest turns when summarising fails, and summarises them all in the next run', async () => {
  const api = await world.hire({ contextTokens: 2_000 });
  model.reply = (request) => (isSummary(request) ? { fault: 'bad-request' } : 'ok');
  for (const turn of [1, 2, 3]) await api.delegate('t', `#${turn} ${filler(2_200)}`);
  const run = await api.delegate('t', `#4 ${filler(2_200)}`);
  expect(run).toMatchObject({ status: 'completed', session: { turnsSent: 2, turnsSummarized: 0, turnsOmitted: 1 } });
  expect(await compactions(api, run)).toMatchObject([{ method: 'omitted', detail: expect.stringContaining('failed') }]);

  model.reply = (request) => (isSummary(request) ? summaryOf(request) : 'ok');
  expect((await api.delegate('t', '#5')).session.turnsOmitted).toBeUndefined();
  expect(model.requests.at(-1).text.match(/#\d/g).join('')).toBe('#1#2#3#4#5');
});

it("corrects its estimate by the provider's count", async () => {
  const api = await world.hire({ contextTokens: 4_000 });
  model.reply = (request) =>
    isSummary(request) ? 'summary' : { text: 'ok', usage: { inputTokens: request.inputTokens * 3 } };
  for (let turn = 1; turn <= 8; turn++) await api.delegate('t', filler(1_000));
  expect(Math.max(...model.requests.map(({ inputTokens }) => inputTokens * 3))).toBeLessThan(4_000 * 1.1);
});

it('shortens the older results of one long run, and keeps its prompt and newest result whole', async () => {
  const page = tools.tool('page', ({ body }) => `${filler(1_500)} end of ${body.query}`);
  const api = await world.hire({ contextTokens: 2_000, tools: [page.config] });
  model.reply = () => (page.calls.length < 20 ? { calls: [call('page', { query: `${page.calls.length}` })] } : 'done');
  const run = await api.delegate('t', 'read the book');
  expect(run.status).toBe('completed');
  for (const [step, { inputTokens, prompt, results }] of [...model.requests.entries()].slice(1)) {
    expect(inputTokens).toBeLessThanOrEqual(2_000);
    expect(prompt).toContain('read the book');
    expect(results[0].text).toBe(`${filler(1_500)} end of ${step - 1}`);
  }
  const results = (await api.timeline(run)).filter(({ type }) => type === 'tool_result');
  expect(results.map(({ output }) => output.length > 1_500)).toEqual(Array(20).fill(true));
});

it('fails a prompt that cannot fit with the cause, and harms nothing', async () => {
  const api = await world.hire({ contextTokens: 2_000 });
  await api.delegate('t', 'before');
  expect((await api.delegate('t', filler(20_000))).error).toMatchObject({
    code: 'prompt_too_large',
    detail: expect.stringContaining('contextTokens is 2000'),
  });
  await api.delegate('t', 'after');
  expect(model.requests.map(({ prompts }) => prompts.join())).toEqual(['before', 'before,after']);
});

it('outlives 60 turns of 20 KB, a result of 600 KB that it reads in parts, and a prompt of 2 MiB', async () => {
  const whole = Array.from({ length: 40_000 }, (_, n) => `翻译😀${n}`).join('');
  const api = await world.hire({ tools: [tools.tool('dump', () => whole).config] });
  let read = '';
  model.reply = (request) => {
    if (isSummary(request)) return 'summary';
    if (request.prompt.includes('dump it') && request.results.length === 0) return { calls: [call('dump')] };
    const [, part = '', more] =
      /^(.*)\n\[(?:End\.|Cut here.* with (\{.*\})\.)\]$/s.exec(request.results[0]?.text) ?? [];
    read += part;
    return more ? { calls: [call('read_more', more)] } : 'ok';
  };
  const accepted = [];
  for (let turn = 0; turn < 60; turn++) accepted.push(await api.delegate('t', filler(20_000), { wait: 0 }));
  for (const run of accepted) expect((await api.ended(run)).status).toBe('completed');

  const run = await api.delegate('t', 'dump it');
  expect(run).toMatchObject({ status: 'completed', session: { turn: 61 } });
  expect(read === whole).toBe(true);
  expect((await api.timeline(run)).some(({ output }) => output === whole)).toBe(true);
  expect(await api.outcome('POST', '/threads/t/delegations', delegation(filler(2_100_000)))).toMatch(/^413/);
  expect((await api.delegate('t', 'still there?')).session.turn).toBe(62);
}, 120_000);

it('edits a deliverable from its latest text across a compaction, on a cold worker too', async () => {
  const api = await world.hire({ contextTokens: 2_000, tools: [{ type: 'deliverables' }] });
  const name = 'brief.md';
  const calls = {
    write: call('write_deliverable', { name, content: 'March, 40' }),
    budget: call('edit_deliverable', { name, find: '40', replace: '55' }),
    date: call('edit_deliverable', { name, find: 'March', replace: 'May' }),
  };
  model.reply = ({ prompt, results }) => (calls[prompt] && results.length === 0 ? { calls: [calls[prompt]] } : 'done');
  const runs = [await api.delegate('t', 'write'), await api.delegate('t', 'budget')];
  for (const _ of [1, 2, 3]) await api.delegate('t', filler(2_500));
  const take = await world.takeQueue();
  const last = await api.delegate('t', 'date', { wait: 0 });
  await world.coldWorker().work(await take(last));
  runs.push(await api.read(last));

  expect(runs[2].session.turnsSummarized).toBeGreaterThanOrEqual(2);
  expect(model.requests.at(-2).text).toContain('Deliverables of this session: "brief.md" (version 2');
  const versions = await Promise.all(runs.map(({ deliverables }) => api.download(deliverables[0])));
  expect(versions).toEqual(['March, 40', 'March, 55', 'May, 55']);
});

it('reads only the tail when warm, and from the last compaction when cold', async () => {
  const api = await world.hire({ contextTokens: 2_000 });
  for (let turn = 0; turn < 24; turn++) await api.delegate('t', filler(1_500));
  const take = await world.takeQueue();
  const worker = world.coldWorker();
  let entries = 0;
  worker.clients.dynamodb.middlewareStack.add((next) => async (args) => {
    const result = await next(args);
    entries += result.output.Items?.filter(({ sk }) => JSON.stringify(sk).includes('entry#')).length ?? 0;
    return result;
  });
  const entriesRead = async () => {
    entries = 0;
    await worker.work(await take(await api.delegate('t', 'short', { wait: 0 })));
    return entries;
  };
  expect(await entriesRead()).toSatisfy((count) => count > 0 && count < 10);
  expect(await entriesRead()).toBe(0);
});

describe('a summary is whole, or its loss is admitted', () => {
  const forever = new Promise<never>(() => {});

  /** A session of long turns, whose agent is then changed so that the next run must summarise them. */
  async function crowded(turns: number, words: number, change: object) {
    const api = await world.hire();
    for (let turn = 0; turn < turns; turn++) await api.delegate('t', `fact-${turn} ${'word '.repeat(words)}`);
    await api.ok('PATCH', '/agents/helper', { contextTokens: 2_000, ...change });
    model.requests.length = 0;
    return api;
  }
  const summarising = (summary) => {
    model.reply = (request) => (isSummary(request) ? summary(request) : 'ok');
  };
  const facts = ({ text }) => [...new Set(text.match(/fact-\d+/g))].join(' ') || 'none';

  it.each([
    ['was cut off', { text: 'fact-0 fac', finish: 'length' }],
    ['is far too long', 'long '.repeat(2_000)],
    ['is empty', ''],
  ])('keeps no summary that %s, admits the loss, and makes it good later', async (_, flawed) => {
    const api = await crowded(4, 450, {});
    summarising(() => flawed);
    const run = await api.delegate('t', 'now');
    expect(run).toMatchObject({ status: 'completed', session: { turnsSummarized: 0 } });
    expect(run.session.turnsOmitted).toBeGreaterThan(0);
    expect(run.warnings).toEqual([expect.stringContaining('Summarising failed')]);
    expect(usageShown(await api.timeline(run), run)).toEqual(run.usage);

    summarising(facts);
    expect((await api.delegate('t', 'later')).session.turnsOmitted).toBeUndefined();
    expect(facts(model.requests.at(-1))).toBe('fact-0 fact-1 fact-2 fact-3');
  });

  it('keeps whole a summary that is longer than it was asked to be', async () => {
    const api = await crowded(4, 450, {});
    summarising(() => `${'long '.repeat(300)}the end`);
    const run = await api.delegate('t', 'now');
    expect(run.session.turnsOmitted).toBeUndefined();
    expect(model.requests.at(-1).text).toContain('the end');
    const compacted = (await api.timeline(run)).find(({ type }) => type === 'compacted');
    expect(compacted).toMatchObject({ model: model.model, usage: { outputTokens: expect.any(Number) } });
  });

  it('goes on without a summariser that hangs, and counts its call', async () => {
    const api = await crowded(4, 450, { limits: { timeoutSeconds: 5 } });
    summarising(() => forever);
    const run = await api.delegate('t', 'now');
    expect(run).toMatchObject({ status: 'completed', warnings: [expect.stringContaining('in time')] });
    expect(run.usage.inputTokens).toBeGreaterThan(model.requests.at(-1).inputTokens);
  });

  it('summarises one huge turn over several runs, each within maxTotalTokens', async () => {
    const api = await crowded(1, 6_000, { limits: { maxTotalTokens: 6_000 } });
    summarising(facts);
    const runs = [];
    do {
      runs.push(await api.delegate('t', 'now'));
      const { status, usage } = runs.at(-1);
      expect(status).toBe('completed');
      expect(usage.inputTokens + usage.outputTokens).toBeLessThanOrEqual(6_000);
    } while (runs.at(-1).session.turnsOmitted && runs.length < 10);
    expect(runs.length).toBeGreaterThan(1);
    expect(runs.at(-1).session.turnsSummarized).toBeGreaterThan(0);
    expect(facts(model.requests.at(-1))).toBe('fact-0');
    const summarised = model.requests.filter(isSummary).flatMap(({ prompt }) => prompt.match(/word/g)).length;
    expect(summarised).toBeLessThan(6_100);
  });
});
