import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ThinkTags } from '../../../functions/worker/models/think-tags.ts';
import { APIS, callerOf, historyAfter, LOOK, PNG, rawServer, refuse, say, standIn, textIn, user } from './caller.ts';

const pieces = (...deltas) => ({ chunks: [...deltas.flatMap((delta) => say(delta, null).chunks), ...say({}).chunks] });
const look = (more = {}) => ({ index: 0, id: 'a', function: { name: 'look', arguments: '{}' }, ...more });

describe('reasoning in the text', () => {
  const CASES = [
    ['<think>Perhaps 12? No.</think>14', 'Perhaps 12? No.', '14'],
    ['\n<think>a < b</think>\n\n<think>, so</think>\n\n14 <', 'a < b, so', '14 <'],
    ['<thinking>hm</thinking>Write </thinking>.', 'hm', 'Write </thinking>.'],
    ['[THINK]hm[/THINK][1]', 'hm', '[1]'],
    ['<think>never closed </thi', 'never closed </thi', ''],
    ['Use <think>this</think> tag.', '', 'Use <think>this</think> tag.'],
    [' <thin', '', ' <thin'],
    ['<table>', '', '<table>'],
  ];

  it.each(CASES)('is parted from the answer in %j, wherever the chunks end', (whole, reasoning, text) => {
    fc.assert(
      fc.property(fc.array(fc.nat(whole.length)), (cuts) => {
        const tags = new ThinkTags();
        const ends = [...cuts.sort((a, b) => a - b), whole.length];
        const splits = [...ends.map((end, index) => tags.push(whole.slice(ends[index - 1] ?? 0, end))), tags.end()];
        expect(['reasoning', 'text'].map((field) => splits.map((split) => split[field]).join(''))).toEqual([
          reasoning,
          text,
        ]);
      }),
    );
  });

  it.each(APIS)('is never streamed as text on %s, and the next request is accepted', async (api) => {
    async function* text() {
      yield* ['<thi', 'nk>Perhaps 12?', ' No.</th', 'ink>1', '4'];
    }
    const { ask } = await standIn(api, undefined, { reply: () => ({ text: text() }) });
    const shown = [];
    const reply = await ask({ onText: (delta, type) => type === 'text' && shown.push(delta) });
    expect(reply.parts).toMatchObject([
      { type: 'reasoning', text: 'Perhaps 12? No.' },
      { type: 'text', text: '14' },
    ]);
    expect(shown).toEqual(['1', '4']);
    expect((await ask({ messages: historyAfter(reply) })).finish).toBe('done');
  });

  it.each([
    ['Perhaps 12? No.\n</think>\n\n14', '14'],
    ['It ends with `</think>`.', 'It ends with `</think>`.'],
    ['{"tag":"a</think>"}', '{"tag":"a</think>"}'],
  ])('with no opening tag, makes of %j the answer %j', async (content, answer) => {
    const { ask } = await rawServer(() => say({ content }));
    expect(textIn(await ask())).toBe(answer);
  });
});

describe('what a Chat Completions server hands out', () => {
  const encrypted = { type: 'reasoning.encrypted', data: 'c2VjcmV0', id: 'a', format: null, index: 1 };
  const text = (more) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] });
  const routed = () =>
    pieces(
      { reasoning: 'Let me ', ...text({ text: 'Let me ' }) },
      { reasoning: 'look.', ...text({ text: 'look.' }) },
      text({ signature: 'signed' }),
      { tool_calls: [look({ extra_content: { vendor: { token: 't' } } })], reasoning_details: [] },
      { reasoning_details: [encrypted], reasoning_opaque: 'op' },
    );
  const withoutReasoning = ({ parts }) => ({ parts: parts.filter(({ type }) => type !== 'reasoning') });

  it('goes back as it would have come unstreamed, and to no other model', async () => {
    const { ask, calls } = await rawServer(routed);
    const messages = historyAfter(await ask());
    await ask({ messages });
    expect(calls[1].body.messages[1]).toEqual({
      role: 'assistant',
      content: null,
      reasoning: 'Let me look.',
      reasoning_opaque: 'op',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Let me look.', signature: 'signed' }, encrypted],
      tool_calls: [{ id: 'a', type: 'function', function: look().function, extra_content: { vendor: { token: 't' } } }],
    });
    await ask({ messages, model: 'openai/other' });
    expect(JSON.stringify(calls[2].body)).not.toMatch(/signed|opaque|vendor/);
  });

  it('goes back with a reply that has no calls, and from a server that does not stream', async () => {
    const thinking_blocks = [{ type: 'thinking', thinking: 'hm', signature: 's' }];
    const { ask, calls } = await rawServer(() => ({
      body: { choices: [{ message: { content: 'ok', thinking_blocks }, finish_reason: 'stop' }] },
    }));
    await ask({ messages: historyAfter(await ask()) });
    expect(calls).toHaveLength(2);
    expect(calls[1].body.messages[1]).toEqual({ role: 'assistant', content: 'ok', thinking_blocks });
  });

  it('stays with its call when the reasoning has gone stale, unless the server refuses that', async () => {
    let isBound = false;
    const { ask, calls } = await rawServer(({ messages }) =>
      isBound && messages[1].reasoning_details ? refuse(400, 'Invalid `signature` in `thinking` block') : routed(),
    );
    const messages = historyAfter(withoutReasoning(await ask()));
    await ask({ messages });
    expect(calls[1].body.messages[1].reasoning_details).toHaveLength(2);
    isBound = true;
    expect((await ask({ messages })).finish).toBe('done');
  });

  it('is left out for a server that refuses its own field', async () => {
    const { ask, calls } = await rawServer(({ messages }) =>
      messages[1]?.trace ? refuse(400, "property 'trace' is unsupported") : say({ content: 'ok', trace: 'x' }),
    );
    const messages = historyAfter(await ask());
    for (const _ of [1, 2]) expect((await ask({ messages })).finish).toBe('done');
    expect(calls).toHaveLength(4);
  });

  it('includes an id that the log has replaced', async () => {
    const id = 'functions.look:0';
    const { ask, calls } = await rawServer(() => say({ tool_calls: [look({ id })] }));
    const { parts } = await ask();
    await ask({ messages: historyAfter({ parts: [{ ...parts[0], id: 'ours' }] }) });
    expect(calls[1].body.messages.slice(1)).toMatchObject([{ tool_calls: [{ id }] }, { tool_call_id: id }]);
  });
});

it('reads arguments that come as an object, and usage that is not numbers or has no choices', async () => {
  const call = '{"id":"a","function":{"name":"look","arguments":{"id":1311768467463790321}}}';
  const usage = { prompt_tokens: 'many', completion_tokens: 7, prompt_tokens_details: { cached_tokens: 1e6 } };
  const { ask } = await rawServer(() => ({
    chunks: [`{"choices":[{"delta":{"tool_calls":[${call}]},"finish_reason":"stop"}]}`, { usage }, '[DONE]'],
  }));
  expect(await ask()).toMatchObject({
    parts: [{ input: '{"id":1311768467463790321}' }],
    usage: { inputTokens: 13, cachedInputTokens: 0, outputTokens: 7 },
  });
});

it("keeps the digits of an input that comes whole in Anthropic's opening event", async () => {
  const input = '{"id":1311768467463790321}';
  const chunks = [
    { type: 'message_start', message: { usage: { input_tokens: 5 } } },
    `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"look","input":${input}}}`,
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ];
  const { ask } = await rawServer(() => ({ chunks }));
  expect((await ask({ model: 'anthropic/any' })).parts).toMatchObject([{ input }]);
});

it("has the offline model go on with its script after a tool's image", async () => {
  const [, ...step] = historyAfter({ parts: [{ type: 'call', id: 'a', name: 'look', input: '{}' }] });
  const messages = [user('/call look\n/then\n/call stare'), ...step, user('[The image]', PNG)];
  expect((await callerOf({}, 'offline/echo')({ messages })).parts).toMatchObject([{ name: 'stare' }]);
});

it('warns when a server has counted far less than it was sent', async () => {
  const { ask } = await standIn('chat', undefined, { reply: () => ({ text: 'ok', usage: { inputTokens: 4_096 } }) });
  expect((await ask({ messages: [user('word '.repeat(10_000))] })).warnings).toEqual([
    expect.stringContaining('may have cut'),
  ]);
  expect((await ask({ messages: [user('word '.repeat(4_000))] })).warnings).toEqual([]);
});

it('reports reasoning and cache writes', async () => {
  const reply = () => ({ thinkingTokens: 200, text: 'four' });
  for (const api of ['anthropic', 'chat', 'responses']) {
    const { ask } = await standIn(api, undefined, { reply });
    const { usage } = await ask({ messages: [user('word'.repeat(2_000))], cache: true });
    expect(usage, api).toMatchObject({
      outputTokens: 201,
      reasoningTokens: 200,
      cacheWriteTokens: api === 'anthropic' ? 2_000 : 0,
    });
  }
});

describe('the Responses API', () => {
  const reply = () => ({ thinkingTokens: 200, calls: [{ name: 'look', input: {} }] });

  it.each(['gpt-6-sol', 'my-deployment'])('gets the encrypted reasoning of %s back', async (id) => {
    const { provider, ask, refused } = await standIn('responses', id, { reply });
    await ask({ tools: [LOOK], messages: historyAfter(await ask({ tools: [LOOK] })) });
    expect(refused()).toEqual([]);
    expect(provider.requests[1].messages[1].parts).toMatchObject([
      { signature: expect.stringMatching(/^200\./) },
      { type: 'call' },
    ]);
  });

  it('is sent no item that it could not know, when reasoning is stale or was not encrypted', async () => {
    const { provider, ask, refused } = await standIn('responses', 'gpt-4o', {
      reply: () => ({ ...reply(), text: 'So.' }),
    });
    const { parts } = await ask({ tools: [LOOK] });
    for (const kept of [parts, parts.slice(1)]) await ask({ tools: [LOOK], messages: historyAfter({ parts: kept }) });
    expect(refused()).toEqual([]);
    expect(provider.requests.map(({ raw }) => raw).join()).not.toMatch(/"(rs|msg|fc)_/);
  });

  it('shares a history with Chat Completions, in both directions', async () => {
    const options = { reply: () => ({ ...reply(), reasoning: 'hm', text: 'So.' }) };
    const both = [await standIn('responses', undefined, options), await standIn('chat', undefined, options)];
    for (const [from, to] of [both, both.toReversed()]) {
      await to.ask({ tools: [LOOK], messages: historyAfter(await from.ask({ tools: [LOOK] })) });
      expect([to.refused(), to.provider.requests.at(-1).results.length]).toEqual([[], 1]);
    }
  });

  it("is told each item's type, which llama.cpp demands", async () => {
    const { provider, ask } = await standIn('responses');
    await ask({ messages: historyAfter(await ask()) });
    expect(provider.requests[1].body.input.map(({ type }) => type)).toEqual(['message', 'message', 'message']);
  });

  it('is read from a server that leaves out ids and positions, and calls a cut reply complete', async () => {
    const item = (stage, item) => ({ type: `response.output_item.${stage}`, item });
    const call = { type: 'function_call', call_id: 'a', name: 'look', arguments: '{}' };
    const chunks = [
      { type: 'response.created', response: { id: 'r' } },
      item('added', { type: 'reasoning', id: 'rs', encrypted_content: '' }),
      { type: 'response.reasoning_text.delta', item_id: 'rs', delta: 'hm' },
      item('added', { type: 'message', id: 'm' }),
      { type: 'response.output_text.delta', item_id: 'm', delta: 'So' },
      item('added', call),
      { type: 'response.function_call_arguments.delta', item_id: 'a', delta: '{}' },
      item('done', call),
      { type: 'response.completed', response: { usage: { input_tokens: 5, output_tokens: 20 } } },
    ];
    const { ask } = await rawServer(() => ({ chunks }), { SUBTHREAD_OPENAI_API: 'responses' });
    expect(await ask()).toMatchObject({
      finish: 'done',
      parts: [{ text: 'hm' }, { text: 'So' }, { id: 'a', input: '{}' }],
    });
    expect((await ask({ maxOutputTokens: 20 })).finish).toBe('length');
  });
});
