import { afterAll, beforeEach, expect, it } from 'vitest';
import { outputOf } from '../../../shared/session/entries.ts';
import { timelineOf } from '../../../shared/views/timeline.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { createDesk } from './desk.ts';

/** Servers that speak Chat Completions with an accent. The errors are worded as their users have reported them. */
const servers = await startToolServer();
afterAll(() => servers.close());

const say = (delta, finish_reason = 'stop') => ({ chunks: [{ choices: [{ delta, finish_reason }] }] });
const refuse = (status, body) => ({ status, body: typeof body === 'string' ? { error: { message: body } } : body });
const repeat = (more = {}) => ({ function: { name: 'repeat', arguments: '{"say":"hi"}' }, ...more });
const OK = say({ content: 'ok' });

let reply = (_body) => OK;
const { url, calls } = servers.serve(({ body, response }) => {
  const { status = 200, chunks, body: json } = reply(body);
  response.writeHead(status, { 'content-type': chunks ? 'text/event-stream' : 'application/json' });
  response.end(chunks?.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('') ?? JSON.stringify(json));
});
beforeEach(() => {
  calls.length = 0;
});

const script = (...replies) => {
  reply = () => replies.shift() ?? OK;
};

/** A session on a worker that has learnt nothing about the server yet. */
function session(agent = {}) {
  // The path that the client adds falls into the fragment, which is not sent.
  const desk = createDesk([{ env: { OPENAI_BASE_URL: `${url}#` } }])({ model: 'openai/any', ...agent });
  async function run(prompt, more = {}) {
    await desk.start({ prompt, ...more });
    while (desk.state.open) await desk.act();
    const ended = desk.entries.at(-1);
    return { ...ended, output: outputOf(ended) };
  }
  return { desk, run };
}

it('estimates the usage that a server does not report, so that maxTotalTokens still holds', async () => {
  script(say({ content: 'word '.repeat(80) }));
  const { usage } = await session({ tools: [] }).run('word '.repeat(800));
  expect(usage.inputTokens).toBeGreaterThanOrEqual(1_000);
  expect(usage.outputTokens).toBe(100);
});

it.each([
  [400, [{ error: { message: 'The input token count (9) exceeds the maximum number of tokens allowed (8).' } }]],
  [400, { error: "This model's maximum prompt length is 8 but the request contains 9 tokens." }],
  [400, 'Please reduce the length of the messages or completion.'],
  [400, 'Your request exceeded model token limit: 8'],
  [400, 'The decoder prompt (length 9) is longer than the maximum model length of 8.'],
  [429, 'Request too large for gpt-4o in organization org-a on tokens per min (TPM): Limit 8, Requested 9.'],
])('compacts after a %i that says %j', async (status, body) => {
  const { run } = session();
  reply = ({ messages }) => (messages.length > 5 ? refuse(status, body) : OK);
  for (const n of [1, 2, 3]) await run(`turn ${n} `.repeat(500));
  const { output, recall } = await run('one more');
  expect(output).toBe('ok');
  expect(recall.summarized).toBeGreaterThan(0);
});

it('quotes an error of any shape, and reads the status of one inside a stream', async () => {
  for (const answer of [
    refuse(400, [{ error: { message: 'the cause' } }]),
    refuse(400, { object: 'error', message: 'the cause' }),
    refuse(422, { detail: 'the cause' }),
    { chunks: [{ error: { message: 'the cause', code: 400 } }] },
  ]) {
    reply = () => answer;
    const { error } = await session().run('hello');
    expect(error).toMatchObject({ code: 'model_refused', detail: expect.stringContaining('the cause') });
  }
});

it('takes no reply for whole that the server has given up on', async () => {
  for (const reason of [
    'error',
    'abort',
    'insufficient_system_resource',
    'function_call_filter: MALFORMED_FUNCTION_CALL',
  ]) {
    script(say({ content: 'half a rep' }, reason));
    expect((await session().run('hello')).output, reason).toBe('ok');
  }
  script(say({}, 'content_filter: PROHIBITED_CONTENT'));
  expect((await session().run('hello')).error.code).toBe('content_refused');
  script(say({ content: 'whole' }, 'eos_token'));
  expect(await session().run('hello')).toMatchObject({ status: 'completed', output: 'whole' });
});

it('takes the reply of a server that does not stream, and asks for it once', async () => {
  reply = () => ({ body: { choices: [{ message: { content: 'ok' }, finish_reason: 'stop' }] } });
  expect((await session().run('hello')).output).toBe('ok');
  expect(calls).toHaveLength(1);
});

it.each([
  [500, 'this model is missing data required for image input'],
  [404, 'No endpoints found that support image input'],
])('names an image to a model that answers it with %i', async (status, message) => {
  const { desk, run } = session();
  reply = (body) => (JSON.stringify(body).includes('image_url') ? refuse(status, message) : OK);
  const files = [desk.blobs.putFile('a.png', 'image/png', Buffer.from('dots'))];
  expect((await run('look', { files })).output).toBe('ok');
  expect(calls).toHaveLength(2);
});

it("gives up earlier turns' files before the newest prompt's, and the timeline says so", async () => {
  const { desk, run } = session();
  const pictures = (body) => JSON.stringify(body).match(/"type":"image_url"/g)?.length ?? 0;
  reply = (body) => (pictures(body) > 2 ? refuse(400, 'At most 2 image(s) may be provided in one request.') : OK);
  const files = [desk.blobs.putFile('a.png', 'image/png', Buffer.from('dots'))];
  for (const prompt of ['a', 'b']) await run(prompt, { files });
  const third = await run('c', { files });
  await run('d');
  expect(calls.map(({ body }) => pictures(body))).toEqual([1, 2, 3, 1, 1]);
  expect(timelineOf(third, {})[0].warnings).toEqual([
    expect.stringContaining('"a.png"'),
    expect.stringContaining('only the names'),
  ]);
});

it('runs calls that all come under one index', async () => {
  const chunks = ['a', 'b'].flatMap((id) => say({ tool_calls: [repeat({ index: 0, id })] }, null).chunks);
  script({ chunks: [...chunks, ...say({}).chunks] });
  await session().run('hello');
  expect(calls[1].body.messages.slice(2).map(({ content }) => content)).toEqual(['hi', 'hi']);
});

it('stops sending the fields that a server refuses, and is refused once for each', async () => {
  reply = ({ stream_options, messages }) => {
    if (stream_options) return refuse(422, { detail: [{ type: 'extra_forbidden', loc: ['body', 'stream_options'] }] });
    if (messages.some((m) => m.reasoning_content)) return refuse(400, "property 'reasoning_content' is unsupported");
    return say({ reasoning_content: 'hm', content: 'ok' });
  };
  const { run } = session();
  for (const prompt of ['a', 'b', 'c', 'd']) expect((await run(prompt)).output).toBe('ok');
  expect(calls).toHaveLength(4 + 2);
});

it('goes on with a server that demands reasoning back, after an edit has made it stale', async () => {
  reply = ({ messages }) => {
    if (messages.some((message) => message.tool_calls && !message.reasoning_content)) {
      return refuse(400, 'The `reasoning_content` in the thinking mode must be passed back to the API.');
    }
    return messages.at(-1).role === 'tool' ? OK : say({ reasoning_content: 'hm', tool_calls: [repeat()] });
  };
  const { desk, run } = session();
  await run('one');
  desk.agent.instructions = 'Be brief.';
  expect((await run('two')).output).toBe('ok');
});

it('runs calls that come with no index or id, and sends their signature back', async () => {
  const extra_content = { google: { thought_signature: 'signed' } };
  script(say({ tool_calls: [repeat({ id: '', extra_content }), repeat({ id: '' })] }));
  await session().run('hello');
  const [, { tool_calls }, ...results] = calls[1].body.messages;
  expect(tool_calls[0].extra_content).toEqual(extra_content);
  expect(results).toMatchObject(tool_calls.map(({ id }) => ({ tool_call_id: id, content: 'hi' })));
  expect(results).toHaveLength(2);
});

it('gives a schema with no fields the "properties" that OpenAI demands', async () => {
  script();
  await session().run('hello');
  expect(calls[0].body.tools[0].function.parameters).toEqual({ type: 'object', properties: {} });
});

it('leaves a model room to reason before it writes a summary', async () => {
  reply = ({ max_tokens }) => (max_tokens < 4_000 ? say({ reasoning: 'hm' }, 'length') : OK);
  const { run } = session({ contextTokens: 2_000 });
  for (const n of [1, 2]) await run(`turn ${n} `.repeat(400));
  expect((await run('turn 3 '.repeat(400))).recall.omitted).toBeUndefined();
});
