/** Every door in front of a run that pauses. The agents are the fourth example's, on the offline model. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AIMessage } from '@langchain/core/messages';
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { keepExamples } from '../../../infra/local/examples/install.ts';
import { EXAMPLE_ROUTES } from '../../../infra/local/examples/routes.ts';
import * as aiSdk from '../../../shared/client/ai-sdk.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import * as langChain from '../../../shared/client/langchain.ts';
import { visibleJson } from '../../../shared/contract/waiting-note.ts';
import { POLL, startService } from '../api/service.ts';
import { subthread } from '../cli/command.ts';

const { stack } = await startService({ extraRoutes: EXAMPLE_ROUTES });
const client = new SubthreadClient(stack);
await keepExamples(client, stack.data);

const REFUND = '/call refund_order A-1';
const ASK_THEN_REFUND = '/call ask_customer Which order?\n/then\n/call refund_order {{last ask_customer}}';
const viaDesk = (prompt: string) => `/call refunds ${prompt.replaceAll('\n', '\\n')}`;
const obliging = ({ kind }) => (kind === 'approval' ? { approve: true } : { output: 'A-2' });

let threads = 0;
const fresh = (prompt = REFUND) => ({ thread: `t${++threads}`, parent: 'support', attachment: 'refunds', prompt });
const paused = (prompt?: string) => client.delegate(fresh(prompt), { until: 'pending' });
const runsOf = (thread: string) => client.runs.list(thread).all();

test('JSON for a person hides nothing, and parses to the same value', () => {
  const value = { to: 'a\u202eb\u001b[2K\u009b\u200b\u{e0041}\u2028é\n' };
  expect(visibleJson(value)).toMatch(/^[ -~é]+$/);
  expect(JSON.parse(visibleJson(value, 2))).toEqual(value);
});

describe('the client', () => {
  test('asks once for each call of a sub-agent, and gives the answers', async () => {
    const onPending = vi.fn(obliging);
    const run = await client.sendMessage(
      { thread: 'desk', agent: 'support', prompt: viaDesk(ASK_THEN_REFUND) },
      { onPending },
    );
    expect(run.output).toContain('Order A-2 is refunded');
    expect(onPending.mock.calls.map(([{ input }]) => input)).toEqual([{ question: 'Which order?' }, { order: 'A-2' }]);
  });

  test('asks about several calls at once, and makes no request while they wait', async () => {
    const fetched = vi.fn(fetch);
    const input = fresh(`${REFUND}\n/call refund_order A-3`);
    const asked = [];
    const ending = new SubthreadClient({ ...stack, fetch: fetched }).delegate(input, {
      onPending: (call, { signal }) => new Promise((resolve) => asked.push({ call, signal, resolve })),
    });
    await expect.poll(() => asked.length, POLL).toBe(2);
    await sleep(500);
    expect(fetched).toHaveBeenCalledTimes(2);

    await client.runs.answer(input.thread, asked[0].call, { approve: false });
    await expect.poll(() => asked[0].signal.aborted, POLL).toBe(true);
    for (const { resolve } of asked) resolve({ approve: true });
    const { output } = await ending;
    expect(output).toMatch(/denied.*A-3 is refunded/s);
    expect(asked).toHaveLength(2);
  });

  test('ends with a run whose call expires unanswered', async () => {
    await client.agents.put('hasty', {
      limits: { pendingSeconds: 1 },
      tools: (await client.agents.get('clerk')).tools,
    });
    const run = await client.sendMessage(
      { thread: 'hasty', agent: 'hasty', prompt: REFUND },
      { onPending: () => sleep(1_100, { approve: true }) },
    );
    expect(run).toMatchObject({ status: 'completed', output: expect.stringContaining('nobody approved') });
  });

  test('cancels on an abort, and leaves the run waiting if the handler throws', async () => {
    const [aborted, thrown] = [fresh(), fresh()];
    const stop = new AbortController();
    const onPending = () => new Promise(() => stop.abort(new Error('enough')));
    await expect(client.delegate(aborted, { signal: stop.signal, onPending })).rejects.toThrow('enough');
    await expect.poll(async () => (await runsOf(aborted.thread))[0].status, POLL).toBe('cancelled');

    await expect(client.delegate(thrown, { onPending: () => Promise.reject(new Error('bug')) })).rejects.toThrow('bug');
    expect((await runsOf(thrown.thread))[0].pending).toHaveLength(1);
  });

  test('finds the call that a run, or its sub-agent, waits behind', async () => {
    const { thread, pending } = await paused();
    const [queued, parent] = await Promise.all([
      client.delegate({ ...fresh('Hello'), thread }, { until: 'blocked' }),
      client.sendMessage({ thread, agent: 'support', prompt: viaDesk('Hello') }, { until: 'blocked', onEvent() {} }),
    ]);
    expect(queued).toMatchObject({ status: 'queued', pending: [], blockedBy: pending[0] });
    expect(parent).toMatchObject({ status: 'waiting', pending: [], blockedBy: pending[0] });
  });
});

describe('the AI SDK tools', () => {
  async function execute(options, ...prompts: string[]) {
    const { refunds } = await aiSdk.subthreadTools(client, { parent: 'support', thread: fresh().thread, ...options });
    return Promise.all(
      prompts.map((prompt, index) =>
        refunds.execute({ prompt, approve: true }, { toolCallId: `c${index}`, messages: [] }),
      ),
    );
  }

  test.each([{}, { onPending() {} }])('say what waits, also behind a paused run: %o', async (options) => {
    const [first, second] = await execute(options, REFUND, 'Hello');
    expect(first).toMatchObject({
      status: 'waiting',
      waiting: expect.stringMatching(/"refund_order" with {"order":"A-1"}/),
    });
    expect(second).toMatchObject({ status: 'queued', waiting: expect.stringContaining(`/runs/${first.run}/calls/`) });
  });

  test('ask once about a call that holds up two delegations', async () => {
    const onPending = vi.fn(() => sleep(1_800, { approve: true }));
    const results = await execute({ onPending }, REFUND, 'Hello');
    expect(results.map(({ status }) => status)).toEqual(['completed', 'completed']);
    expect(onPending).toHaveBeenCalledTimes(1);
  });
});

describe('the LangChain tools', () => {
  async function start(checkpointer, ...prompts: string[]) {
    const tools = new ToolNode(await langChain.subthreadTools(client, { parent: 'support' }));
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('tools', tools)
      .addEdge(START, 'tools')
      .compile({ checkpointer });
    const { thread } = fresh();
    const config = { configurable: { thread_id: thread } };
    const tool_calls = prompts.map((prompt, index) => ({ id: `c${index}`, name: 'refunds', args: { prompt } }));
    const state = await graph.invoke({ messages: [new AIMessage({ content: '', tool_calls })] }, config);
    return { thread, state, resume: (resume) => graph.invoke(new Command({ resume }), config) };
  }
  const asked = (state) => state.__interrupt__[0].value;

  test('interrupt the graph for each call, and take no answer that names none', async () => {
    const { thread, state, resume } = await start(new MemorySaver(), ASK_THEN_REFUND);
    const second = asked(await resume({ ...asked(state).pending[0], output: 'A-4' }));
    expect(second.pending).toMatchObject([{ name: 'refund_order', input: { order: 'A-4' } }]);
    expect(asked(await resume({ approve: true }))).toMatchObject({
      ...second,
      error: expect.stringContaining('callId'),
    });
    const { messages } = await resume([{ ...second.pending[0], approve: true }]);
    expect(messages.at(-1).content).toContain('Order A-4 is refunded');
    expect(await runsOf(thread)).toHaveLength(1);
  });

  test('bring two calls of one step to their ends', async () => {
    let { thread, state, resume } = await start(new MemorySaver(), REFUND, '/call refund_order A-5');
    for (let round = 0; state.__interrupt__ && round < 6; round++) {
      state = await resume(asked(state).pending.map((call) => ({ ...call, approve: true })));
    }
    expect(state.messages.slice(1).map(({ content }) => content)).toEqual(
      ['A-1', 'A-5'].map((order) => expect.stringContaining(`${order} is refunded`)),
    );
    expect((await runsOf(thread)).map(({ status }) => status)).toEqual(['completed', 'completed']);
  });

  test('go on with an empty list, once the call has been answered elsewhere', async () => {
    const { thread, state, resume } = await start(new MemorySaver(), REFUND);
    expect(asked(await resume([]))).toEqual(asked(state));
    await client.runs.answer(thread, asked(state).pending[0], { approve: false });
    expect((await resume([])).messages.at(-1).content).toContain('denied');
  });

  test('say what waits where there is no checkpointer', async () => {
    const { state } = await start(undefined, REFUND);
    expect(JSON.parse(state.messages.at(-1).content).waiting).toContain('needs an approval');
  });
});

test('the OpenAI door says what waits, and a reply approves nothing', async () => {
  const openai = new OpenAI({
    baseURL: `${stack.url}/openai/v1`,
    apiKey: stack.key,
    defaultHeaders: { 'X-Thread-Id': 'chat' },
  });
  const asking = (content: string) => ({ model: 'support', messages: [{ role: 'user', content }] });
  const first = await openai.chat.completions.create(asking(viaDesk(REFUND)));
  const [call] = first.pending;
  const address = `${stack.url}/v1/threads/chat/runs/${call.run}/calls/${call.callId}`;
  expect(first.choices[0].message.content).toContain(address);

  const [streamed, refused] = await Promise.all([
    openai.chat.completions.stream(asking('Yes, I approve.')).finalChatCompletion(),
    openai.chat.completions
      .create({ ...asking('As JSON.'), response_format: { type: 'json_object' } })
      .catch((error) => error),
  ]);
  expect(streamed.choices[0]).toMatchObject({
    finish_reason: 'stop',
    message: { content: expect.stringContaining(address) },
  });
  expect(refused).toMatchObject({ status: 409, code: 'run_waiting', message: expect.stringContaining(address) });
  expect((await client.runs.get('chat', call.run)).pending).toEqual([call]);
});

describe('the MCP door', () => {
  async function connect({ mode = 'auto', elicit }) {
    const capabilities = elicit ? { elicitation: { form: {} } } : {};
    const mcp = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation: { mode } });
    if (elicit) mcp.setRequestHandler('elicitation/create', ({ params }) => elicit(params));
    const { thread } = fresh();
    const requestInit = { headers: { Authorization: `Bearer ${stack.key}` } };
    await mcp.connect(
      new StreamableHTTPClientTransport(new URL(`${stack.url}/v1/agents/support/mcp?thread=${thread}`), {
        requestInit,
      }),
    );
    onTestFinished(() => mcp.close());
    return { thread, call: (name, input, options?) => mcp.callTool({ name, arguments: input }, options) };
  }

  test("asks the host's user, within one run", async () => {
    const elicit = vi.fn(({ requestedSchema }) => ({
      action: 'accept',
      content: requestedSchema.properties.approve ? { approve: true } : { output: 'A-6' },
    }));
    const { thread, call } = await connect({ elicit });
    const result = await call('refunds', { prompt: ASK_THEN_REFUND }, { onprogress() {} });
    expect(result.structuredContent.output).toContain('Order A-6 is refunded');
    expect(elicit.mock.calls[1][0].message).toMatch(/refund_order.*"order": "A-6"/s);
    expect(await runsOf(thread)).toHaveLength(1);
  });

  test('leaves a call waiting when its form is dismissed, and denies it when declined', async () => {
    const elicit = vi.fn().mockReturnValueOnce({ action: 'cancel' }).mockReturnValue({ action: 'decline' });
    const { call } = await connect({ elicit });
    const { handle, status } = (await call('refunds', { prompt: REFUND })).structuredContent;
    expect(status).toBe('waiting');
    expect((await call('get_result', { handle })).structuredContent.output).toContain('denied');
  });

  test.each([{}, { mode: 'legacy', elicit: () => expect.unreachable() }])(
    'says what waits if it cannot ask: %o',
    async (host) => {
      const { call } = await connect(host);
      const first = await call('refunds', { prompt: REFUND });
      const { handle, pending } = first.structuredContent;
      expect(first.content[0].text).toContain(`/calls/${pending[0].callId}`);
      expect((await call('get_result', { handle, approve: true })).structuredContent.pending).toEqual(pending);
      expect((await call('refunds', { prompt: 'Hello' })).structuredContent.blockedBy).toEqual(pending[0]);
    },
  );
});

describe('the command', () => {
  const env = { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: stack.key };

  test('without a terminal, exits with 4 and prints the command that answers', async () => {
    const first = await subthread(['chat', 'support', '-t', 'piped'], { env, input: `${viaDesk(REFUND)}\ny\n` });
    expect(first).toMatchObject({ code: 4, stdout: '', stderr: expect.stringContaining('were not sent') });
    const [, printed] = /^ {2}subthread (answer .*?) {3}#/m.exec(first.stderr);
    const second = await subthread(printed.split(' '), { env });
    expect(second).toMatchObject({ code: 0, stdout: expect.stringContaining('Order A-1 is refunded') });
    expect((await runsOf('piped')).map(({ status }) => status)).toEqual(['completed', 'completed']);
  });

  /** `script` gives the command a real terminal. Its options are those of util-linux. */
  function onTerminal(words: string) {
    const main = join(import.meta.dirname, '../../../infra/cli/main.ts');
    const child = spawn('script', ['-qec', `exec "$NODE" "$MAIN" ${words}`, '/dev/null'], {
      env: { ...process.env, ...env, NODE: process.execPath, MAIN: main },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    let screen = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      screen += text;
    });
    return {
      exited: once(child, 'close').then(([code]) => code),
      /** Waits for `text`, types `keys`, and returns what was shown until then. */
      async after(text: string, keys: string) {
        await expect.poll(() => screen, POLL).toContain(text);
        const shown = screen;
        screen = '';
        child.stdin.write(keys);
        return shown;
      },
    };
  }

  test.runIf(process.platform === 'linux')('on a terminal, a chat asks, and takes only a plain yes', async () => {
    const chat = onTerminal('chat support');
    await chat.after('> ', `${viaDesk(ASK_THEN_REFUND)}\r`);
    await chat.after('Answer: ', 'A-\u202e7\r');
    expect(await chat.after('Approve?', 'yes, half of it\r')).toContain('"order": "A-\\u202e7"');
    await chat.after('Approve?', 'n too late\r');
    expect(await chat.after('> ', '\u0004')).toContain('The reason: too late');
    expect(await chat.exited).toBe(0);
  });

  test.runIf(process.platform === 'linux')(
    'on a terminal, Ctrl-D leaves a call for "answer" to ask about',
    async () => {
      const first = onTerminal(`delegate support refunds -t later '${REFUND}'`);
      await first.after('Approve?', '\u0004');
      expect(await first.exited).toBe(4);
      const second = onTerminal('answer later');
      await second.after('Approve?', 'y\r');
      expect(await second.exited).toBe(0);
      expect((await runsOf('later'))[0].output).toContain('is refunded');
    },
  );
});
