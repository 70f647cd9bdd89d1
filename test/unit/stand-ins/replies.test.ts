import { once } from 'node:events';
import type { LanguageModelV4Message } from '@ai-sdk/provider';
import { describe, expect, it } from 'vitest';
import { type ModelRequest, PROVIDERS } from '../../support/providers/index.ts';
import {
  assistant,
  CLAUDE,
  cached,
  calls,
  connect,
  file,
  HI,
  LONG,
  PNG,
  type Prompt,
  result,
  system,
  TOOL,
  toolTurn,
  user,
} from './sdk.ts';

describe.each(PROVIDERS)('the %s stand-in', (name) => {
  const pick = <Value>(anthropic: Value, bedrock: Value, openai: Value) => ({ anthropic, bedrock, openai })[name];

  it('answers, and shows the request in neutral form', async () => {
    const { provider, ask } = await connect(name);
    const prompt = [system('Be brief.'), user('hi'), assistant('hello'), user('🌤?'), calls('a', 'b')];
    const { text, finish } = await ask([...prompt, result('a'), result('b', 'grey')]);

    const results = [
      { type: 'result', id: 'a', text: 'blue', isError: false },
      { type: 'result', id: 'b', text: 'grey', isError: false },
    ];
    const [request] = provider.requests;
    expect(text).toEqual(['ok']);
    expect(request).toMatchObject({ system: 'Be brief.', prompts: ['hi', '🌤?'], prompt: '🌤?', results });
    expect(request).toMatchObject({ maxOutputTokens: 100, text: expect.stringMatching(/brief.*hello.*sky.*grey/s) });
    expect(`${name}/${request?.model}`).toBe(provider.model);
    expect(request?.tools).toEqual([{ name: 'look', description: 'Looks.', inputSchema: { type: 'object' } }]);
    expect(request?.messages.slice(3)).toEqual([
      { role: 'assistant', parts: ['a', 'b'].map((id) => ({ type: 'call', id, name: 'look', input: { at: 'sky' } })) },
      { role: 'user', parts: results },
    ]);
    expect(finish?.finishReason.unified).toBe('stop');
    expect(finish?.usage).toMatchObject({ inputTokens: { total: request?.inputTokens }, outputTokens: { total: 1 } });
    expect(request?.signal.aborted).toBe(false);
  });

  it('shows no results once a fresh prompt follows them', async () => {
    const { provider, ask } = await connect(name);
    await ask([...toolTurn('a'), user('stop')]);
    expect(provider.requests[0]).toMatchObject({ prompt: 'stop', results: [] });
  });

  it('still shows results that only their images follow', async () => {
    const { provider, ask } = await connect(name);
    await ask([...toolTurn('a'), file('image/png', PNG)]);
    expect(provider.requests[0]?.results).toMatchObject([{ id: 'a' }]);
  });

  it('takes a picture', async () => {
    const { provider, ask } = await connect(name);
    await ask([file('image/png', PNG)]);
    expect(provider.requests[0]?.messages[0]?.parts).toEqual([{ type: 'file', mediaType: 'image/png', size: 12 }]);
  });

  it('streams reasoning, text and calls, with broken input as it is', async () => {
    const { provider, ask } = await connect(name);
    provider.reply = () => ({
      reasoning: 'hm',
      text: 'Looking.',
      calls: [
        { name: 'look', input: { at: '🌤' } },
        { name: 'look', input: '{"at":', id: 'mine' },
      ],
    });
    const { all, text, finish } = await ask(HI);
    expect(all('reasoning-delta')[0]?.delta).toBe('hm');
    expect(text).toEqual(['Looking.']);
    expect(all('tool-call')).toMatchObject([
      { toolCallId: expect.stringMatching(/^[\w-]{1,40}$/), toolName: 'look', input: '{"at":"🌤"}' },
      { toolCallId: 'mine', input: '{"at":' },
    ]);
    expect(finish?.finishReason.unified).toBe('tool-calls');
  });

  it('sends each piece of text before the next exists, and cuts the socket after them', async () => {
    const seen = Promise.withResolvers<void>();
    async function* text() {
      yield 'one';
      await seen.promise;
    }
    const { open } = await connect(name, { reply: () => ({ fault: 'cut', text: text() }) });
    const { stream } = await open(HI);
    const reading = async () => {
      for await (const part of stream) if (part.type === 'text-delta') seen.resolve();
    };
    await expect(reading()).rejects.toThrow();
  });

  it('holds a pending reply, and signals when the client leaves', async () => {
    const arrived = Promise.withResolvers<ModelRequest>();
    const { provider, ask } = await connect(name);
    provider.reply = (request) => new Promise(() => arrived.resolve(request));
    const client = new AbortController();
    const asking = ask(HI, { abortSignal: client.signal });
    const left = once((await arrived.promise).signal, 'abort');
    client.abort();
    await expect(asking).rejects.toMatchObject({ name: 'AbortError' });
    await left;
  });

  it('records what a reply throws', async () => {
    const { provider, ask } = await connect(name, { reply: () => Promise.reject(new Error('unexpected')) });
    await expect(ask(HI)).rejects.toMatchObject({ statusCode: 400 });
    expect(provider.refusals).toMatchObject([{ reason: 'reply-threw: Error: unexpected' }]);
  });

  it('reports the usage it is told to, and keeps totals without records', async () => {
    const reply = () => ({ text: 'ok', usage: { inputTokens: 900, outputTokens: 70 } });
    const { provider, ask } = await connect(name, { reply, record: false });
    const { finish } = await ask([user(LONG)], { tools: [] });
    expect(finish?.usage).toMatchObject({ inputTokens: { total: 900 }, outputTokens: { total: 70 } });
    expect(provider.requests).toEqual([]);
    expect(provider.totals).toEqual({ requests: 1, inputTokens: 2048, cachedInputTokens: 0 });
  });

  it('caches an exact prefix of 1,024 tokens or more, once it has answered', async () => {
    const { provider, ask } = await connect(name, { reply: () => ({ fault: 'throttle' }) });
    const input = async (...prompt: Prompt) => (await ask(prompt, { tools: [] })).finish?.usage.inputTokens;
    await expect(input(cached(user(LONG)))).rejects.toThrow();
    provider.reply = () => 'ok';

    expect(await input(cached(user(LONG)))).toMatchObject({ total: 2048, cacheRead: 0, noCache: pick(0, 0, 2048) });
    expect(await input(user(LONG), assistant('four'), cached(user('more')))).toMatchObject({
      total: 2050,
      cacheRead: 2048,
    });
    expect(await input(system('new'), cached(user(LONG)))).toMatchObject({ cacheRead: 0 });
    expect(await input(user(LONG))).toMatchObject({ cacheRead: pick(0, 0, 2048) });
    await input(cached(user(LONG.slice(4100))));
    expect(await input(cached(user(LONG.slice(4100))))).toMatchObject({ total: 1023, cacheRead: 0 });
    expect(provider.totals.cachedInputTokens).toBe(pick(2048, 2048, 4096));
  });

  it.each([
    ['length', 'length'],
    ['refusal', 'content-filter'],
    ['context', pick('length', 'other', 'length')],
  ] as const)('finishes with %s', async (finish, unified) => {
    const { ask } = await connect(name, { reply: () => ({ text: 'so', finish }) });
    expect((await ask(HI)).finish?.finishReason.unified).toBe(unified);
  });

  it.each([
    ['throttle', 429, /rate limit|too many requests/i],
    ['overloaded', pick(529, 503, 503), /overloaded|unable/i],
    ['server', 500, /error/],
    ['auth', pick(401, 403, 401), /key|token/],
    ['unknown-model', pick(404, 400, 404), /model/],
    ['bad-request', 400, /extra/],
    ['context', 400, /too long|context length/],
    ['quota', pick(400, 429, 429), /credit|per day|quota/],
    ['spend-cap', pick(429, 400, 400), /threshold|quota|limit/],
    ['subscription', 403, /permission|access/],
    ['content-filter', 400, /policy/],
  ] as const)('fails with %s', async (fault, statusCode, message) => {
    const { provider, ask } = await connect(name, { reply: () => ({ fault, retryAfterSeconds: 7 }) });
    await expect(ask(HI)).rejects.toMatchObject({
      name: 'AI_APICallError',
      statusCode,
      message: expect.stringMatching(message),
      responseHeaders: { 'retry-after': '7' },
    });
    expect(provider.refusals).toEqual([]);
  });

  it('bills hidden thinking as output, and stops where it fills the output limit', async () => {
    const { provider, ask } = await connect(name, { reply: () => ({ thinkingTokens: 90, text: 'four' }) });
    expect((await ask(HI)).finish?.usage.outputTokens.total).toBe(91);
    provider.reply = () => ({ thinkingTokens: 500, text: 'four' });
    const { text, finish } = await ask(HI);
    expect([text, finish?.finishReason.unified, finish?.usage.outputTokens.total]).toEqual([[], 'length', 100]);
  });

  it('ends a stream early', async () => {
    const { ask } = await connect(name, { reply: () => ({ fault: 'truncated', text: 'so' }) });
    const { text, finish } = await ask(HI);
    expect(text).toEqual(['so']);
    expect(finish?.finishReason.unified).toBe(pick('interrupted', 'interrupted', 'error'));
  });

  it('sends an error inside a stream', async () => {
    const { ask } = await connect(name, { reply: () => ({ fault: 'stream-error', text: 'so' }) });
    const { all, text } = await ask(HI);
    expect(text).toEqual(['so']);
    expect(all('error')).toMatchObject([
      { error: { type: pick('overloaded_error', 'modelStreamErrorException', 'server_error') } },
    ]);
  });
});

describe.each(CLAUDE)('Claude on the %s stand-in', (name) => {
  async function think() {
    const connection = await connect(name, { reply: () => ({ reasoning: 'hm', text: 'so' }) });
    const step = async (prompt: Prompt) => {
      const { all } = await connection.ask(prompt);
      const providerOptions = all('reasoning-delta').at(-1)?.providerMetadata;
      return (text = 'hm'): LanguageModelV4Message => ({
        role: 'assistant',
        content: [
          { type: 'reasoning', text, providerOptions },
          { type: 'text', text: 'so' },
        ],
      });
    };
    return { ...connection, step };
  }

  it('takes reasoning back under the same prefix, with cache points moved or earlier reasoning left out', async () => {
    const { provider, ask, step } = await think();
    const first = await step([cached(user('hi'))]);
    const second = await step([user('hi'), first(), cached(user('and'))]);
    await ask([user('hi'), assistant('so'), user('and'), second(), user('then')]);
    expect(provider.requests[2]?.messages[3]?.parts[0]).toMatchObject({ type: 'reasoning', text: 'hm' });
  });

  it('refuses reasoning once anything that it is bound to changes', async () => {
    const { ask, step } = await think();
    const thought = await step(HI);
    const prompt = [...HI, thought(), user('and')];
    const changes: Parameters<typeof ask>[] = [
      [[...HI, thought('hmm'), user('and')]],
      [[user('ho'), thought(), user('and')]],
      [[system('Be brief.'), ...prompt]],
      [prompt, { tools: [{ ...TOOL, description: 'Stares.' }] }],
      [prompt, {}, 'claude-other'],
    ];
    for (const change of changes) await expect(ask(...change)).rejects.toThrow('Invalid `signature`');
  });

  it.each([
    [20, 2048],
    [21, 0],
  ])('with a cache point %i blocks on, reads %i tokens', async (distance, cacheRead) => {
    const { ask } = await connect(name);
    await ask([cached(user(LONG))], { tools: [] });
    const between = Array.from({ length: distance - 1 }, () => user('more'));
    const { finish } = await ask([user(LONG), ...between, cached(user('end'))], { tools: [] });
    expect(finish?.usage.inputTokens.cacheRead).toBe(cacheRead);
  });
});
