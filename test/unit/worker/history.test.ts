import * as fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { CONTEXT_TOKENS } from '../../../shared/contract/limits.ts';
import { fold } from '../../../shared/session/fold.ts';
import { EMPTY_SESSION, turnCount } from '../../../shared/session/state.ts';
import { SUMMARY_INSTRUCTIONS } from '../../../shared/session/summary.ts';
import { PROVIDERS, startProvider } from '../../support/providers/index.ts';
import { createDesk, REPEAT } from './desk.ts';

const providers = await Promise.all(PROVIDERS.map((name) => startProvider(name)));
afterAll(() => Promise.all(providers.map((provider) => provider.close())));
const open = createDesk(providers);

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30) };

function answerWith(reply, summary = 'A summary.') {
  for (const provider of providers) {
    provider.reply = ({ system }) => (system === SUMMARY_INSTRUCTIONS ? summary : reply);
  }
}

/** Takes what the providers have been sent since the last time. None of it may have been refused. */
function sent() {
  expect(providers.flatMap(({ refusals }) => refusals.splice(0)).map(({ reason }) => reason)).toEqual([]);
  return providers.flatMap(({ requests }) => requests.splice(0));
}

const piece = fc.constantFrom('', ' \n', 'word ', '翻译😀', '\ud83d', '"\\');
const times = fc.constantFrom(1, 1, 40, 300, 3_000);
const text = fc.tuple(piece, times).map(([say, count]) => say.repeat(count));
const call = fc.record(
  {
    name: fc.constantFrom('repeat', 'repeat', 'repeat', 'write_deliverable', 'read_more', 'no such!', ''),
    input: fc.oneof(
      { weight: 4, arbitrary: fc.record({ say: piece, times }) },
      fc.record({ name: fc.constantFrom('a.md', 'b.md'), content: text }),
      fc.constantFrom('{"say":', '7', ''),
    ),
    id: fc.constantFrom('same', 'not legal', 'x'.repeat(60)),
  },
  { requiredKeys: ['name', 'input'] },
);
const reply = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record(
      { text, reasoning: text, calls: fc.array(call, { maxLength: 4 }) },
      { requiredKeys: ['calls'] },
    ),
  },
  { weight: 2, arbitrary: fc.record({ text, reasoning: text }) },
  fc.record({ text, calls: fc.array(call, { maxLength: 1 }), finish: fc.constantFrom('length', 'refusal') }),
  fc.record({ fault: fc.constantFrom('bad-request', 'context') }),
);
const edit = fc.record(
  {
    model: fc.constantFrom(...providers.map(({ model }) => model)),
    instructions: fc.constantFrom('', ' ', 'Be brief.'),
    tools: fc.subarray([REPEAT, { type: 'deliverables' }]),
    contextTokens: fc.constantFrom(2_000, 3_000, 8_000, 100_000),
  },
  { requiredKeys: [] },
);
const file = fc.oneof(
  fc.tuple(fc.constant('a.txt'), fc.constant('text/plain'), text.map(Buffer.from)),
  fc.constant(['a.png', 'image/png', Buffer.from('89504e470d0a1a0a00000000', 'hex')]),
);
const event = fc.oneof(
  {
    weight: 12,
    arbitrary: fc.record({
      prompt: text.map((body) => `Do ${body}`),
      file: fc.option(file, { freq: 2 }),
      reply,
      summary: fc.constantFrom('A summary.', 'long '.repeat(2_000), '', { fault: 'bad-request' }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ edit }) },
  { weight: 2, arbitrary: fc.constantFrom('cancel', 'cancel', 'restart', 'restart', 'reset') },
);

async function play(desk: ReturnType<typeof open>, event) {
  if (event === 'restart') return desk.restart();
  if (event.edit) return Object.assign(desk.agent, event.edit);
  if (typeof event === 'string') {
    if (desk.state.open) await desk.cancel();
    if (event === 'reset') await desk.reset();
    return;
  }
  const files = event.file ? [desk.blobs.putFile(...event.file)] : undefined;
  answerWith(event.reply, event.summary);
  await (desk.state.open ? desk.act() : desk.start({ prompt: event.prompt, files }));
  // Making room is an action of its own, and the event's reply is for the step after it.
  while (desk.state.open && !['step', 'result'].includes(desk.entries.at(-1).type)) await desk.act();
}

it('after any steps, results, cancels, edits and compactions, all three providers take the next request', async () => {
  const happened = new Set<string>();
  const histories = fc.array(event, { minLength: 5, maxLength: 40, size: 'max' });
  const property = fc.asyncProperty(edit, histories, async (agent, events) => {
    const desk = open({ model: providers[0].model, ...agent });
    for (const event of events) {
      await play(desk, event);
      for (const { inputTokens, messages } of sent()) {
        // The stand-ins count markup a little differently from our estimate.
        expect(inputTokens).toBeLessThanOrEqual(desk.agent.contextTokens * 1.05);
        if (messages.some(({ parts }) => parts[0].signature)) happened.add('signed');
      }
    }
    await play(desk, 'cancel');
    for (const { model } of providers) {
      await play(desk, { edit: { model } });
      await play(desk, { prompt: 'And now?', reply: 'ok' });
      const { status, recall } = desk.entries.at(-1);
      expect(status).toBe('completed');
      expect(sent().at(-1).prompts).toHaveLength(recall.sent + 1);
      expect(recall.sent + recall.summarized + (recall.omitted ?? 0)).toBe(turnCount(desk.state) - 1);
    }
    expect(desk.state).toEqual(desk.entries.reduce(fold, EMPTY_SESSION));
    for (const { method, status } of desk.entries) happened.add(method ?? status);
  });
  await fc.assert(property, RUNS);
  for (const kind of ['signed', 'summarized', 'shortened', 'omitted', 'cancelled', 'incomplete', 'failed']) {
    expect(happened).toContain(kind);
  }
}, 600_000);

it('keeps calls and results in whole pairs at every budget from the smallest up', async () => {
  const calls = [60, 5, 130].map((times) => ({ name: 'repeat', input: { say: 'word ', times } }));
  const recorded = open({ model: providers[0].model });
  const turn = async (desk) => {
    for (const reply of [{ reasoning: 'hm', calls }, undefined, { calls }, undefined, 'done']) {
      await play(desk, { prompt: 'Look three things up.', reply });
    }
  };
  for (const _ of [1, 2, 3, 4, 5, 6]) await turn(recorded);
  const whole = sent().at(-1).inputTokens;

  for (let contextTokens = CONTEXT_TOKENS.min; contextTokens < whole + 1_000; contextTokens += 37) {
    const desk = await recorded.copy({ model: providers[contextTokens % 3].model, contextTokens });
    await turn(desk);
    expect(desk.entries.at(-1).status, `at ${contextTokens}`).toBe('completed');
    expect(Math.max(...sent().map(({ inputTokens }) => inputTokens))).toBeLessThanOrEqual(contextTokens);
    expect(desk.entries.filter(({ type }) => type === 'result')).toHaveLength(7 * 6);
  }
});
