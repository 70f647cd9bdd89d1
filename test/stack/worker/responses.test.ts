import { expect, it } from 'vitest';
import { call, startWorld } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_OPENAI_API: 'responses' } });
const openai = world.provider('openai');
const model = 'openai/gpt-6-sol';
const count = ({ messages }, kind) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === kind).length;

it("lets one of OpenAI's reasoning models call a sub-agent, and sends its reasoning back", async () => {
  const api = await world.hire({ model });
  await api.ok('PATCH', '/agents/boss', { model });
  openai.reply = ({ tools, results }) => {
    if (tools.length === 0) return { thinkingTokens: 30, text: 'Blue.' };
    return results.length > 0 ? 'It is blue.' : { thinkingTokens: 50, calls: [call('shared', { prompt: 'colour?' })] };
  };
  expect(await api.message('t', 'ask')).toMatchObject({
    status: 'completed',
    output: 'It is blue.',
    usage: { reasoningTokens: 50 },
  });
  expect(openai.requests.map((request) => count(request, 'reasoning'))).toEqual([0, 0, 1]);
  expect(openai.requests.map(({ body }) => body.store)).toEqual([false, false, false]);
});

it('carries a session with calls and files through an edit, and to other providers and back', async () => {
  const api = await world.hire({ tools: [world.tools.tool('look', () => 'seen').config] });
  const files = [{ name: 'a.pdf', mediaType: 'application/pdf', data: btoa('%PDF-1.4') }];
  const edits = [
    { model },
    { instructions: 'Be brief.' },
    { model: world.model.model },
    { model },
    { model: world.provider('bedrock').model },
    { model },
  ];
  for (const provider of [openai, world.model, world.provider('bedrock')]) {
    provider.reply = ({ results }) => ({
      reasoning: 'hm',
      text: 'So.',
      calls: results.length > 0 ? [] : [call('look')],
    });
  }
  for (const [turn, edit] of edits.entries()) {
    await api.ok('PATCH', '/agents/helper', edit);
    expect((await api.delegate('t', 'look', turn === 0 ? { files } : {})).status).toBe('completed');
  }
  expect(['result', 'file'].map((kind) => count(openai.requests.at(-1), kind))).toEqual([6, 1]);
});
