import { expect, it } from 'vitest';
import { isSummary, startWorld, usageShown } from './world.ts';

const world = await startWorld();
const { model } = world;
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
  const api = await crowded(4, 450, { limits: { timeoutSeconds: 6 } });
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
