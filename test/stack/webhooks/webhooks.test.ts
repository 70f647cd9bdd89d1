import { describe, expect, test } from 'vitest';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { WEBHOOK_LIMITS } from '../../../shared/contract/webhooks.ts';
import { POLL, scan, startService } from '../api/service.ts';
import { answering, idOf, server, tenant, verified } from './receiver.ts';

const { stack, api } = await startService({ env: { SUBTHREAD_PURGE_GRACE_SECONDS: '1' } });

const stored = async (workspace: string, prefix = '') =>
  (await scan(stack)).items.filter(({ pk, sk }) => pk.split('#')[1] === workspace && sk.startsWith(prefix));

/** Resolves once every run of the workspace has left the due index, and every delivery has arrived. */
const drained = (workspace: string) => {
  const isDue = ({ pk, dpk }) => pk.startsWith('thread#') && dpk?.startsWith('due:');
  return expect.poll(async () => (await stored(workspace)).filter(isDue), POLL).toEqual([]);
};

describe('a webhook', () => {
  test('shows its secret once, and stores it encrypted', async () => {
    const own = await tenant(stack);
    const url = 'https://app.example.com/hooks';
    const created = await own.call('PUT', '/webhooks/app', { url });
    const { secret, ...shown } = created.body;
    expect([created.status, secret]).toEqual([201, expect.stringMatching(/^whsec_[\w+/]{43}=$/)]);
    expect(shown).toMatchObject({ id: 'app', url, events: ['run.ended', 'run.pending'], agents: null });
    expect((await own.ok('GET', '/webhooks')).items).toEqual([shown]);

    const replaced = await own.call('PUT', '/webhooks/app', { ...shown, agents: ['helper'] });
    expect([replaced.status, replaced.body.secret, replaced.body.agents]).toEqual([200, undefined, ['helper']]);
    expect(await own.outcome('DELETE', '/webhooks/app', undefined, { 'If-Match': shown.etag })).toMatch(/^412/);
    expect(JSON.stringify(await scan(stack))).not.toContain(secret.slice(6));

    expect(await api.outcome('GET', '/webhooks/app')).toBe('404 webhook_not_found');
    const lesser = await own.as(['read', 'run', 'configure']);
    expect(await lesser.outcome('GET', '/webhooks/app')).toBe('403 forbidden');
    expect(await own.outcome('DELETE', '/webhooks/app')).toBe('204');
    expect(await own.outcome('POST', '/webhooks/app/rotate')).toBe('404 webhook_not_found');
  });

  test.each([
    [{}, 'url'],
    [{ url: 'ftp://example.com' }, 'url'],
    [{ url: 'https://me:word@example.com' }, 'url'],
    [{ url: 'https://example.com', events: ['run.started'] }, 'events'],
    [{ url: 'https://example.com', events: [] }, 'events'],
    [{ url: 'https://example.com', agents: ['Not A Slug'] }, 'agents'],
    [{ url: 'https://example.com', secret: 'whsec_mine' }, 'secret'],
  ])('is refused as %j', async (body, field) => {
    const { status, body: problem } = await api.call('PUT', '/webhooks/bad', body);
    expect([status, problem.detail]).toEqual([400, expect.stringContaining(field)]);
  });

  test('signs with the old secret and the new during a rotation, until an overlap of 0', async () => {
    const own = await tenant(stack);
    const hook = await own.hook('app');
    const { webhooks } = new SubthreadClient({ url: stack.url, key: own.minted.key });
    const second = await webhooks.rotate('app');
    await own.delegate('t', 'One');
    const during = await hook.heard();
    expect(verified(second.secret, during)).toEqual(verified(hook.secret, during));

    const third = await webhooks.rotate('app', { overlapSeconds: 0 });
    await own.delegate('t', 'Two');
    const after = await hook.heard(2);
    expect(verified(third.secret, after)).toMatchObject({ data: { prompt: 'Two' } });
    for (const old of [hook, second]) expect(() => verified(old.secret, after)).toThrow('No matching signature');
  });
});

describe('run.ended', () => {
  test('is signed, and holds the run as a GET shows it, links included', async () => {
    const own = await tenant(stack, { tools: [{ type: 'deliverables' }] });
    const hook = await own.hook('app');
    const files = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('a') }];
    const prompt = 'Zoë 🙂\n/call write_deliverable {"name": "brief.md", "content": "A brief"}';
    const run = await own.delegate('t', prompt, { files, metadata: { order: 7 } });
    expect(run.deliverables).toHaveLength(1);
    expect(verified(hook.secret, await hook.heard())).toEqual({ type: 'run.ended', timestamp: run.endedAt, data: run });
    await drained(own.workspace);
    expect(hook.calls).toHaveLength(1);
  });

  test('is for top-level runs, and follows `events` and `agents`', async () => {
    const own = await tenant(stack);
    const hooks = {
      all: await own.hook('all'),
      helper: await own.hook('helper', undefined, { agents: ['helper'] }),
      boss: await own.hook('boss', undefined, { agents: ['boss'] }),
      pending: await own.hook('pending', undefined, { events: ['run.pending'] }),
    };
    await own.ok('POST', '/threads/t/messages?wait=25', { agent: 'boss', prompt: '/call shared Hello' });
    await own.delegate('t', 'Hello');
    await drained(own.workspace);
    const heard = Object.values(hooks).map(({ calls }) => calls.map(({ body }) => body.data.kind).sort());
    expect(heard).toEqual([['delegation', 'message'], ['delegation'], ['delegation', 'message'], []]);
  });

  test('comes for a run that fails, and for one that is cancelled while queued', async () => {
    const own = await tenant(stack, { endpoint: { url: server.serve(answering(400)).url } });
    const hook = await own.hook('app');
    await own.delegate('t', 'Fail');
    expect((await hook.heard()).body.data.status).toBe('failed');

    await stack.poller.pause();
    const { id } = await own.delegate('t', 'Never', { wait: 0 });
    await own.ok('POST', `/threads/t/runs/${id}/cancel`).finally(stack.poller.resume);
    expect((await hook.heard(2)).body.data).toMatchObject({ id, status: 'cancelled', startedAt: null });
  });

  test('is cut to 256 KiB, and says so', async () => {
    const own = await tenant(stack, { endpoint: { url: server.serve(() => ({ output: '"é'.repeat(200_000) })).url } });
    const hook = await own.hook('app');
    const run = await own.delegate('t', 'Short');
    const call = await hook.heard();
    expect(Buffer.byteLength(call.raw)).toBeLessThanOrEqual(WEBHOOK_LIMITS.bodyBytes);
    expect(verified(hook.secret, call)).toMatchObject({ data: { prompt: 'Short', truncated: ['output'] } });
    expect(run.output.startsWith(call.body.data.output)).toBe(true);
  });
});

describe('run.pending', () => {
  const tools = [{ type: 'client', name: 'ask', description: 'Asks.', inputSchema: {} }];

  test('comes once for each call, however deep, with that call first', async () => {
    const own = await tenant(stack, { tools });
    const hook = await own.hook('app');
    const inner = JSON.stringify({ prompt: '/call ask {"n": 1}\n/call ask {"n": 2}' });
    const { id } = await own.ok('POST', '/threads/t/messages', { agent: 'boss', prompt: `/call shared ${inner}` });
    await hook.heard(2);
    const events = hook.calls.map((call) => verified(hook.secret, call));
    const event = { type: 'run.pending', data: { id, status: 'waiting', pending: [{ name: 'ask' }, { name: 'ask' }] } };
    expect(events).toMatchObject([event, event]);
    const [one, two] = events.map(({ data }) => data.pending[0]).sort((a, b) => a.input.n - b.input.n);
    expect([one.input, two.input]).toEqual([{ n: 1 }, { n: 2 }]);

    const answer = ({ run, callId }) => own.ok('POST', `/threads/t/runs/${run}/calls/${callId}`, { output: 'Yes' });
    const version = async () => (await stored(own.workspace, `run#${id}`))[0].pause?.version;
    const before = await version();
    await answer(one);
    await expect.poll(version, POLL).not.toBe(before);
    await answer(two);
    await drained(own.workspace);
    expect(hook.calls.map(({ body }) => body.type)).toEqual(['run.pending', 'run.pending', 'run.ended']);
  });

  test('names a call whose input is too large, and shows none of that input', async () => {
    const own = await tenant(stack, { tools, contextTokens: 1_000_000, limits: { maxOutputTokens: 128_000 } });
    const hook = await own.hook('app');
    await own.delegate('t', `/call ask {"text": "${'a'.repeat(300_000)}"}`, { wait: 0 });
    expect((await hook.heard()).body.data).toMatchObject({
      pending: [{ name: 'ask', input: null }],
      truncated: expect.arrayContaining(['pending']),
    });
  });
});

describe('a delivery that fails', () => {
  test('is listed, and retried with the same id and body', async () => {
    const own = await tenant(stack);
    const hook = await own.hook('app', answering(503));
    const run = await own.delegate('t', 'Hello');
    const [listed] = await own.failed('app');
    hook.answer = () => 'ok';
    const [first, second] = [await hook.heard(), await hook.heard(2)];
    expect(listed).toMatchObject({ id: idOf(first), run: run.id, status: 'retrying', responseStatus: 503 });
    expect([idOf(second), verified(hook.secret, second)]).toEqual([idOf(first), first.body]);
    await own.failed('app', 0);
  });

  test('follows no redirect, and goes through the guard that tools do', async () => {
    const own = await tenant(stack);
    const elsewhere = server.serve(() => 'ok');
    await own.hook('moved', answering(307, { location: elsewhere.url }));
    await own.ok('PUT', '/webhooks/storage', { url: stack.settings.endpoints.dynamodb });
    await own.delegate('t', 'Hello');
    expect((await own.failed('moved'))[0].error).toContain('no redirect is followed');
    expect((await own.failed('storage'))[0].error).toContain('may not be called');
    expect(elsewhere.calls).toEqual([]);
  });

  test('is none if the receiver answers 200 and never ends its body', async () => {
    const own = await tenant(stack);
    const hook = await own.hook('app', ({ response }) => void response.writeHead(200).write('…'));
    await own.delegate('t', 'Hello');
    await drained(own.workspace);
    expect(hook.calls).toHaveLength(1);
  });

  test('holds up no run and no other receiver, and a receiver that hangs gets few requests at once', async () => {
    const own = await tenant(stack);
    const released = Promise.withResolvers();
    const [hanging, healthy] = [await own.hook('hanging', () => released.promise), await own.hook('healthy')];
    const count = WEBHOOK_LIMITS.slots + 3;
    await Promise.all(Array.from({ length: count }, (_, index) => own.delegate(`t${index}`, 'Hello')));
    await healthy.heard(count);
    await hanging.heard(WEBHOOK_LIMITS.slots);
    expect(hanging.calls.filter(({ response }) => !response.closed)).toHaveLength(WEBHOOK_LIMITS.slots);
    released.resolve('ok');
    await drained(own.workspace);
    expect(new Set(hanging.calls.map(idOf)).size).toBe(count);
  }, 60_000);

  test('is erased with its thread, its webhook or its workspace', async () => {
    const own = await tenant(stack);
    await own.hook('a', answering(500));
    await own.hook('b', answering(500));
    const left = async () =>
      (await stored(own.workspace, 'delivery#')).map(({ thread, receiver }) => `${thread.id} ${receiver.id}`).sort();
    for (const thread of ['one', 'two']) await own.delegate(thread, 'Hello');
    const [, ofOne] = await own.failed('a', 2);
    await own.failed('b', 2);
    expect(await own.outcome('POST', `/webhooks/b/deliveries/${ofOne.id}/resend`)).toBe('404 delivery_not_found');

    await own.ok('DELETE', '/threads/one');
    expect((await own.ok('GET', '/webhooks/a/deliveries')).items).toMatchObject([{ thread: 'two' }]);
    expect(await own.outcome('POST', `/webhooks/a/deliveries/${ofOne.id}/resend`)).toBe('404 delivery_not_found');
    await expect.poll(left, POLL).toEqual(['two a', 'two b']);
    await own.ok('DELETE', '/webhooks/a');
    expect(await left()).toEqual(['two b']);
    await api.ok('DELETE', `/workspaces/${own.workspace}`);
    await expect.poll(() => stored(own.workspace), POLL).toEqual([]);
  }, 60_000);
});
