import { describe, expect, it } from 'vitest';
import { PROVIDERS, type ProviderName, type ProviderOptions } from '../../support/providers/index.ts';
import {
  assistant,
  CLAUDE,
  cached,
  calls,
  connect,
  type Edit,
  file,
  HI,
  LONG,
  PNG,
  type Prompt,
  result,
  type Settings,
  TOOL,
  toolTurn,
  user,
} from './sdk.ts';

interface Case {
  rule: string;
  /** The other providers must accept the request. */
  by: readonly ProviderName[];
  /** Default: all providers. */
  sentTo?: readonly ProviderName[];
  model?: string;
  prompt?: Prompt;
  settings?: Settings;
  options?: ProviderOptions;
  edit?: Edit;
}

const CASES: Case[] = [
  {
    rule: 'auth',
    by: PROVIDERS,
    edit: (_, headers) => ['x-api-key', 'authorization'].map((header) => headers.set(header, 'wrong')),
  },
  { rule: 'malformed', by: PROVIDERS, edit: (body) => delete body.messages },
  { rule: 'lone-surrogate', by: PROVIDERS, prompt: [user('🌤'.slice(0, 1))] },
  { rule: 'context', by: PROVIDERS, prompt: [user(LONG)], options: { contextWindow: 2000 } },
  { rule: 'no-max-tokens', by: ['anthropic'], edit: (body) => delete body.max_tokens && delete body.inferenceConfig },
  {
    rule: 'temperature',
    by: CLAUDE,
    edit: (body) => Object.assign(body.inferenceConfig ?? body, { temperature: 0 }),
  },
  { rule: 'forced-tool', by: CLAUDE, settings: { toolChoice: { type: 'required' } } },
  {
    rule: 'cache-points',
    by: CLAUDE,
    prompt: ['a', 'b', 'c', 'd', 'e'].map((text) => cached(user(text))),
    edit: (body) => Object.assign(body, { cache_control: { type: 'ephemeral' } }),
  },
  {
    rule: 'too-many-tools',
    by: ['openai'],
    settings: { tools: Array.from({ length: 129 }, (_, n) => ({ ...TOOL, name: `t${n}` })) },
  },
  ...['anyOf', 'oneOf', 'allOf'].map((keyword) => ({
    rule: 'tool-schema-root',
    by: PROVIDERS,
    settings: { tools: [{ ...TOOL, inputSchema: { type: 'object' as const, [keyword]: [{ required: ['at'] }] } }] },
  })),
  {
    rule: 'output-limit',
    by: PROVIDERS,
    edit: (body) => Object.assign(body.inferenceConfig ?? body, { max_tokens: 200_000, maxTokens: 200_000 }),
  },
  {
    rule: 'effort',
    by: PROVIDERS,
    edit: (body) => {
      const thinking = { type: 'enabled', budget_tokens: 1024 };
      Object.assign(body.inferenceConfig ?? body, { max_tokens: 2000, maxTokens: 2000 });
      Object.assign(body, { thinking, additionalModelRequestFields: { thinking }, reasoning_effort: 'low' });
    },
  },
  {
    rule: 'output-open',
    by: PROVIDERS,
    edit: (body) => {
      const schema = { type: 'object' };
      const output_config = { format: { type: 'json_schema', schema } };
      const response_format = { json_schema: { name: 'a', schema, strict: true } };
      Object.assign(body, { output_config, additionalModelRequestFields: { output_config }, response_format });
    },
  },
  { rule: 'max-tokens-name', by: ['openai'], sentTo: ['openai'], model: 'gpt-6-sol' },
  {
    rule: 'tools-with-reasoning',
    by: ['openai'],
    sentTo: ['openai'],
    model: 'gpt-6-sol',
    edit: (body) => delete body.max_tokens,
  },
  {
    rule: 'tools-when-streaming',
    by: ['bedrock'],
    sentTo: ['bedrock'],
    model: 'us.meta.llama4-scout-17b-instruct-v1:0',
  },
  { rule: 'tool-name', by: PROVIDERS, settings: { tools: [{ ...TOOL, name: 'a.b' }] } },
  { rule: 'duplicate-tool', by: CLAUDE, settings: { tools: [TOOL, TOOL] } },
  { rule: 'tool-schema', by: PROVIDERS, settings: { tools: [{ ...TOOL, inputSchema: { type: 'string' } }] } },
  {
    rule: 'no-tool-config',
    by: ['bedrock'],
    prompt: toolTurn('a'),
    edit: (body) => delete body.toolConfig && delete body.tools,
  },
  { rule: 'no-messages', by: PROVIDERS, edit: (body) => body.messages.pop() },
  { rule: 'first-not-user', by: CLAUDE, prompt: [assistant('hello'), user('hi')] },
  { rule: 'last-not-user', by: CLAUDE, prompt: [user('hi'), assistant('hello')] },
  { rule: 'not-alternating', by: ['bedrock'], edit: (body) => body.messages.push(body.messages[0]) },
  { rule: 'empty-content', by: PROVIDERS, edit: (body) => Object.assign(body.messages[0], { content: [] }) },
  { rule: 'blank-text', by: CLAUDE, prompt: [user(' \n')] },
  { rule: 'blank-result', by: CLAUDE, prompt: [user('hi'), calls('a'), result('a', '')] },
  { rule: 'call-id', by: CLAUDE, prompt: toolTurn('a|b') },
  { rule: 'call-id', by: ['openai'], prompt: toolTurn('a'.repeat(41)) },
  {
    rule: 'call-input',
    by: CLAUDE,
    prompt: toolTurn('a'),
    edit: ({ messages: [, { content, tool_calls }] }) =>
      Object.assign(tool_calls?.[0].function ?? content[0].toolUse ?? content[0], { input: '{', arguments: '{' }),
  },
  {
    rule: 'duplicate-call',
    by: CLAUDE,
    prompt: toolTurn('a'),
    edit: ({ messages }) => messages.push(...messages.slice(1)),
  },
  { rule: 'call-without-result', by: PROVIDERS, prompt: [user('hi'), calls('a', 'b'), result('a')] },
  { rule: 'call-without-result', by: PROVIDERS, prompt: [user('hi'), calls('a'), user('well?')] },
  { rule: 'result-without-call', by: PROVIDERS, prompt: [user('hi'), assistant('hello'), result('a')] },
  { rule: 'result-without-call', by: PROVIDERS, prompt: [...toolTurn('a'), result('a')] },
  { rule: 'no-media', by: PROVIDERS, prompt: [file('image/png', PNG)], options: { media: false } },
  { rule: 'media-type', by: ['bedrock'], sentTo: ['bedrock'], prompt: [file('video/mp4', PNG)] },
  { rule: 'media-type', by: PROVIDERS, sentTo: ['anthropic', 'openai'], prompt: [file('image/bmp', PNG)] },
  { rule: 'media-bytes', by: PROVIDERS, prompt: [file('image/jpeg', PNG)] },
  { rule: 'media-bytes', by: PROVIDERS, prompt: [user('read'), file('application/pdf', PNG)] },
  { rule: 'document-without-text', by: ['bedrock'], prompt: [file('application/pdf', Buffer.from('%PDF-1.7'))] },
];

describe.each(PROVIDERS)('the rules of the %s stand-in', (name) => {
  const cases = CASES.filter(({ sentTo = PROVIDERS }) => sentTo.includes(name));

  it.each(cases.filter(({ by }) => by.includes(name)))('refuse $rule', async (each) => {
    const { provider, ask } = await connect(name, each.options, each.edit);
    const denied = name === 'bedrock' ? 403 : 401;
    const statusCode = each.rule === 'auth' ? denied : 400;
    await expect(ask(each.prompt ?? HI, each.settings, each.model)).rejects.toMatchObject({
      statusCode,
      data: expect.anything(),
    });
    expect(provider.refusals.map(({ reason }) => reason.split(':')[0])).toEqual([each.rule]);
    expect(provider.requests).toEqual([]);
  });

  it.each(cases.filter(({ by }) => !by.includes(name)))('allow $rule', async (each) => {
    const { ask } = await connect(name, each.options, each.edit);
    expect((await ask(each.prompt ?? HI, each.settings)).text).toEqual(['ok']);
  });
});
