import OpenAI, { type ClientOptions } from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { POLL, slowText, startDoors } from './doors.ts';

const { stack, api, model, runs, ended } = await startDoors();

const connect = (options: ClientOptions = {}) =>
  new OpenAI({ baseURL: `${stack.url}/openai/v1`, apiKey: stack.key, ...options });
const inThread = (thread: string, options?: ClientOptions) =>
  connect({ defaultHeaders: { 'X-Thread-Id': thread }, ...options });
const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const asking = (content, more = {}) => ({ model: 'boss', messages: [user(content)], ...more });
const say = async (client: OpenAI, body, options = {}) =>
  (await client.chat.completions.create(body, options)).choices[0].message.content;
const heard = () => model.requests.at(-1).messages.map(({ parts }) => parts.map(({ text }) => text).join('|'));
const refusal = (promise: Promise<unknown>) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

test('agents are the models', async () => {
  const client = connect();
  const listed = await Array.fromAsync(client.models.list());
  expect(listed.map(({ id }) => id)).toEqual(['boss', 'helper', 'writer']);
  expect(await client.models.retrieve('boss')).toEqual(listed[0]);
});

test('a completion is a run, with the usage of its whole tree', async () => {
  model.reply = ({ prompt, results }) =>
    prompt === 'Look.' || results.length > 0 ? 'Found.' : { calls: [{ name: 'shared', input: { prompt: 'Look.' } }] };
  const body = asking('Go.', { temperature: 0.2, max_tokens: 5, tools: [], user: 'u' });
  const { data, response } = await connect().chat.completions.create(body).withResponse();
  const [run, child] = await runs(response.headers.get('X-Thread-Id'));

  expect(data).toMatchObject({
    object: 'chat.completion',
    model: 'boss',
    choices: [{ message: { role: 'assistant', content: 'Found.' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: run.usage.inputTokens + child.usage.inputTokens },
  });
  expect(response.headers.get('Location')).toBe(`${stack.url}/v1/threads/${run.thread}/runs/${run.id}`);
});

test('a streamed one arrives as the model writes, a paragraph for each step', async () => {
  const last = slowText();
  model.reply = ({ prompt, results }) => {
    if (prompt === 'Look.') return 'Found.';
    return results.length > 0 ? last : { text: 'Asking.', calls: [{ name: 'shared', input: { prompt: 'Look.' } }] };
  };
  let text = '';
  const stream = connect().chat.completions.stream(asking('Go.', { stream_options: { include_usage: true } }));
  stream.on('content', (delta) => {
    text += delta;
  });
  last.say('It is ');
  await expect.poll(() => text, POLL).toBe('Asking.\n\nIt is ');
  last.say('here.');
  last.end();
  const { choices, usage } = await stream.finalChatCompletion();
  expect(choices).toMatchObject([{ message: { content: 'Asking.\n\nIt is here.' }, finish_reason: 'stop' }]);
  expect(usage.total_tokens).toBeGreaterThan(0);
});

test('a stream does not repeat what a retried step says again', async () => {
  const first = slowText();
  model.reply = () => (model.requests.length === 1 ? { fault: 'cut', text: first.text } : 'Once only.');
  const stream = connect().chat.completions.stream(asking('Go.')).once('content', first.end);
  first.say('Once ');
  expect(await stream.finalContent()).toBe('Once only.');
});

test('an answer that a limit cut short finishes with "length"', async () => {
  model.reply = () => ({ text: 'As far as', finish: 'length' });
  const cut = [{ message: { content: 'As far as' }, finish_reason: 'length' }];
  expect((await connect().chat.completions.create(asking('Go.'))).choices).toMatchObject(cut);
  expect((await connect().chat.completions.stream(asking('Go.')).finalChatCompletion()).choices).toMatchObject(cut);
});

describe('messages', () => {
  test('seed a fresh thread, which its id then continues', async () => {
    const messages = [
      { role: 'system', content: 'Be brief.' },
      user('The word is plum.'),
      assistant('Noted.'),
      user([{ type: 'text', text: 'Which word?' }]),
    ];
    const { response } = await connect().chat.completions.create({ model: 'boss', messages }).withResponse();
    const seeded = ['Be brief.\n\nThe word is plum.', 'Noted.', 'Which word?'];
    expect(heard()).toEqual(seeded);

    await say(inThread(response.headers.get('X-Thread-Id')), {
      model: 'boss',
      messages: [user('Ignored.'), assistant('Ignored.'), user('Again?')],
    });
    expect(heard()).toEqual([...seeded, 'ok', 'Again?']);
    await say(connect(), asking('Alone.'));
    expect(heard()).toEqual(['Alone.']);
  });

  test('in any order, blank ones too, make a request that the provider takes', async () => {
    const messages = [
      assistant('Hello.'),
      assistant(null),
      assistant('Hi.'),
      user(' '),
      assistant('Well?'),
      user('a'),
      user('b'),
    ];
    await say(connect(), { model: 'boss', messages });
    expect(heard().slice(1)).toEqual(['Hello.\n\nHi.', expect.any(String), 'Well?', 'a\n\nb']);
  });

  test("that outgrow the agent's context are summarised", async () => {
    await api.ok('PUT', '/agents/small', { contextTokens: 4000 });
    const turns = Array.from({ length: 20 }, (_, turn) => [user(`${turn} ${'word '.repeat(300)}`), assistant('Yes.')]);
    expect(await say(connect(), { model: 'small', messages: [...turns.flat(), user('And now?')] })).toBe('ok');
    expect(heard().at(-1)).toContain('And now?');
    expect(model.requests.length).toBeGreaterThan(1);
    expect(model.requests.at(-1).inputTokens).toBeLessThan(4000);
  });

  test('may hold images as data URLs, and no other URL', async () => {
    const image = (url: string) => asking([{ type: 'image_url', image_url: { url } }]);
    const bytes = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(2_500_000)]);
    await say(connect(), image(`data:image/png;base64,${bytes.toString('base64')}`));
    expect(model.requests[0].messages[0].parts).toContainEqual({
      type: 'file',
      mediaType: 'image/png',
      size: bytes.length,
    });
    expect(await refusal(say(connect(), image(`${model.url}/cat.png`)))).toMatchObject({
      status: 400,
      param: 'messages',
    });
  });
});

describe('a retry', () => {
  /** Loses the answer to the first try: at once when the model is asked, or when it has come whole. */
  function losingFirst(when: 'asked' | 'answered') {
    let tries = 0;
    return async (url, init) => {
      if (++tries > 1) return fetch(url, init);
      const leaving = new AbortController();
      const answer = fetch(url, { ...init, signal: leaving.signal }).then((response) => response.text());
      answer.catch(() => {});
      await (when === 'answered' ? answer : expect.poll(() => model.requests.length, POLL).toBe(1));
      leaving.abort();
      throw new TypeError('fetch failed');
    };
  }

  test('joins the run that is under way', async () => {
    const reply = slowText();
    model.reply = () => reply;
    const client = inThread('joins', { fetch: losingFirst('asked') });
    const { data, response } = await client.chat.completions.create(asking('Go.', { stream: true })).withResponse();
    reply.say('Whole.');
    reply.end();
    const chunks = await Array.fromAsync(data);
    expect(chunks.map(({ choices }) => choices[0].delta.content ?? '').join('')).toBe('Whole.');
    expect(response.headers.get('Idempotent-Replayed')).toBe('true');
    expect(await runs('joins')).toHaveLength(1);
  });

  test('gets the answer that was lost, while saying the same again is a new turn', async () => {
    model.reply = () => `Answer ${model.requests.length}`;
    for (const turn of [1, 2, 3]) {
      expect(await say(inThread('same', turn === 3 ? { fetch: losingFirst('answered') } : {}), asking('Next.'))).toBe(
        `Answer ${turn}`,
      );
    }
    expect(await runs('same')).toHaveLength(3);
  });

  test('that does not say it is one joins the run only while it is under way', async () => {
    const reply = slowText();
    model.reply = () => (model.requests.length === 1 ? reply : 'Second.');
    const open = () => inThread('plain').chat.completions.create(asking('Go.', { stream: true }));
    const streams = await Promise.all([open(), open(), open()]);
    reply.say('First.');
    reply.end();
    await Promise.all(streams.map((stream) => Array.fromAsync(stream)));
    expect(await inThread('plain').chat.completions.stream(asking('Go.')).finalContent()).toBe('Second.');
    expect(await runs('plain')).toHaveLength(2);
  });

  test('with an Idempotency-Key needs no thread', async () => {
    const keyed = { headers: { 'Idempotency-Key': 'once' } };
    await say(connect({ fetch: losingFirst('answered') }), asking('Go.'), keyed);
    expect(model.requests).toHaveLength(1);
    expect((await refusal(say(connect(), asking('Other.'), keyed))).code).toBe('idempotency_key_reused');
  });

  test('is asked for when a run outlasts the answer, if it would join that run', async () => {
    const { streamSeconds } = stack.settings;
    onTestFinished(() => void Object.assign(stack.settings, { streamSeconds }));
    stack.settings.streamSeconds = 0.1;
    const reply = slowText();
    model.reply = () => reply;
    const error = await refusal(say(inThread('long', { maxRetries: 1 }), asking('Go.')));
    expect(error).toMatchObject({ status: 504, code: 'run_unfinished' });
    expect(error.headers.get('Idempotent-Replayed')).toBe('true');
    reply.say('Late.');
    reply.end();
    expect(await Promise.all((await runs('long')).map(ended))).toMatchObject([{ output: 'Late.' }]);
  });
});

describe("errors are OpenAI's", () => {
  const tools = [{ type: 'function', function: { name: 'f' } }];
  const toolResult = { role: 'tool', tool_call_id: 'c', content: 'x' };
  test.each([
    [{ model: 'gpt-4.1' }, OpenAI.NotFoundError, { code: 'model_not_found', param: 'model' }],
    [{ model: '' }, OpenAI.NotFoundError, { code: 'model_not_found' }],
    [{ tools }, OpenAI.BadRequestError, { param: 'tools', message: expect.stringContaining('its own tools') }],
    [{ response_format: { type: 'xml' } }, OpenAI.BadRequestError, { param: 'response_format.type' }],
    [{ messages: [user(' ')] }, OpenAI.BadRequestError, { param: 'messages' }],
    [{ messages: [user('a'), toolResult] }, OpenAI.BadRequestError, { param: 'messages[1].role' }],
  ])('for %j', async (fields, kind, details) => {
    const error = await refusal(say(connect(), asking('Go.', fields)));
    expect(error).toBeInstanceOf(kind);
    expect(error).toMatchObject({ type: 'invalid_request_error', ...details });
  });

  test('for a wrong key, scope or URL', async () => {
    const reader = (await api.as(['read'])).minted.key;
    expect(await refusal(connect({ apiKey: 'sk-x' }).models.list())).toMatchObject({
      status: 401,
      code: 'invalid_api_key',
    });
    expect(await refusal(say(connect({ apiKey: reader }), asking('Go.')))).toBeInstanceOf(OpenAI.PermissionDeniedError);
    for (const wrong of [
      say(connect({ baseURL: `${stack.url}/v1` }), asking('Go.')),
      connect().responses.create({}),
    ].map(refusal))
      expect((await wrong).message).toMatch(/^404 .*ends in \/openai\/v1/);
  });

  test.each([
    [{ fault: 'auth' }, 502, 'run_failed'],
    [{ fault: 'context' }, 400, 'context_length_exceeded'],
    [{ finish: 'refusal' }, 400, 'content_filter'],
  ])('for a run that fails with %j, streamed or not, and it is not retried', async (reply, status, code) => {
    model.reply = () => reply;
    const error = await refusal(say(inThread(code), asking('Go.')));
    expect(error).toMatchObject({ status, code });
    expect(error.headers.get('Idempotent-Replayed')).toBeNull();
    expect(await refusal(inThread(code).chat.completions.stream(asking('Go.')).done())).toMatchObject({ code });
    expect(await runs(code)).toHaveLength(2);
  });
});
