import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { scan } from '../api/service.ts';
import { mcpServer } from './scripted-mcp.ts';
import { call, POLL, startWorld } from './world.ts';

const world = await startWorld();
const { model, stack } = world;

const ASK = { type: 'client', name: 'ask', description: 'Asks.', inputSchema: {} };
const refundTool = (more = {}) => world.tools.tool('refund', () => 'refunded', { approval: true, ...more });

/** The model makes the calls that its prompt lists as JSON, and then answers with their results. */
function obey() {
  model.reply = ({ prompt, results }) =>
    results.length > 0 || !prompt.startsWith('[')
      ? results.map(({ text }) => text).join(' | ') || 'ok'
      : { calls: JSON.parse(prompt) };
}
const script = (...calls) => JSON.stringify(calls);

async function hire(helper) {
  obey();
  const api = await world.hire(helper);
  const path = ({ run, callId }) => `/threads/t/runs/${run}/calls/${callId}`;
  return {
    ...api,
    paused: (run) => api.ok('GET', `/threads/t/runs/${run.id}?wait=25&until=pending`),
    answer: (pending, body) => api.outcome('POST', path(pending), body),
    async pause(...calls) {
      return this.paused(await api.delegate('t', script(...calls), { wait: 0 }));
    },
  };
}

describe('an approval', () => {
  it('is asked for on the top-level run, and the shared child carries on in the same turn', async () => {
    const refund = refundTool();
    const api = await hire({ tools: [refund.config] });
    await api.delegate('t', 'order 7731');
    const prompt = script(call('refund', { query: '40 euros' }));
    const run = await api.paused(await api.message('t', script(call('shared', { prompt })), { wait: 0 }));
    const [pending] = run.pending;
    expect(run).toMatchObject({
      status: 'waiting',
      pending: [{ kind: 'approval', name: 'refund', input: { query: '40 euros' } }],
    });
    expect(refund.calls).toEqual([]);

    expect(await api.answer(pending, { approve: true })).toBe('200');
    expect((await api.read(run)).pending).toEqual([]);
    expect(await api.ended(run)).toMatchObject({ status: 'completed', output: expect.stringContaining('refunded') });
    expect(refund.calls.map(({ body }) => body)).toEqual([pending.input]);
    const child = await api.read({ thread: 't', id: pending.run });
    expect(child.session).toMatchObject({ turn: 2, turnsSent: 1 });
    expect((await api.timeline(child)).find(({ type }) => type === 'answered')).toMatchObject({
      callId: pending.callId,
      answer: 'approved',
      keyId: api.minted.id,
    });
  });

  it('is decided by the first of many answers at once', async () => {
    const refund = refundTool();
    const api = await hire({ tools: [refund.config] });
    const run = await api.pause(call('refund'));
    const verdicts = [true, false, true, false];
    const outcomes = await Promise.all(verdicts.map((approve) => api.answer(run.pending[0], { approve })));
    const won = verdicts[outcomes.indexOf('200')];
    expect(outcomes).toEqual(verdicts.map((approve) => (approve === won ? '200' : '409 call_answered')));
    await api.ended(run);
    expect(refund.calls).toHaveLength(won ? 1 : 0);
    expect(await api.answer(run.pending[0], { approve: won })).toBe('200');
  });

  it('holds only its own call, while the others of its step run or wait beside it', async () => {
    const [refund, look] = [refundTool(), world.tools.tool('look', () => 'seen')];
    const api = await hire({ tools: [refund.config, look.config, ASK] });
    const run = await api.pause(call('refund'), call('look'), call('ask'), call('ask'));
    const [approval, first, second] = run.pending;
    await expect.poll(() => look.calls.length, POLL).toBe(1);
    expect(await api.answer(first, { approve: true })).toBe('400 invalid_request');
    expect(await api.answer(approval, { output: 'yes' })).toBe('400 invalid_request');
    expect(await api.answer({ ...first, callId: 'other' }, { output: '' })).toBe('404 call_not_found');

    await api.answer(second, { output: 'no such order', isError: true });
    await api.answer(approval, { approve: false, reason: 'Too much.' });
    expect((await api.read(run)).pending).toEqual([first]);
    await api.answer(first, { output: 'blue' });
    expect((await api.ended(run)).output).toMatch(/denied.*Too much\. \| seen \| blue \| no such order$/);
    expect(model.requests.at(-1).results.map(({ isError }) => isError)).toEqual([true, false, false, true]);
    expect([refund.calls.length, look.calls.length]).toEqual([0, 1]);
  });

  it('on an attachment starts no child until it is given', async () => {
    const api = await hire();
    await api.ok('PATCH', '/agents/boss/attachments/shared', { approval: true });
    const calls = ['denied', 'approved'].map((prompt) => call('shared', { prompt }));
    const run = await api.paused(await api.message('t', script(...calls), { wait: 0 }));
    expect(await api.runs('t')).toHaveLength(1);
    for (const pending of run.pending) await api.answer(pending, { approve: pending.input.prompt === 'approved' });
    await api.ended(run);
    const [, child, ...others] = await api.runs('t');
    expect([child.prompt, others]).toEqual(['approved', []]);
    expect((await api.timeline(run)).flatMap(({ childRun }) => childRun ?? [])).toEqual([child.id]);
  });

  it.each([
    [true, 1],
    [['find'], 1],
    [['other'], 0],
  ])('on an MCP server marked %j holds %i calls', async (approval, held) => {
    const found = [];
    const answer = () => ({ result: { content: [{ type: 'text', text: `call ${found.push(1)}` }] } });
    const { url } = world.tools.serve(mcpServer({ call: answer }));
    const api = await hire({ tools: [{ type: 'mcp', url, approval }] });
    const run = await api.pause(call('find'));
    expect([run.pending.length, found.length]).toEqual([held, 1 - held]);
    for (const pending of run.pending) await api.answer(pending, { approve: true });
    expect((await api.ended(run)).output).toBe('call 1');
  });

  it('does not follow a tool that is pointed elsewhere, and outlives the removal of its mark', async () => {
    const [refund, other] = [refundTool(), refundTool()];
    const api = await hire({ tools: [refund.config] });
    const run = await api.pause(call('refund'));
    await api.ok('PATCH', '/agents/helper', { tools: [{ ...other.config, approval: false }] });
    const behind = await api.delegate('t', 'a wake for the session', { wait: 0 });
    await api.answer(run.pending[0], { approve: true });
    expect((await api.ended(run)).output).toContain('no longer available');
    await api.ended(behind);
    expect([refund.calls, other.calls]).toEqual([[], []]);
  });

  it('is needed for a tool or an attachment that was marked while the model was writing its call', async () => {
    const refund = refundTool({ approval: false });
    const api = await hire();
    await api.ok('PATCH', '/agents/boss', { tools: [refund.config] });
    model.reply = async ({ results }) => {
      if (results.length > 0) return 'done';
      await api.ok('PATCH', '/agents/boss', { tools: [{ ...refund.config, approval: true }] });
      await api.ok('PATCH', '/agents/boss/attachments/shared', { approval: true });
      return { calls: [call('refund'), call('shared', { prompt: 'go' })] };
    };
    await api.message('t', 'go');
    expect(model.requests.at(-1).results.map(({ text }) => text)).toEqual(
      Array(2).fill(expect.stringContaining('need an approval')),
    );
    expect(refund.calls).toEqual([]);
  });

  it('does not fit a later call that the model gives the same id', async () => {
    const api = await hire({ tools: [refundTool().config] });
    model.reply = () => ({ calls: [{ ...call('refund'), id: 'same' }] });
    const first = await api.paused(await api.delegate('t', 'go', { wait: 0 }));
    await api.answer(first.pending[0], { approve: true });
    expect((await api.paused(first)).pending[0].callId).not.toBe(first.pending[0].callId);
    await api.cancel(first);
  });

  it('keeps the secrets of all the answers that come at once', async () => {
    const refund = refundTool({ headers: { 'X-Tokens': '{{secrets.s0}} {{secrets.s1}} {{secrets.s2}}' } });
    const api = await hire({ tools: [refund.config, ASK] });
    const run = await api.pause(call('refund'), call('ask'), call('ask'), call('ask'));
    const [approval, ...questions] = run.pending;
    await Promise.all(
      questions.map((one, at) => api.answer(one, { output: 'here', secrets: { [`s${at}`]: `token-${at}` } })),
    );
    await api.answer(approval, { approve: true });
    await api.ended(run);
    expect(refund.calls[0].headers['x-tokens']).toBe('token-0 token-1 token-2');
  });

  it('may bring secrets to a tree that began with none', async () => {
    const refund = refundTool({ headers: { Authorization: 'Bearer {{secrets.token}}' } });
    const api = await hire({ tools: [refund.config] });
    const prompt = script(call('refund'));
    const run = await api.paused(await api.message('t', script(call('isolated', { prompt })), { wait: 0 }));
    await api.answer(run.pending[0], { approve: true, secrets: { token: 'fresh-token-1234' } });
    await api.ended(run);
    expect(refund.calls[0].headers.authorization).toBe('Bearer fresh-token-1234');
    expect((await scan(stack)).items.filter(({ secrets }) => secrets)).toEqual([]);
  });
});

describe('a pause', () => {
  it('ends with a cancel from above, after which no answer is taken', async () => {
    const refund = refundTool();
    const api = await hire({ tools: [refund.config] });
    const prompt = script(call('refund'));
    const run = await api.paused(await api.message('t', script(call('shared', { prompt })), { wait: 0 }));
    expect((await api.cancel(run)).pending).toEqual([]);
    expect(await api.answer(run.pending[0], { approve: true })).toBe('409 call_closed');
    expect((await api.delegate('t', 'next')).status).toBe('completed');
    expect(await api.answer(run.pending[0], { approve: true })).toBe('409 call_closed');
    expect(model.requests.at(-1).text).toContain('the call was not made');
    expect(refund.calls).toEqual([]);
  });

  it('expires as a denial or a failure', async () => {
    const refund = refundTool();
    const api = await hire({ tools: [refund.config, ASK], limits: { pendingSeconds: 1 } });
    const run = await api.delegate('t', script(call('refund'), call('ask')));
    expect(run).toMatchObject({ status: 'completed', output: expect.stringMatching(/not made.*failed/) });
    expect(run.warnings).toHaveLength(2);
    const [{ id: callId }] = (await api.timeline(run)).find(({ type }) => type === 'step').toolCalls;
    expect(await api.answer({ run: run.id, callId }, { approve: true })).toBe('409 call_closed');
    expect(refund.calls).toEqual([]);
  });

  it('counts against no timeout in its tree, and nothing is due before it expires', async () => {
    const limits = { timeoutSeconds: 4 };
    const api = await hire({ tools: [ASK], limits });
    await api.ok('PATCH', '/agents/boss', { limits });
    const prompt = script(call('ask'));
    const run = await api.paused(await api.message('t', script(call('shared', { prompt })), { wait: 0 }));
    const behind = await api.delegate('t', 'behind', { wait: 0 });
    const dueTimes = async () =>
      (await scan(stack)).items
        .filter(({ pk, dpk }) => pk.includes(`#${api.minted.workspace}#`) && dpk?.startsWith('due:run'))
        .map(({ dsk }) => Number(dsk));
    await expect.poll(dueTimes, POLL).toEqual(Array(3).fill(Date.parse(run.pending[0].expiresAt)));

    await sleep(limits.timeoutSeconds * 1000);
    expect((await api.read(behind)).status).toBe('queued');
    await api.answer(run.pending[0], { output: 'blue' });
    expect(await api.ended(run)).toMatchObject({ status: 'completed', output: expect.stringContaining('blue') });
    expect((await api.ended(behind)).session.turn).toBe(2);
  });
});
