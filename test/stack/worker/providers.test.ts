import { describe, expect, it } from 'vitest';
import { PROVIDERS, type Reply } from '../../support/providers/index.ts';
import { call, startWorld } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_RETRY_MS: '1' } });

const PNG = Buffer.from('89504e470d0a1a0a00000000', 'hex').toString('base64');
const picture = (data = PNG) => ({ name: 'a.png', mediaType: 'image/png', data });
const kinds = ({ messages }) => messages.flatMap(({ parts }) => parts.map(({ type }) => type));

describe.each(PROVIDERS)('%s', (name) => {
  const provider = world.provider(name);
  const hire = (agent = {}) => world.hire({ model: provider.model, ...agent });
  const script = (...replies: Reply[]) => {
    provider.reply = () => replies.shift() ?? 'ok';
  };

  it('is asked again after throttling, a 5xx or a broken stream, and the broken text is not kept', async () => {
    const api = await hire();
    for (const fault of ['throttle', 'overloaded', 'server', 'cut', 'truncated', 'stream-error'] as const) {
      script({ fault, text: 'half a rep' }, 'whole');
      expect(await api.delegate('t', fault), fault).toMatchObject({ status: 'completed', output: 'whole' });
    }
    expect(provider.requests).toHaveLength(12);
    expect(provider.requests.at(-1).text).not.toContain('half a rep');
  });

  it('fails a run with a cause for any other fault, and the prompt is not heard again', async () => {
    const api = await hire();
    const expected = [
      [{ fault: 'auth' }, 'provider_denied', 1],
      [{ fault: 'unknown-model' }, 'model_not_found', 1],
      [{ fault: 'bad-request' }, 'model_refused', 1],
      [{ fault: 'quota' }, 'provider_quota', 1],
      [{ fault: 'spend-cap' }, 'provider_quota', 1],
      [{ fault: 'subscription' }, 'provider_denied', 1],
      [{ finish: 'refusal' }, 'content_refused', 1],
      [{ fault: 'server' }, 'provider_unavailable', 17],
      [{ fault: 'throttle' }, 'model_throttled', 17],
    ] as const;
    for (const [reply, code, tries] of expected) {
      provider.reply = () => reply;
      const run = await api.delegate('t', code);
      expect(run, code).toMatchObject({ status: 'failed', error: { code, retryable: tries > 1 } });
      expect(provider.requests.splice(0), code).toHaveLength(tries);
    }
    script();
    expect((await api.delegate('t', 'at last')).session).toMatchObject({ turn: 1, turnsSent: 0 });
    expect(provider.requests[0].prompts).toEqual(['at last']);
  });

  it('keeps the text of a reply that met the output limit, and runs none of its calls', async () => {
    const look = world.tools.tool('look', () => 'seen');
    const api = await hire({ tools: [look.config], limits: { maxOutputTokens: 50 } });
    script({ text: 'so far', calls: [call('look', '{"que')], finish: 'length' });
    const run = await api.delegate('t', 'long');
    expect(run).toMatchObject({ status: 'incomplete', stopReason: 'maxOutputTokens', output: 'so far' });
    expect(provider.requests[0].maxOutputTokens).toBe(50);
    await api.delegate('t', 'go on');
    expect(provider.requests[1].text).toMatch(/so far.*cut off/s);
    expect(look.calls).toEqual([]);
  });

  it('gets error results for an unknown tool, an illegal name, broken JSON and a reused id', async () => {
    const look = world.tools.tool('look', () => 'seen');
    const api = await hire({ tools: [look.config] });
    const calls = [call('missing'), call('né pas!'), call('look', '{"query":'), call('look', '[1]'), call('look')];
    script({ calls }, { calls: [{ ...call('look'), id: 'same' }] }, { calls: [{ ...call('look'), id: 'same' }] });
    const run = await api.delegate('t', 'try');
    expect(run.status).toBe('completed');
    expect(provider.requests[1].results.map(({ text }) => text)).toEqual([
      expect.stringContaining('no tool "missing". The tools are: look'),
      expect.stringContaining('no tool "né pas!"'),
      expect.stringContaining('one JSON object'),
      expect.stringContaining('one JSON object'),
      'seen',
    ]);
    expect((await api.delegate('t', 'again')).status).toBe('completed');
    expect(look.calls).toHaveLength(3);
  });

  it('takes a history with calls after the agent has lost its tools', async () => {
    const api = await hire({ tools: [world.tools.tool('look', () => 'seen').config] });
    script({ calls: [call('look')] });
    await api.delegate('t', 'look');
    await api.ok('PATCH', '/agents/helper', { tools: [] });
    expect((await api.delegate('t', 'and now?')).status).toBe('completed');
    expect(provider.requests.at(-1).text).toContain('seen');
  });

  it('is sent reasoning back until an edit of the agent makes it stale', async () => {
    const api = await hire({ instructions: 'Think.', tools: [world.tools.tool('look', () => 'seen').config] });
    script({ reasoning: 'I should look.', calls: [call('look')] }, { reasoning: 'Seen.', text: 'Blue.' });
    const run = await api.delegate('t', 'colour?');
    await api.delegate('t', 'sure?');
    expect(kinds(provider.requests[2]).filter((kind) => kind === 'reasoning')).toHaveLength(2);

    await api.ok('PATCH', '/agents/helper', { instructions: 'Think less.' });
    await api.delegate('t', 'quite sure?');
    expect(kinds(provider.requests[3])).not.toContain('reasoning');
    expect((await api.timeline(run))[1]).toMatchObject({ type: 'step', reasoning: 'I should look.' });
  });

  it('is sent images and PDFs, the text of text files, and the names of the rest', async () => {
    const api = await hire();
    const file = (name, mediaType, text) => ({ name, mediaType, data: btoa(text) });
    const files = [
      picture(),
      file('rapport é.pdf', 'application/pdf', '%PDF-1.4'),
      file('notes.txt', 'text/plain', 'the notes'),
      file('all.zip', 'application/zip', 'PK'),
    ];
    await api.delegate('t', 'read these', { files });
    await api.delegate('t', 'and again', { files });
    expect(kinds(provider.requests[1]).filter((kind) => kind === 'file')).toHaveLength(4);
    expect(provider.requests[0].text).toMatch(/the notes.*"all\.zip" \(application\/zip, 2 bytes\)/s);
  });

  it('is told the name of an image that it refuses, in that run and all later ones', async () => {
    const api = await hire();
    expect((await api.delegate('t', 'look', { files: [picture(btoa('no picture'))] })).status).toBe('completed');
    expect((await api.delegate('t', 'again')).status).toBe('completed');
    expect(provider.refusals.splice(0)).toHaveLength(1);
    expect(provider.requests[1].text).toContain('"a.png"');
  });

  it('takes text with half a surrogate pair in it', async () => {
    const look = world.tools.tool('look', () => 'seen', { inputSchema: { description: 'odd \ud83d' } });
    const api = await hire({ instructions: 'odd \ud83d', tools: [look.config] });
    script({ calls: [call('look', '{"\\ud83d":"\\ud83d"}')] });
    expect((await api.delegate('t', 'half \ud83d')).status).toBe('completed');
  });

  it('reads most of a shared session from its cache, and the run reports it', async () => {
    const api = await hire({ instructions: 'rule '.repeat(1_000) });
    await api.delegate('t', 'one '.repeat(500));
    await api.delegate('t', 'two '.repeat(500));
    const { usage } = await api.delegate('t', 'three');
    expect(usage.cachedInputTokens).toBe(provider.requests[2].cachedInputTokens);
    expect(usage.inputTokens).toBe(provider.requests[2].inputTokens);
    expect(usage.cachedInputTokens).toBeGreaterThan(provider.requests[1].inputTokens - 128);
  });
});

it('carries a session from one provider to the next', async () => {
  const api = await world.hire({ tools: [world.tools.tool('look', () => 'seen').config] });
  for (const name of [...PROVIDERS, ...PROVIDERS.toReversed()]) {
    const provider = world.provider(name);
    provider.reply = ({ results }) => ({
      reasoning: 'hm',
      text: name,
      calls: results.length > 0 ? [] : [call('look')],
    });
    await api.ok('PATCH', '/agents/helper', { model: provider.model });
    expect(await api.delegate('t', `to ${name}`)).toMatchObject({ status: 'completed', output: name });
  }
  expect(world.model.requests.at(-1).prompts).toHaveLength(6);
});

it('runs the tools of a Bedrock model that cannot stream them', async () => {
  const provider = world.provider('bedrock');
  const look = world.tools.tool('look', () => 'seen');
  const api = await world.hire({ model: 'bedrock/us.meta.llama4-scout-17b-instruct-v1:0', tools: [look.config] });
  provider.reply = ({ results }) => (results.length > 0 ? 'Blue.' : { calls: [call('look')] });
  expect(await api.delegate('t', 'colour?')).toMatchObject({ status: 'completed', output: 'Blue.' });
  expect(provider.refusals.splice(0).map(({ reason }) => reason.split(':')[0])).toEqual([
    'tools-when-streaming',
    'no-cache-points',
  ]);
});

it('answers on offline/echo from the request that it was given, and says that it is no LLM', async () => {
  const api = await world.hire({ model: 'offline/echo' });
  await api.delegate('t', 'the code word is plum');
  const { output } = await api.delegate('t', 'what is it?');
  expect(output).toMatch(/^\[offline\/echo: not an LLM\] I was sent 1 earlier turn\.\n\n1\. "the code word is plum"/);
});
