import OpenAI from 'openai';
import { describe, expect, it } from 'vitest';
import { checkAnswer } from '../../../functions/worker/step/structured-output.ts';
import { call, startWorld, usageShown } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_RETRY_MS: '1' } });
const { model } = world;
const script = (...replies) => {
  model.reply = () => replies.shift() ?? 'unexpected';
};
const look = world.tools.tool('look', () => 'seen').config;

describe('a reply with no text', () => {
  it("leaves the run's earlier text as its output", async () => {
    const api = await world.hire({ tools: [look] });
    script({ text: 'Take the 09:40 ferry.', calls: [call('look')] }, '');
    expect(await api.delegate('t', 'When?')).toMatchObject({ status: 'completed', output: 'Take the 09:40 ferry.' });
  });

  it('gets one more try, then fails, whether it is empty, blank or only reasoning', async () => {
    const api = await world.hire();
    script('', 'There.', ' \n', { reasoning: 'hm' }, 'ok');
    expect((await api.delegate('t', 'one')).output).toBe('There.');
    const run = await api.delegate('t', 'two');
    expect(run).toMatchObject({ status: 'failed', error: { code: 'empty_reply' }, session: { remembered: false } });
    expect(run.usage.inputTokens).toBeGreaterThan(0);
    expect(usageShown(await api.timeline(run), run)).toEqual(run.usage);
    await api.delegate('t', 'three');
    expect(model.requests.at(-1).prompts).toEqual(['one', 'three']);
  });
});

describe('a model that reasons', () => {
  it('is given more than the default output limit once it has starved, and never more than a chosen one', async () => {
    const openai = world.provider('openai');
    openai.reply = ({ maxOutputTokens }) => (maxOutputTokens < 12_000 ? { reasoning: 'hm', finish: 'length' } : '14');
    const api = await world.hire({ model: openai.model });
    for (const prompt of ['a', 'b']) expect((await api.delegate('t', prompt)).output).toBe('14');
    await api.ok('PATCH', '/agents/helper', { limits: { maxOutputTokens: 500 } });
    expect((await api.delegate('t', 'c')).stopReason).toBe('maxOutputTokens');
    expect(openai.requests.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([8_192, 32_000, 32_000, 500]);
  });

  it('is not sent more than contextTokens of hidden reasoning', async () => {
    const api = await world.hire({ contextTokens: 10_000 });
    model.reply = () => ({ thinkingTokens: 2_000, text: 'ok' });
    for (let turn = 0; turn < 8; turn++) await api.delegate('t', `turn ${turn}`);
    const sizes = model.requests.map(({ inputTokens }) => inputTokens);
    expect(Math.max(...sizes)).toBeGreaterThan(4_000);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(10_000);
  });
});

describe('fallbackModels', () => {
  const spare = world.provider('openai');

  it.each(['throttle', 'overloaded', 'quota', 'unknown-model'])('take over after the fault %s', async (fault) => {
    const api = await world.hire({ fallbackModels: [spare.model], tools: [look] });
    model.reply = ({ results }) => (results.length > 0 ? { fault } : { reasoning: 'hm', calls: [call('look')] });
    spare.reply = () => 'from the spare';
    const run = await api.delegate('t', 'go');
    expect(run).toMatchObject({ output: 'from the spare', warnings: [expect.stringContaining(model.model)] });
    const steps = (await api.timeline(run)).filter(({ type }) => type === 'step');
    expect(steps.map((step) => step.model)).toEqual([model.model, spare.model]);
    expect(model.requests).toHaveLength(2);
  });

  it('are not asked after a fault of the request or the key', async () => {
    const api = await world.hire({ fallbackModels: [spare.model] });
    script({ fault: 'auth' });
    expect((await api.delegate('t', 'go')).error.code).toBe('provider_denied');
    expect(spare.requests).toEqual([]);
  });

  it("are passed over when denied, while the agent's own model may recover", async () => {
    const api = await world.hire({ fallbackModels: [spare.model] });
    script({ fault: 'throttle' }, { fault: 'throttle' }, 'back');
    spare.reply = () => ({ fault: 'auth' });
    expect((await api.delegate('t', 'go')).output).toBe('back');
    expect(spare.requests).toHaveLength(1);
  });

  it("that cannot see do not cost the agent's own model its pictures", async () => {
    const api = await world.hire({ fallbackModels: [spare.model] });
    const data = Buffer.from('89504e470d0a1a0a00000000', 'hex').toString('base64');
    const sees = ({ text }) => text.includes('[image/png]');
    model.reply = ({ prompt }) => (prompt === 'busy' ? { fault: 'throttle' } : 'ok');
    spare.reply = (request) => (sees(request) ? { fault: 'worded', status: 400, message: 'No image input.' } : 'spare');
    await api.delegate('t', 'look', { files: [{ name: 'a.png', mediaType: 'image/png', data }] });
    expect((await api.delegate('t', 'busy')).output).toBe('spare');
    await api.delegate('t', 'again');
    expect(sees(model.requests.at(-1))).toBe(true);
  });

  it('wait for the one that may recover, and are checked when the agent is saved', async () => {
    const api = await world.hire({ fallbackModels: [spare.model] });
    script({ fault: 'overloaded' }, { fault: 'overloaded' }, 'back');
    spare.reply = () => ({ fault: 'quota' });
    expect((await api.delegate('t', 'go')).output).toBe('back');
    expect(spare.requests).toHaveLength(1);
    const saving = await api.call('PATCH', '/agents/helper', { fallbackModels: [spare.model, 'nobody/x'] });
    expect(saving.body).toMatchObject({
      code: 'model_unavailable',
      detail: expect.stringMatching(/^fallbackModels\[1]/),
    });
  });
});

describe('an outage', () => {
  it('shows on the run while it lasts, and no longer once the step has its reply', async () => {
    const api = await world.hire({ tools: [{ type: 'deliverables' }] });
    const seen = [];
    const replies = [{ fault: 'throttle' }, { calls: [{ name: 'list_deliverables', input: {} }] }, 'done'];
    model.reply = async () => {
      seen.push((await api.call('GET', '/threads/t/runs')).body.items[0].retrying);
      return replies.shift();
    };
    expect(await api.delegate('t', 'go')).not.toHaveProperty('retrying');
    expect(seen).toEqual([undefined, { code: 'model_throttled', since: expect.any(String) }, undefined]);
  });

  it('is outlasted by a backlog', async () => {
    const api = await world.hire();
    // With the default first wait, ten failures in a row span two minutes.
    model.reply = () => (model.requests.length <= 10 ? { fault: 'overloaded' } : 'ok');
    const runs = [];
    for (const prompt of ['a', 'b', 'c']) runs.push(await api.delegate('t', prompt, { wait: 0 }));
    for (const run of runs) expect((await api.ended(run)).status).toBe('completed');
  });

  it("that would outlast the run fails it with the provider's reason, and not with a bare timeout", async () => {
    const api = await world.hire({ limits: { timeoutSeconds: 30 } });
    model.reply = () => ({ fault: 'throttle', retryAfterSeconds: 50 });
    expect((await api.delegate('t', 'go')).error.code).toBe('model_throttled');
  });
});

describe('an outputSchema', () => {
  const outputSchema = {
    type: 'object',
    properties: { n: { type: 'integer', maximum: 100 }, note: { type: 'string' } },
    required: ['n'],
  };

  it.each([
    '{"n": 7}',
    '```json\n{"n": 7}\n```',
    'Here it is [as asked]: {"n": 7}. Say if you need {more}.',
    'Not {"n": "seven, say"} but\r\n```\r\n{"n":7}\r\n```',
  ])('takes the answer %j', async (text) => {
    expect(await checkAnswer(outputSchema, text)).toEqual({ json: '{"n":7}' });
  });

  it("is stated to the model, and gives the run's object and output", async () => {
    const api = await world.hire({ outputSchema });
    script('Sure: {"n": 7}');
    expect(await api.delegate('t', 'go')).toMatchObject({ status: 'completed', object: { n: 7 }, output: '{"n":7}' });
    expect(model.requests[0].system).toContain('"maximum":100');
  });

  it('does not choose between a draft and an answer', async () => {
    const api = await world.hire({ outputSchema });
    script('At first {"n": 100}, but no. Final: {"n": 2}', '{"n": 2}');
    expect((await api.delegate('t', 'go')).object).toEqual({ n: 2 });
    expect(model.requests[1].prompt).toContain('several');
  });

  it('takes no part of a broken answer for the whole', async () => {
    const api = await world.hire({ outputSchema });
    script('{"n": 1, "inner": {"n": 2}', '{"n": 3, "note": "a } in a string"}');
    expect((await api.delegate('t', 'go')).object.n).toBe(3);
  });

  it('shows the model what is wrong, twice at most, whatever maxSteps is', async () => {
    const api = await world.hire({ outputSchema, limits: { maxSteps: 1 } });
    script('{"n": 101}', 'seven', '{"n": 7}', '{}', '{}', '{}', '{"n": 1}');
    const run = await api.delegate('t', 'go');
    expect(run.object).toEqual({ n: 7 });
    expect(model.requests[1].prompt).toContain('100');
    expect(model.requests[2].prompt).toContain('not JSON');
    expect(usageShown(await api.timeline(run), run)).toEqual(run.usage);

    const failed = await api.delegate('t', 'again');
    expect(failed).toMatchObject({ status: 'failed', error: { code: 'output_invalid' } });
    expect(failed).not.toHaveProperty('object');
    expect((await api.delegate('t', 'once more')).session).toMatchObject({ turn: 3, turnsSent: 2 });
  });

  it("of a run wins over the agent's, works with tools, and keeps every digit", async () => {
    const api = await world.hire({ outputSchema, tools: [look] });
    script({ calls: [call('look')] }, '[1311768467463790321]');
    const body =
      '{"parent":"boss","attachment":"shared","prompt":"go","outputSchema":{"type":"array"},"metadata":{"id":9007199254740993}}';
    const { text } = await api.call('POST', '/threads/t/delegations?wait=25', body);
    expect(text).toContain('"object":[1311768467463790321]');
    expect(text).toContain('"metadata":{"id":9007199254740993}');
  });

  it('is refused at once if nothing could be checked against it', async () => {
    const api = await world.hire();
    for (const bad of [{ type: 'strnig' }, { $ref: 'https://outside.invalid/schema' }]) {
      expect(await api.outcome('PATCH', '/agents/helper', { outputSchema: bad })).toBe('400 invalid_request');
      const message = { agent: 'boss', prompt: 'go', outputSchema: bad };
      expect(await api.outcome('POST', '/threads/t/messages', message)).toBe('400 invalid_request');
    }
  });

  it('is sent to an endpoint agent, whose answer is checked too', async () => {
    const endpoint = world.tools.serve(({ body }) => ({ output: body.prompt }));
    const api = await world.hire({ endpoint: { url: endpoint.url } });
    expect((await api.delegate('t', '{"n": 7}', { outputSchema })).object).toEqual({ n: 7 });
    expect((await api.delegate('t', '{"n": 700}', { outputSchema })).error.code).toBe('output_invalid');
    expect(endpoint.calls[0].body.outputSchema).toEqual(outputSchema);
  });

  it("is what the OpenAI door's response_format means, and a stream holds only the valid answer", async () => {
    const api = await world.hire();
    const { chat } = new OpenAI({ baseURL: `${world.stack.url}/openai/v1`, apiKey: api.minted.key });
    const asked = { model: 'helper', messages: [{ role: 'user', content: 'go' }] };
    script('Sure: {"a": 1}', 'wrong', '```json\n{"n": 7}\n```');
    const whole = await chat.completions.create({ ...asked, response_format: { type: 'json_object' } });
    expect(whole.choices[0].message.content).toBe('{"a":1}');
    const response_format = { type: 'json_schema', json_schema: { name: 'n', schema: outputSchema } };
    const chunks = await Array.fromAsync(await chat.completions.create({ ...asked, response_format, stream: true }));
    expect(chunks.map(({ choices }) => choices[0].delta.content ?? '').join('')).toBe('{"n":7}');
  });
});
