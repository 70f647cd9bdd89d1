import { describe, expect, it } from 'vitest';
import { call, isSummary, startWorld, usageShown } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_RETRY_MS: '1' } });
const { model } = world;
const odd = { fault: 'worded', status: 400, message: 'Computer says no.' };
const PICTURE = {
  name: 'a.png',
  mediaType: 'image/png',
  data: Buffer.from('89504e470d0a1a0a00000000', 'hex').toString('base64'),
};
const pictures = ({ messages }) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'file').length;

describe.each([
  ['a filter that answers with an error', { fault: 'content-filter' }],
  ['a filter that ends the reply', { finish: 'refusal' }],
  ['an error in unknown words', odd],
])('content that is refused by %s', (_, refusal) => {
  const refusing = (otherwise) => (request) => (request.text.includes('POISON') ? refusal : otherwise(request));

  it("costs a tool's result, and neither the session nor the rest of its history", async () => {
    const api = await world.hire({ tools: [world.tools.tool('look', () => 'a POISON page').config] });
    model.reply = refusing(({ prompt, results }) =>
      prompt === 'look it up' && results.length === 0 ? { calls: [call('look')] } : 'ok',
    );
    await api.delegate('t', 'my order is 7731');
    await api.delegate('t', 'look it up');
    for (const prompt of ['go on', 'and on']) {
      const run = await api.delegate('t', prompt);
      expect(run.status).toBe('completed');
      expect(run.warnings.join()).toContain('withheld');
      expect(usageShown(await api.timeline(run), run)).toEqual(run.usage);
      expect(model.requests.at(-1).text).toContain('7731');
    }
    expect(model.requests.at(-2).prompt).toBe('go on');
  });

  it("costs the one turn in which the model's own answer holds it", async () => {
    const api = await world.hire();
    model.reply = refusing(({ prompt }) => (prompt === 'three' ? 'POISON' : 'ok'));
    for (const prompt of ['one', 'two', 'three']) await api.delegate('t', prompt);
    const run = await api.delegate('t', 'four');
    expect(run).toMatchObject({ status: 'completed', session: { turn: 4, turnsSent: 2, turnsOmitted: 1 } });
    expect(model.requests.at(-1).prompts).toEqual(['one', 'two', 'four']);
    expect(JSON.stringify(await api.timeline(run))).toContain('POISON');
  });

  it('in a prompt fails that run, and costs the history nothing', async () => {
    const api = await world.hire();
    model.reply = refusing(() => 'ok');
    await api.delegate('t', 'one');
    expect(await api.delegate('t', 'POISON')).toMatchObject({ status: 'failed', session: { remembered: false } });
    expect(await api.delegate('t', 'two')).toMatchObject({ warnings: [], session: { turnsSent: 1 } });
  });
});

describe('a filter, in a session that compacts,', () => {
  const marks = ({ text }) => [...new Set(text.match(/#\d/g))].join(' ');
  const filler = (words: number) => 'word '.repeat(words);

  it.each([{ fault: 'content-filter' }, { finish: 'refusal' }])(
    'costs only the turn that it first meets in a request for a summary: %j',
    async (refusal) => {
      const api = await world.hire();
      model.reply = ({ prompt }) => (prompt === '#2' ? `POISON ${filler(1_700)}` : 'ok');
      for (const prompt of ['#1', '#2']) await api.delegate('t', prompt);
      await api.ok('PATCH', '/agents/helper', { contextTokens: 2_000 });
      model.reply = (request) => (request.text.includes('POISON') ? refusal : `Covers ${marks(request)}`);
      const run = await api.delegate('t', '#3');
      expect(run).toMatchObject({ status: 'completed', session: { turnsSummarized: 1, turnsOmitted: 1 } });
      expect(usageShown(await api.timeline(run), run)).toEqual(run.usage);
      model.requests.length = 0;
      await api.delegate('t', '#4');
      expect(model.requests.map(marks)).toEqual(['#1 #3 #4']);
    },
  );

  it('costs nothing for good if it refuses every summary', async () => {
    const api = await world.hire({ contextTokens: 2_000 });
    model.reply = (request) => (isSummary(request) ? { fault: 'content-filter' } : filler(900));
    for (const prompt of ['#1', '#2']) await api.delegate('t', prompt);
    expect((await api.delegate('t', '#3')).warnings).toEqual([expect.stringContaining('Summarising failed')]);
    model.reply = (request) => `Covers ${marks(request)}`;
    await api.delegate('t', '#4');
    expect(marks(model.requests.at(-1))).toBe('#1 #2 #3 #4');
  });

  it("does not cost every summary for the sake of a deliverable's name", async () => {
    const api = await world.hire({ contextTokens: 2_000, tools: [{ type: 'deliverables' }] });
    model.reply = (request) => {
      if (request.text.includes('POISON')) return { fault: 'content-filter' };
      if (request.prompt === 'write')
        return { calls: [call('write_deliverable', { name: 'POISON.md', content: 'x' })] };
      return isSummary(request) ? `Covers ${marks(request)}` : filler(700);
    };
    for (const prompt of ['write', '#1', '#2']) await api.delegate('t', prompt);
    expect((await api.delegate('t', '#3')).session.turnsSummarized).toBeGreaterThan(0);
    expect(marks(model.requests.at(-1))).toBe('#1 #2 #3');
  });
});

it('changes nothing in a session when every request is refused', async () => {
  const api = await world.hire();
  await api.delegate('t', 'one', { files: [PICTURE] });
  model.reply = () => odd;
  expect((await api.delegate('t', 'two')).error.detail).toContain('Computer says no.');
  model.reply = () => 'ok';
  expect((await api.delegate('t', 'three')).warnings).toEqual([]);
  expect(pictures(model.requests.at(-1))).toBe(1);
});

it.each([1, 2])('keeps a picture after %i refusals that are not about it', async (times) => {
  const api = await world.hire();
  model.reply = () => (model.requests.length <= times ? odd : 'ok');
  expect((await api.delegate('t', 'look', { files: [PICTURE] })).status).toBe('completed');
  expect(pictures(model.requests.at(-1))).toBe(times === 1 ? 1 : 0);
  await api.delegate('t', 'look again');
  expect(pictures(model.requests.at(-1))).toBe(1);
});

it.each([400, 500])('compacts after an overflow that is a %i in words that nobody has listed', async (status) => {
  const api = await world.hire();
  model.reply = (request) =>
    request.inputTokens > 3_000 ? { ...odd, status } : isSummary(request) ? 'A summary.' : 'ok';
  const runs = [];
  for (let turn = 0; turn < 6; turn++) runs.push(await api.delegate('t', `turn ${turn} `.repeat(500)));
  expect(runs.map(({ status }) => status)).toEqual(Array(6).fill('completed'));
  expect(runs[5].session.turnsSummarized).toBeGreaterThan(0);
  expect(runs[5].session.turnsOmitted).toBeUndefined();
});

it("shortens a run's own results after such an overflow", async () => {
  const api = await world.hire({ tools: [world.tools.tool('look', () => 'word '.repeat(5_000)).config] });
  model.reply = ({ inputTokens, results }) => {
    if (inputTokens > 3_000) return odd;
    return results.length > 0 ? 'done' : { calls: [call('look')] };
  };
  const run = await api.delegate('t', 'go');
  expect(run).toMatchObject({ status: 'completed', warnings: [expect.stringContaining('cut short')] });
});
