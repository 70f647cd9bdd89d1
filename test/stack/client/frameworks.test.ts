import { createAnthropic } from '@ai-sdk/anthropic';
import { MemorySaver } from '@langchain/langgraph';
import { createReactAgent, ToolNode } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { stepCountIs, streamText } from 'ai';
import { createAgent } from 'langchain';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import * as aiSdk from '../../../shared/client/ai-sdk.ts';
import * as langChain from '../../../shared/client/langchain.ts';
import { startProvider } from '../../support/providers/index.ts';
import './loopback-only.ts';
import { POLL, startSetting, write } from './setting.ts';

const { model: helper, client, fresh, holdModel } = await startSetting();

vi.stubGlobal('AI_SDK_LOG_WARNINGS', false);

// The caller's own orchestrator has a model of its own.
const [anthropic, openai] = await Promise.all([startProvider('anthropic'), startProvider('openai')]);
afterAll(() => Promise.all([anthropic.close(), openai.close()]));
afterEach(() => {
  for (const provider of [anthropic, openai]) {
    provider.requests.length = 0;
    expect(provider.refusals.splice(0)).toEqual([]);
  }
});

const idOf = ({ model }) => model.slice(model.indexOf('/') + 1);
const claude = createAnthropic({ baseURL: `${anthropic.url}/v1`, apiKey: anthropic.env.ANTHROPIC_API_KEY })(
  idOf(anthropic),
);
const gpt = new ChatOpenAI({
  model: idOf(openai),
  apiKey: openai.env.OPENAI_API_KEY,
  configuration: { baseURL: openai.env.OPENAI_BASE_URL },
  maxRetries: 0,
});

/**
 * The stand-ins only stream, and this mode has LangGraph stream its model. The model's own `streaming: true` would
 * download a tokenizer.
 */
async function lastState(graph, input, config) {
  const updates = await Array.fromAsync(await graph.stream(input, { ...config, streamMode: ['messages', 'values'] }));
  return updates.findLast(([mode]) => mode === 'values')[1];
}

const PROMPT = { messages: [{ role: 'user', content: 'Go.' }] };
const LOOPS = [
  {
    name: "the AI SDK's streamText",
    provider: anthropic,
    async loop(thread, { signal, onEvent } = {}) {
      const tools = await aiSdk.subthreadTools(client, { parent: 'boss', thread, onEvent });
      return streamText({ ...PROMPT, model: claude, tools, stopWhen: stepCountIs(9), abortSignal: signal }).text;
    },
  },
  {
    name: "LangChain's createAgent",
    provider: openai,
    async loop(thread_id, { signal, onEvent } = {}) {
      const tools = await langChain.subthreadTools(client, { parent: 'boss', onEvent });
      const agent = createAgent({ model: gpt, tools });
      return (await lastState(agent, PROMPT, { configurable: { thread_id }, signal })).messages.at(-1).text;
    },
  },
];

/** Has the orchestrator's model make these steps' calls, then say "done". Gives the results that it was sent. */
function script(provider, ...steps) {
  const results = [];
  provider.reply = (request) => {
    results.push(...request.results);
    const step = steps[request.messages.filter(({ role }) => role === 'assistant').length];
    return step ? { calls: typeof step === 'function' ? step(results) : step } : 'done';
  };
  return results;
}

const ask = (name: string, prompt: unknown, id?: string) => ({ name, input: { prompt }, id });
const runsOf = (thread: string) => client.runs.list(thread).all();

describe.each(LOOPS)('in $name', ({ provider, loop }) => {
  test('a shared tool remembers, an isolated one does not, and a deliverable passes between them', async () => {
    helper.reply = ({ prompt, results }) =>
      prompt === 'plum' && results.length === 0 ? { calls: [write('a.txt', 'damson')] } : 'noted';
    const handOver = ([{ text }]) => [
      { name: 'isolated', input: { prompt: 'Read.', files: JSON.parse(text).deliverables } },
    ];
    const results = script(provider, [ask('shared', 'plum')], [ask('shared', 'Which?')], handOver);
    const ended = [];
    const onEvent = ({ type }, { attachment }) => type === 'ended' && ended.push(attachment);

    expect(await loop(fresh().thread, { onEvent })).toBe('done');

    expect(provider.requests[0].tools).toMatchObject([
      { name: 'isolated', description: expect.stringContaining('remembers nothing') },
      { name: 'shared', description: expect.stringContaining('remembers your earlier calls') },
    ]);
    expect(JSON.parse(results[1].text)).toMatchObject({ status: 'completed', output: 'noted' });
    const [followUp, reader] = helper.requests.slice(-2);
    expect(followUp.prompts).toEqual(['plum', 'Which?']);
    expect(reader.text).toContain('damson');
    expect(reader.text).not.toContain('plum');
    expect(ended).toEqual(['shared', 'shared', 'isolated']);
  });

  test('the model is told that a sub-agent cannot see its conversation, and may write null for no files', async () => {
    helper.reply = () => 'noted';
    const results = script(provider, [{ name: 'shared', input: { prompt: 'Hi', files: null } }]);
    await loop(fresh().thread);
    expect(JSON.parse(results[0].text)).toMatchObject({ status: 'completed' });
    for (const tool of provider.requests[0].tools) expect(tool.description).toContain('cannot see your conversation');
  });

  test("one step's calls to a shared tool run in the order made", async () => {
    const prompts = ['x'.repeat(100_000), 'b', 'c', 'd'];
    script(
      provider,
      prompts.map((prompt) => ask('shared', prompt)),
    );
    await loop(fresh().thread);
    expect(helper.requests.at(-1).prompts.map((prompt) => prompt[0])).toEqual(['x', 'b', 'c', 'd']);
  });

  test("the model reads a refusal and a failure, and cannot choose the call's thread", async () => {
    helper.reply = () => ({ fault: 'auth' });
    const stray = { name: 'shared', input: { prompt: 'Hi', thread: 'other', attachment: 'isolated' } };
    const results = script(provider, [ask('shared', ' '), stray]);
    const { thread } = fresh();

    expect(await loop(thread)).toBe('done');

    expect(results[0].text).toContain('prompt: is blank');
    expect(JSON.parse(results[1].text)).toMatchObject({ status: 'failed', error: expect.any(String) });
    expect(await runsOf(thread)).toMatchObject([{ attachment: 'shared' }]);
  });

  test('an abort cancels the run', async () => {
    const { asked } = holdModel();
    script(provider, [ask('shared', 'Slow.')]);
    const [{ thread }, stop] = [fresh(), new AbortController()];
    const stopped = expect(loop(thread, stop)).rejects.toThrow();
    await asked();
    stop.abort();
    await stopped;
    await expect.poll(() => runsOf(thread), POLL).toMatchObject([{ status: 'cancelled' }]);
  });
});

test("the AI SDK's replayed call finds its run, and a later call with the same id and prompt does not", async () => {
  const { thread } = fresh();
  const tools = await aiSdk.subthreadTools(client, { parent: 'boss', thread });
  const step = (messages) => streamText({ model: claude, tools, messages }).toolResults;
  anthropic.reply = () => ({ calls: [ask('shared', 'Continue.', 'call_0')] });

  const [first, replay] = [await step(PROMPT.messages), await step(PROMPT.messages)];
  const later = await step([{ role: 'user', content: 'Go on.' }]);

  const [one, again, other] = [first, replay, later].map(([{ output }]) => output.run);
  expect(again).toBe(one);
  expect((await runsOf(thread)).map(({ id }) => id)).toEqual([one, other]);
});

test('a LangGraph graph that crashed after the call resumes from its checkpoint with the same run', async () => {
  const { thread } = fresh();
  const tools = await langChain.subthreadTools(client, { parent: 'boss' });
  // The run has ended, and the graph dies before it has stored the result.
  const crashing = await langChain.subthreadTools(client, {
    parent: 'boss',
    onEvent({ type }) {
      if (type === 'ended') throw new Error('crash');
    },
  });
  const checkpointer = new MemorySaver();
  const graph = (own) =>
    createReactAgent({ llm: gpt, tools: new ToolNode(own, { handleToolErrors: false }), checkpointer });
  const configurable = { thread_id: thread };
  script(openai, [ask('shared', 'Once.')]);

  await expect(lastState(graph(crashing), PROMPT, { configurable })).rejects.toThrow('crash');
  const { messages } = await lastState(graph(tools), null, { configurable });

  const runs = await runsOf(thread);
  expect(runs).toHaveLength(1);
  expect(messages.find(({ type }) => type === 'tool').artifact).toEqual(runs[0]);
  expect(helper.requests).toHaveLength(1);
});

test('an unknown parent and a missing thread are named', async () => {
  await expect(aiSdk.subthreadTools(client, { parent: 'nobody', thread: 't' })).rejects.toThrow('"nobody"');
  const [tool] = await langChain.subthreadTools(client, { parent: 'boss' });
  await expect(tool.invoke({ prompt: 'Hi' })).rejects.toThrow('thread: pass it to subthreadTools');
});
