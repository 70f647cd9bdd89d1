import { describe, expect, it } from 'vitest';
import { thinks } from '../../../functions/worker/models/providers.ts';
import {
  APIS,
  callerOf,
  historyAfter,
  LOOK,
  PDF,
  PNG,
  rawServer,
  refuse,
  say,
  settingsOf,
  standIn,
  textIn,
  user,
} from './caller.ts';

const LLAMA = 'us.meta.llama4-scout-17b-instruct-v1:0';
const CLOSED = {
  type: 'object',
  properties: { n: { type: 'integer', minimum: 1 } },
  required: ['n'],
  additionalProperties: false,
};

it.each([
  [{ OPENAI_API_KEY: 'key' }, 'responses'],
  [{ OPENAI_BASE_URL: 'https://eu.api.openai.com/v1/' }, 'responses'],
  [{ OPENAI_BASE_URL: 'https://api.openai.com.example.com/v1' }, 'chat'],
  [{ OPENAI_API_KEY: 'key', SUBTHREAD_OPENAI_API: 'chat' }, 'chat'],
  [{ OPENAI_BASE_URL: 'http://127.0.0.1/v1', SUBTHREAD_OPENAI_API: 'responses' }, 'responses'],
])('with %j, chooses the API %s', (env, api) => {
  expect(settingsOf(env).models.openai.api).toBe(api);
});

describe('temperature', () => {
  it.each([
    ['anthropic', 'claude-haiku-4-5'],
    ['bedrock', LLAMA],
    ['chat', 'gpt-4o'],
    ['responses', 'gpt-4o'],
  ])('reaches %s %s only if it is set', async (api, id) => {
    const { provider, ask } = await standIn(api, id);
    expect((await ask({ temperature: 0 })).warnings).toEqual([]);
    await ask();
    expect(provider.requests.map(({ temperature }) => temperature)).toEqual([0, undefined]);
  });

  it.each([
    ['anthropic', 'claude-sonnet-5-5'],
    ['anthropic', 'claude-sonnet-4-6'],
    ['bedrock', 'us.anthropic.claude-sonnet-5-5'],
    ['chat', 'gpt-6-sol'],
    ['responses', 'gpt-6-sol'],
    ['responses', 'my-gpt-6-deployment'],
  ])('is given up for %s %s, with a warning each time and one refusal at most', async (api, id) => {
    const { ask, refused } = await standIn(api, id);
    for (const _ of [1, 2])
      expect((await ask({ temperature: 0.5 })).warnings).toEqual([expect.stringContaining('temperature')]);
    expect(refused().filter((rule) => rule === 'temperature').length).toBeLessThanOrEqual(1);
  });

  it('is not given up for other agents because one value was refused', async () => {
    const { ask, calls } = await rawServer(({ temperature }) =>
      temperature > 1 ? refuse(400, 'temperature: range 0..1') : say({ content: 'ok' }),
    );
    await ask({ temperature: 1.5 });
    expect((await ask({ temperature: 0.5 })).warnings).toEqual([]);
    expect(calls.map(({ body }) => body.temperature)).toEqual([1.5, undefined, 0.5]);
  });

  it('is not blamed for an error that only repeats the request', async () => {
    const { ask, calls } = await rawServer((input) =>
      refuse(422, { detail: [{ msg: 'bad role', loc: ['body'], input }] }),
    );
    expect(await ask({ temperature: 1 })).toMatchObject({ kind: 'refused' });
    expect(calls).toHaveLength(1);
  });
});

describe('reasoningEffort', () => {
  it.each([
    ['anthropic', 'claude-sonnet-5'],
    ['bedrock', 'us.anthropic.claude-sonnet-5'],
    ['chat', 'qwen3'],
    ['responses', 'gpt-6-sol'],
    ['responses', 'qwen3'],
  ])('reaches %s %s in its own terms', async (api, id) => {
    const { provider, ask } = await standIn(api, id);
    const efforts = [undefined, 'none', 'low', 'medium', 'high'];
    for (const reasoningEffort of efforts) expect((await ask({ reasoningEffort })).warnings).toEqual([]);
    expect(provider.requests.map(({ effort }) => effort)).toEqual(efforts);
  });

  it.each([
    ['anthropic', 'claude-haiku-4-5'],
    ['bedrock', 'us.anthropic.claude-haiku-4-5-20251001-v1:0'],
  ])('is a budget within the output limit for %s %s', async (api, id) => {
    const { provider, ask, refused } = await standIn(api, id);
    await ask({ reasoningEffort: 'high' });
    const { warnings } = await ask({ reasoningEffort: 'low', maxOutputTokens: 500 });
    expect(provider.requests).toMatchObject([
      { effort: 'budget', maxOutputTokens: 4_000 },
      { effort: undefined, maxOutputTokens: 500 },
    ]);
    expect([warnings, refused()]).toEqual([[expect.stringContaining('reasoningEffort')], []]);
  });

  it.each([
    ['anthropic', 'claude-opus-5-5', 'none'],
    ['anthropic', 'claude-opus-4-8', 'none'],
    ['anthropic', 'granite', 'low'],
    ['bedrock', LLAMA, 'low'],
    ['chat', 'gpt-4o', 'low'],
    ['chat', 'gpt-6-astra', 'none'],
    ['responses', 'gpt-4o', 'low'],
    ['responses', 'gpt-6-astra', 'none'],
  ])('gives way, with a warning, where %s %s does not take %s', async (api, id, reasoningEffort) => {
    const { ask } = await standIn(api, id);
    expect(await ask({ reasoningEffort })).toMatchObject({
      finish: 'done',
      warnings: [expect.stringContaining('reasoningEffort')],
    });
  });
});

describe('outputSchema', () => {
  it.each([
    ['anthropic', 'claude-sonnet-5-5'],
    ['bedrock', 'us.anthropic.claude-sonnet-5-5'],
    ['chat', 'gpt-4o'],
    ['responses', 'gpt-6-sol'],
  ])('constrains %s %s, whose tools are left as they are', async (api, id) => {
    const { provider, ask, refused } = await standIn(api, id);
    const others = [
      { ...CLOSED, required: [] },
      { type: 'object' },
      { type: 'array' },
      { anyOf: [CLOSED, { type: 'null' }] },
    ];
    for (const outputSchema of [CLOSED, ...others]) await ask({ outputSchema, tools: [LOOK] });
    expect(provider.requests[0].outputSchema).toMatchObject({ required: ['n'] });
    expect(provider.requests[2].outputSchema?.additionalProperties, 'a free-form object stays open').not.toBe(false);
    expect(provider.requests.map(({ tools }) => tools.length)).toEqual([1, 1, 1, 1, 1]);
    expect(refused()).toEqual([]);
  });

  it.each(['anthropic', 'chat', 'responses'])('does not keep a local model on %s from calling a tool', async (api) => {
    const { provider, ask } = await standIn(api, 'qwen3', { reply: () => ({ calls: [{ name: 'look', input: {} }] }) });
    expect((await ask({ outputSchema: CLOSED, tools: [LOOK] })).parts).toMatchObject([{ name: 'look' }]);
    await ask({ outputSchema: CLOSED });
    expect(provider.requests[1].outputSchema).toBeDefined();
  });

  it('is given up where it is refused, once', async () => {
    const { ask, refused } = await standIn('chat', 'mistral-large');
    for (const _ of [1, 2])
      expect((await ask({ outputSchema: CLOSED })).warnings).toEqual([expect.stringContaining('outputSchema')]);
    expect(refused()).toEqual(['no-constrained-output']);
  });

  it('gets a plain instance from the offline model', async () => {
    const properties = {
      n: { type: 'integer', minimum: 3 },
      tags: { type: 'array', minItems: 1, items: { enum: ['a'] } },
      say: { type: 'string' },
    };
    const reply = await callerOf({}, 'offline/echo')({ outputSchema: { type: 'object', properties } });
    expect(JSON.parse(textIn(reply))).toEqual({ n: 3, tags: ['a'], say: expect.stringContaining('not an LLM') });
  });
});

describe('maxOutputTokens', () => {
  it.each([
    ['anthropic', 'mistral-large', 8_192],
    ['bedrock', LLAMA, 8_192],
    ['bedrock', 'us.anthropic.claude-haiku-4-5-20251001-v1:0', 64_000],
    ['chat', 'gpt-4o', 16_384],
    ['responses', 'gpt-4o', 16_384],
  ])('is lowered to what %s %s takes', async (api, id, limit) => {
    const { provider, ask, refused } = await standIn(api, id);
    for (const _ of [1, 2])
      expect((await ask({ maxOutputTokens: 100_000 })).warnings).toEqual([expect.stringContaining(String(limit))]);
    expect((await ask({ maxOutputTokens: 100 })).warnings).toEqual([]);
    expect(provider.requests.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([limit, limit, 100]);
    expect(refused()).toEqual(['output-limit']);
  });

  it.each([
    ['Invalid max_tokens value, the valid range of max_tokens is [1, 3000]', 3_000],
    ['max_completion_tokens must be less than or equal to `2,048`', 2_048],
    ['max_tokens is too large', 2_000],
    [
      "This model's maximum context length is 4096 tokens. However, you requested 8020 tokens (20 in the messages, 8000 in the completion).",
      2_048,
    ],
  ])('is lowered after "%s"', async (message, limit) => {
    const { ask, calls } = await rawServer(({ max_tokens }) =>
      max_tokens > 3_000 ? refuse(400, message) : say({ content: 'ok' }),
    );
    expect((await ask({ maxOutputTokens: 8_000 })).finish).toBe('done');
    expect(calls.at(-1).body.max_tokens).toBe(limit);
  });

  it('is left alone when the history is what fills the window', async () => {
    const { ask, calls } = await rawServer(() =>
      refuse(400, 'input length and `max_tokens` exceed context limit: 199000 + 4000 > 200000'),
    );
    expect([(await ask()).kind, calls.length]).toEqual(['overflow', 1]);
  });

  it('knows which models think unasked', () => {
    const thinkers = [
      'anthropic/claude-sonnet-5-5',
      'bedrock/us.anthropic.claude-opus-5',
      'openai/gpt-6.2-sol',
      'openai/o3',
      'openai/anthropic/claude-fable-5',
    ];
    const others = [
      'anthropic/claude-haiku-4-5',
      'anthropic/claude-3-5-sonnet-20241022',
      'openai/gpt-4o',
      'openai/gpt-35-turbo',
      `bedrock/${LLAMA}`,
      'offline/echo',
    ];
    expect([...thinkers, ...others].filter(thinks)).toEqual(thinkers);
  });
});

describe.each(APIS)('%s', (api) => {
  const input = '{"id":1311768467463790321}';
  const reply = () => ({ text: 'Looking.', calls: [{ name: 'look', input }] });

  it.each([
    ['streamed', undefined],
    ['not streamed, for a model that cannot stream with tools', 'mistral-large'],
  ])("keeps a call's digits both ways when it is %s", async (_, id) => {
    const { provider, ask } = await standIn(api, id, { reply });
    const unstreamed = () => ({ fault: 'worded', status: 400, message: 'Streaming is not supported with tools.' });
    provider.reply = ({ stream }) => (id && stream ? unstreamed() : reply());
    const shown = [];
    const first = await ask({ tools: [LOOK], onText: (delta, type) => type === 'text' && shown.push(delta) });
    expect(first.parts).toMatchObject([{ text: 'Looking.' }, { name: 'look', input }]);
    expect(shown).toEqual(['Looking.']);
    await ask({ tools: [LOOK], messages: historyAfter(first) });
    expect(provider.requests.at(-1).raw).toMatch(/id\\?":1311768467463790321\}/);
    expect(provider.requests.at(-1).stream).toBe(!id);
  });

  it("takes a tool's image in a user's message after the results", async () => {
    const { provider, ask, refused } = await standIn(api, undefined, { reply });
    const messages = [...historyAfter(await ask({ tools: [LOOK] })), user('[The image from look]', PNG)];
    await ask({ tools: [LOOK], messages, cache: true });
    expect(refused()).toEqual([]);
    expect(provider.requests[1].messages.at(-1).parts.at(-1)).toMatchObject({ mediaType: 'image/png' });
  });
});

it("puts a reply between results and a user's message for a model that demands one", async () => {
  const { ask, calls } = await rawServer(({ messages }) =>
    /tool,user/.test(messages.map(({ role }) => role).join())
      ? refuse(400, "Unexpected role 'user' after role 'tool'")
      : say({ content: 'ok' }),
  );
  const messages = [
    ...historyAfter({ parts: [{ type: 'call', id: 'a', name: 'look', input: '{}' }] }),
    user('this', PNG),
  ];
  expect([(await ask({ messages })).finish, calls.length]).toEqual(['done', 2]);
});

describe('a PDF on Bedrock', () => {
  const messages = [user('read', PDF)];

  it('is seen whole by Claude, whose cited passages make one text', async () => {
    async function* text() {
      yield* ['Sales rose.', ' ', 'Costs fell.'];
    }
    const { provider, ask } = await standIn('bedrock', 'us.anthropic.claude-sonnet-5-5', {
      reply: () => ({ text: text() }),
    });
    expect(await ask({ messages, outputSchema: CLOSED })).toMatchObject({
      parts: [{ text: 'Sales rose. Costs fell.' }],
      warnings: [],
    });
    expect(provider.requests[0].messages[0].parts[1]).toEqual({ type: 'file', mediaType: 'application/pdf', size: 5 });
  });

  it('comes with a warning for a model that gets only its text', async () => {
    const { ask } = await standIn('bedrock', LLAMA);
    expect((await ask({ messages })).warnings).toEqual([expect.stringContaining('only the text of a PDF')]);
  });
});
