import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { APIS, callerOf, PNG, rawServer, refuse, say, standIn, user } from './caller.ts';

describe.each(APIS)('%s', (api) => {
  it('has its errors told apart, and quoted', async () => {
    const { provider, ask } = await standIn(api);
    const kinds = {
      throttle: 'throttled',
      overloaded: 'unavailable',
      server: 'unavailable',
      auth: 'denied',
      subscription: 'denied',
      'unknown-model': 'unknown',
      'bad-request': 'refused',
      context: 'overflow',
      quota: 'quota',
      'spend-cap': 'quota',
      'content-filter': 'filtered',
    };
    for (const [fault, kind] of Object.entries(kinds)) {
      provider.reply = () => ({ fault, retryAfterSeconds: 3 });
      const found = await ask({ messages: [user('look', PNG)], temperature: 0.5 });
      expect(found, fault).toMatchObject({ kind, waitMs: 3_000, usage: undefined });
      expect(found.error.detail, fault).toMatch(/\(HTTP \d{3}: \w+\W.{6,}|Overloaded/);
      expect(found.error.detail, fault).not.toMatch(/arn:|123456789012|proj_/);
    }
  });

  it('blames a picture only when the error is about one', async () => {
    const { ask } = await standIn(api, undefined, { media: false });
    expect((await ask({ messages: [user('look', PNG)] })).kind).toBe('media');
    const seeing = await standIn(api);
    expect((await seeing.ask({ messages: [user('look', { ...PNG, blob: '00' })] })).kind).toBe('media');
  });

  it.each(['cut', 'truncated', 'stream-error'])(
    'keeps the text and an estimate of a stream that is %s',
    async (fault) => {
      const { ask } = await standIn(api, undefined, { reply: () => ({ fault, text: 'half a reply' }) });
      expect(await ask()).toMatchObject({
        kind: 'unavailable',
        partial: 'half a reply',
        usage: { inputTokens: 13, outputTokens: 3 },
      });
    },
  );

  it('returns an abort, with usage once the request has gone out', async () => {
    const { provider, ask } = await standIn(api);
    expect(await ask({ signal: AbortSignal.abort() })).toMatchObject({ kind: 'aborted', usage: undefined });

    const waiting = new AbortController();
    provider.reply = () => new Promise(() => waiting.abort());
    expect(await ask({ signal: waiting.signal })).toMatchObject({
      kind: 'aborted',
      usage: { inputTokens: 13, outputTokens: 0 },
    });

    const reading = new AbortController();
    async function* text(signal) {
      yield 'so far';
      await once(signal, 'abort');
    }
    provider.reply = ({ signal }) => ({ text: text(signal) });
    expect(await ask({ signal: reading.signal, onText: () => reading.abort() })).toMatchObject({
      kind: 'aborted',
      partial: 'so far',
    });
  });

  it('is hung up on when its reply has no end', async () => {
    const { provider, ask } = await standIn(api);
    async function* text() {
      for (;;) yield await new Promise((resolve) => setTimeout(resolve, 2, 'x'.repeat(500_000)));
    }
    provider.reply = () => ({ text: text() });
    expect(await ask()).toMatchObject({ kind: 'oversized', error: { code: 'reply_too_large' } });
    const { signal } = provider.requests[0];
    if (!signal.aborted) await once(signal, 'abort');
  });

  it('has impossible usage replaced by the estimate', async () => {
    const { provider, ask } = await standIn(api);
    for (const count of [2 ** 64, 1e9, -5, 0]) {
      provider.reply = () => ({ text: 'word'.repeat(10), usage: { inputTokens: count, outputTokens: count } });
      expect((await ask()).usage, String(count)).toMatchObject({
        inputTokens: 13,
        cachedInputTokens: 0,
        outputTokens: 10,
      });
    }
  });

  it('is unreachable when nothing listens', async () => {
    const { provider, ask } = await standIn(api);
    await provider.close();
    expect(await ask()).toMatchObject({
      kind: 'unreachable',
      error: { detail: expect.stringContaining('ECONNREFUSED') },
    });
  });
});

it.each([
  ['overflow', 400, 'Input Tokens Exceeded: Number of input tokens exceeds maximum length'],
  [
    'overflow',
    400,
    {
      error: { type: 'exceed_context_size_error', message: 'request (431 tokens) exceeds the available context size' },
    },
  ],
  ['overflow', 400, { error: { code: 'context_length_exceeded', message: 'Zu lang.' } }],
  ['overflow', 422, { error: 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.' }],
  ['overflow', 413, ''],
  ['throttled', 429, 'You exceeded your current quota of input tokens per minute.'],
  ['throttled', 429, 'Too many tokens, please wait before trying again.'],
  ['quota', 403, 'Key limit exceeded (monthly limit)'],
  ['quota', 402, 'Pay up'],
  ['filtered', 400, { error: { code: 'content_filter', message: 'The response was filtered.' } }],
  ['filtered', 403, 'This model requires moderation. Your input was flagged for "violence"'],
  [
    'resample',
    400,
    { error: { code: 'tool_use_failed', message: 'Failed to call a function.', failed_generation: 'an image' } },
  ],
  ['resample', 500, "error parsing tool call: raw='{'"],
  ['media', 500, 'image input is not supported - hint: provide the mmproj'],
  ['media', 400, 'messages[0]: unknown variant `image_url`, expected `text`'],
  ['refused', 400, "Invalid schema for function 'image': 'x' is not valid. See the documentation."],
  ['refused', 400, 'registry/library/x:latest does not support tools'],
  ['refused', 500, 'tools param requires --jinja flag'],
  ['unavailable', 503, 'Loading the vision model'],
  ['unavailable', 408, 'Timed out'],
])('takes for %s a %i that says %j', async (kind, status, body) => {
  const { ask } = await rawServer(() => refuse(status, body));
  expect((await ask({ messages: [user('look', PNG)] })).kind).toBe(kind);
});

it("quotes the reason that a router nests, in a reply's body or inside a stream", async () => {
  const raw = JSON.stringify({ error: { message: 'the real cause', status: 'INVALID_ARGUMENT' } });
  const error = { message: 'Provider returned error', code: 400, metadata: { raw } };
  for (const answer of [
    refuse(400, { error }),
    { body: { error } },
    { chunks: [{ error }] },
    { chunks: [{ error, choices: [{ delta: {}, finish_reason: 'error' }] }] },
    { chunks: [{ choices: [{ delta: {}, error, finish_reason: 'error' }] }] },
  ]) {
    const { ask } = await rawServer(() => answer);
    expect(await ask()).toMatchObject({ kind: 'refused', said: 'Provider returned error: the real cause' });
  }
});

it.each([
  'my own key',
  'sk-proj-abc123DEF456',
  'sk-ant-a************wxyz',
  'AKIAIOSFODNN7EXAMPLE',
  'arn:aws:iam::111122223333:role/worker',
  '111122223333',
  'org-AbCdEfGhIjKlMnOp',
  '0b1e7c1a-52d4-4f0b-9d53-2f1f0a6f7e11',
  'eyJhbGciOi.eyJzdWIi.c2ln',
  '9f86d081884c7d659a2feaa0c55ad015a3bf4f1b',
])('hides %s in an error', async (secret) => {
  const { ask } = await rawServer(() => refuse(401, `No access for ${secret} to claude-haiku-4-5-20251001`), {
    OPENAI_API_KEY: 'my own key',
  });
  const fault = await ask();
  expect(fault.error.detail).toContain('No access for [hidden] to claude-haiku-4-5-20251001');
  expect(JSON.stringify(fault)).not.toContain(secret);
});

it('says how to enable a Bedrock model, and that a model needs the Responses API', async () => {
  const { provider, ask } = await standIn('bedrock', undefined, { reply: () => ({ fault: 'subscription' }) });
  expect((await ask()).error.detail).toMatch(/aws-marketplace:Subscribe.*enable this model/);
  provider.reply = () => ({
    fault: 'worded',
    status: 404,
    message: 'Model use case details have not been submitted for this account.',
  });
  expect(await ask()).toMatchObject({
    kind: 'denied',
    error: { detail: expect.stringContaining('enable this model') },
  });

  const chat = await standIn('chat', 'gpt-6-sol');
  const { error } = await chat.ask({ tools: [{ name: 'look', description: 'Looks.', inputSchema: {} }] });
  expect(error.detail).toContain('SUBTHREAD_OPENAI_API=responses');
});

it('bounds one huge event, document, call or error, and a reply that is only extras', async () => {
  const huge = 'x'.repeat(9 * 2 ** 20);
  for (const answer of [
    { chunks: [huge.repeat(3)] },
    { body: { choices: [{ message: { content: huge }, finish_reason: 'stop' }] } },
    say({ tool_calls: [{ id: 'a', function: { name: 'look', arguments: huge } }] }),
    say({ reasoning_details: [{ data: huge }] }),
  ]) {
    expect((await (await rawServer(() => answer)).ask()).kind).toBe('oversized');
  }
  const { kind, error } = await (await rawServer(() => refuse(400, huge))).ask();
  expect([kind, error.detail.length < 1_000]).toEqual(['refused', true]);
});

it('says so when the base URL is that of a web page', async () => {
  const { ask } = await rawServer(() => ({ body: '<html>', headers: { 'content-type': 'text/html' } }));
  expect((await ask()).error).toMatchObject({
    code: 'model_not_found',
    detail: expect.stringMatching(/web page.*base URL/),
  });
});

it('counts an abort of the offline model', async () => {
  const stop = new AbortController();
  const fault = await callerOf({}, 'offline/echo')({ signal: stop.signal, onText: () => stop.abort() });
  expect(fault).toMatchObject({ kind: 'aborted', partial: expect.stringContaining('not an LLM') });
});
