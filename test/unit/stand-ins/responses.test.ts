import { expect, it } from 'vitest';
import { connect, type Edit, HI, type Prompt, result, user } from './sdk.ts';

const STATELESS = { providerOptions: { openai: { store: false } } };

/** One step with hidden reasoning and a call, and then the request that carries it back. */
async function twoSteps(edit?: Edit) {
  const reply = () => ({ thinkingTokens: 50, calls: [{ name: 'look', input: {}, id: 'a' }] });
  const { provider, ask } = await connect('openai', { api: 'responses', reply }, (body, headers) => {
    if (body.input.length > 1) edit?.(body, headers);
  });
  const { all } = await ask(HI, STATELESS, 'gpt-6-sol');
  const prompt: Prompt = [
    ...HI,
    {
      role: 'assistant',
      content: [
        { type: 'reasoning', text: '', providerOptions: all('reasoning-end')[0]?.providerMetadata },
        { type: 'tool-call', toolCallId: 'a', toolName: 'look', input: {} },
      ],
    },
    result('a'),
  ];
  return { provider, next: () => ask(prompt, STATELESS, 'gpt-6-sol') };
}

it('takes tools from a reasoning model, and bills its encrypted reasoning when it comes back', async () => {
  const { provider, next } = await twoSteps();
  await next();
  const [first, second] = provider.requests;
  expect(second.results).toMatchObject([{ id: 'a', text: 'blue' }]);
  expect(second.inputTokens - first.inputTokens).toBeGreaterThan(50);
});

it.each<[string, Edit]>([
  ['stored-item', ({ input }) => delete input[1].encrypted_content],
  ['stored-item', ({ input }) => input.splice(1, 1, { type: 'item_reference', id: 'rs_1' })],
  ['stale-signature', ({ input }) => Object.assign(input[1], { encrypted_content: 'altered' })],
  ['item-without-reasoning', ({ input }) => input.splice(1, 2, { ...input[2], id: 'fc_1' })],
  ['reasoning-without-item', ({ input }) => input.splice(2, 2, input[0])],
  ['call-without-result', ({ input }) => input.pop()],
  ['temperature', (body) => Object.assign(body, { temperature: 0 })],
  ['malformed', (body) => delete body.store],
  ['malformed', (body) => Object.assign(body, { max_output_tokens: 15 })],
])('refuses %s', async (rule, edit) => {
  const { provider, next } = await twoSteps(edit);
  await expect(next()).rejects.toMatchObject({ name: 'AI_APICallError' });
  expect(provider.refusals.map(({ reason }) => reason.split(':')[0])).toEqual([rule]);
});

it('streams text, and says why a reply is incomplete', async () => {
  const { ask } = await connect('openai', { api: 'responses', reply: () => ({ text: 'so', finish: 'length' }) });
  const { text, finish } = await ask([user('hi')], STATELESS);
  expect([text, finish?.finishReason.unified]).toEqual([['so'], 'length']);
});
