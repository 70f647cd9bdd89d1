import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../support/providers/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { delegation, POLL, startService } from './service.ts';

const provider = await startProvider('openai');
afterAll(() => provider.close());
const { stack, api } = await startService({ env: provider.env, stage: 'prod' });
const { call, ok, outcome, delegate, pages } = api;
await api.hire({ model: provider.model });

const ids = (items) => items.map(({ id }) => id);
const heard = (prompt: string) => provider.requests.filter((request) => request.prompt === prompt).length;

/** The model answers nothing until the function returned is called. */
function holdModel() {
  const { promise, resolve } = Promise.withResolvers<string>();
  provider.reply = () => promise;
  onTestFinished(() => resolve('ok'));
  return () => resolve('ok');
}

describe('a run', () => {
  test('is accepted with its session known, and can be waited for', async () => {
    const release = holdModel();
    const sent = delegation('accept me', { metadata: { ticket: 7 } });
    const { status, headers, body } = await call('POST', '/threads/accept/delegations', sent);
    const path = `/threads/accept/runs/${body.id}`;
    expect([status, headers.get('Location')]).toEqual([202, `${stack.url}/v1${path}`]);
    expect(body).toMatchObject({ ...sent, kind: 'delegation', thread: 'accept', agent: 'helper', parentRun: null });
    expect(body).toMatchObject({ status: 'queued', output: null, session: { mode: 'shared' }, startedAt: null });

    await expect.poll(() => heard('accept me'), POLL).toBe(1);
    expect(await ok('GET', `${path}?wait=0.05`)).toMatchObject({
      status: 'running',
      session: { turn: 1 },
      endedAt: null,
    });
    expect(await outcome('POST', '/threads/accept/delegations?wait=0.05', delegation('next'))).toBe('202');

    const waiting = ok('GET', `${path}?wait=25`);
    release();
    const ended = await waiting;
    expect(ended).toMatchObject({
      status: 'completed',
      stopReason: 'end',
      output: 'ok',
      error: null,
      deliverables: [],
    });
    const receipt = { turn: 1, resumed: false, reason: 'first_call', turnsSent: 0, turnsSummarized: 0 };
    expect(ended.session).toEqual({ id: body.session.id, mode: 'shared', ...receipt, remembered: true });
    expect(ended.usage.inputTokens).toBeGreaterThan(0);
    expect(ended.createdAt <= ended.startedAt && ended.startedAt <= ended.endedAt).toBe(true);
  });

  test('that fails within the wait is a 200', async () => {
    provider.reply = ({ prompt }) => (prompt === 'fail' ? { fault: 'bad-request' } : 'ok');
    expect(await call('POST', '/threads/fail/delegations?wait=25', delegation('fail'))).toMatchObject({
      status: 200,
      body: { status: 'failed', error: { code: expect.any(String), retryable: false } },
    });
  });

  test('goes on when its caller hangs up', async () => {
    const release = holdModel();
    const caller = new AbortController();
    const request = fetch(`${stack.url}/v1/threads/hang-up/delegations?wait=25`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${stack.key}` },
      body: JSON.stringify(delegation('hang up')),
      signal: caller.signal,
    });
    await expect.poll(() => heard('hang up'), POLL).toBe(1);
    caller.abort();
    await expect(request).rejects.toThrow();
    release();
    await expect.poll(() => pages('/threads/hang-up/runs'), POLL).toMatchObject([[{ status: 'completed' }]]);
  });

  test('is cancelled at once while queued, and stays as it is once ended', async () => {
    const release = holdModel();
    const [first, second] = [
      await delegate('cancel', 'first', { wait: 0 }),
      await delegate('cancel', 'unheard', { wait: 0 }),
    ];
    const cancel = ({ id }) => ok('POST', `/threads/cancel/runs/${id}/cancel`);
    const cancelled = await cancel(second);
    expect(cancelled).toMatchObject({ status: 'cancelled', stopReason: 'cancelled', endedAt: expect.any(String) });
    release();
    expect((await delegate('cancel', 'third')).session.turn).toBe(2);
    expect(await cancel(second)).toEqual(cancelled);
    expect(await cancel(first)).toMatchObject({ status: 'completed' });
    expect(heard('unheard')).toBe(0);
  });

  test("that Lambda's answer could not hold is cut and says so, and its timeline is whole", async () => {
    const tools = await startToolServer();
    onTestFinished(tools.close);
    const output = 'word '.repeat(1_400_000);
    await ok('PUT', '/agents/wordy', { endpoint: { url: tools.serve(() => ({ output })).url } });
    const run = await ok('POST', '/threads/wordy/messages?wait=25', { agent: 'wordy', prompt: 'all of it' });
    expect(run).toMatchObject({ status: 'completed', prompt: 'all of it', truncated: ['output'] });
    expect(run.output.length > 1e6 && output.startsWith(run.output)).toBe(true);
    expect((await ok('GET', '/threads/wordy/runs')).items[0].truncated).toEqual(['output']);
    const entries = (await pages(`/threads/wordy/sessions/${run.session.id}/timeline`)).flat();
    expect(entries.at(-1).output === output).toBe(true);
  });

  test('and its session are served under their own thread only', async () => {
    const { id, session } = await delegate('own', 'hello');
    await ok('PUT', '/threads/other');
    expect(await outcome('GET', `/threads/other/runs/${id}`)).toBe('404 run_not_found');
    expect(await outcome('GET', `/threads/other/sessions/${session.id}`)).toBe('404 session_not_found');
  });
});

describe('an idempotency key', () => {
  const KEY = { 'Idempotency-Key': 'order 7' };
  const post = async (thread: string, body: object, query = '') => {
    const answer = await call('POST', `/threads/${thread}/delegations${query}`, body, KEY);
    return { status: answer.status, id: answer.body.id, replayed: answer.headers.get('Idempotent-Replayed') };
  };

  test('gives the same run while it runs and after it ends, and is refused with another body', async () => {
    const release = holdModel();
    const body = delegation('only once', { metadata: { a: 1, b: 2 } });
    const { id, replayed } = await post('once', body);
    expect(replayed).toBeNull();
    await expect.poll(() => heard('only once'), POLL).toBe(1);
    expect(await post('once', body)).toEqual({ status: 202, id, replayed: 'true' });
    release();
    const reordered = { metadata: { b: 2, a: 1 }, stream: true, ...delegation('only once') };
    expect(await post('once', reordered, '?wait=25')).toEqual({ status: 200, id, replayed: 'true' });

    const REUSED = '422 idempotency_key_reused';
    expect(await outcome('POST', '/threads/once/delegations', { ...body, prompt: 'else' }, KEY)).toBe(REUSED);
    expect(await outcome('POST', '/threads/once/messages', { agent: 'boss', prompt: 'only once' }, KEY)).toBe(REUSED);
    expect(ids((await pages('/threads/once/runs')).flat())).toEqual([id]);
    expect(heard('only once')).toBe(1);
    expect(await post('another', delegation('else'))).toMatchObject({ status: 202, replayed: null });
  });

  test('sent many times at once to a new thread makes one run', async () => {
    const body = delegation('a crowd', { attachment: 'isolated' });
    const answers = await Promise.all(Array.from({ length: 8 }, () => post('crowd', body, '?wait=25')));
    expect(new Set(ids(answers)).size).toBe(1);
    expect(answers.filter(({ replayed }) => !replayed)).toHaveLength(1);
    expect(heard('a crowd')).toBe(1);
  });

  test('outlives the attachment, and is not spent by a refused request', async () => {
    const body = delegation('late', { attachment: 'brief' });
    expect((await post('brief', body)).status).toBe(404);
    await ok('PUT', '/agents/boss/attachments/brief', { target: 'helper', description: 'd' });
    const { id } = await post('brief', body, '?wait=25');
    await ok('DELETE', '/agents/boss/attachments/brief');
    expect(await post('brief', body)).toMatchObject({ id, replayed: 'true' });
  });
});

describe('thread ids', () => {
  test.each(['a.b_c:d@e=f+g~h|i-j', '...', '__proto__'])('%s is one thread, encoded or not', async (id) => {
    const run = await delegate(id, 'hello');
    const encoded = Buffer.from(id).toString('hex').replace(/../g, '%$&');
    expect(await ok('GET', `/threads/${encoded}/runs/${run.id}`)).toEqual({ ...run, thread: id });
  });

  test('differ by case', async () => {
    await delegate('case', 'hello');
    expect((await delegate('Case', 'hello')).session.turn).toBe(1);
  });
});

describe('lists', async () => {
  const own = await api.as(['run', 'configure', 'admin'], 'lists');
  await own.hire({ tools: [{ type: 'deliverables' }] });
  const list = async (path: string) => (await own.pages(path)).map(ids);

  test('threads come newest first, and page in either order with no empty last page', async () => {
    for (const id of ['b', 'd', 'a', 'c']) await own.ok('PUT', `/threads/${id}`);
    await own.delegate('d', 'hello');
    expect(await list('/threads?limit=2')).toEqual([
      ['c', 'a'],
      ['d', 'b'],
    ]);
    expect(await list('/threads?limit=3&order=asc')).toEqual([['b', 'd', 'a'], ['c']]);
    expect(await list('/threads?limit=1&agent=boss')).toEqual([['d']]);
    expect(await list('/agents?limit=1&order=desc')).toEqual([['helper'], ['boss']]);
  });

  test('a cursor keeps its order and its place while the list changes, and fits no other list', async () => {
    const { next } = await own.ok('GET', '/threads?limit=2&order=asc');
    await own.ok('DELETE', '/threads/d');
    await own.ok('PUT', '/threads/e');
    expect(ids((await own.ok('GET', `/threads?cursor=${next}`)).items)).toEqual(['a', 'c', 'e']);
    expect(await own.outcome('GET', `/agents?cursor=${next}`)).toBe('400 invalid_request');
  });

  test('runs and sessions come oldest first, nested ones too, and runs can be filtered', async () => {
    const direct = await own.delegate('tree', 'direct');
    const prompt = '/call shared one\n/then\n/call isolated two';
    const root = await own.ok('POST', '/threads/tree/messages?wait=25', { agent: 'boss', prompt });
    const runs = (await own.pages('/threads/tree/runs?limit=3')).flat();
    expect(runs.map((run) => run.prompt)).toEqual(['direct', prompt, 'one', 'two']);
    const [, , one, two] = ids(runs);
    expect(await list(`/threads/tree/runs?parentRun=${root.id}&limit=1`)).toEqual([[one], [two]]);
    expect(await list('/threads/tree/runs?attachment=shared&order=desc')).toEqual([[one, direct.id]]);
    expect(await list(`/threads/tree/runs?attachment=shared&status=completed&parentRun=${root.id}`)).toEqual([[one]]);
    expect(await list('/threads/tree/runs?status=failed')).toEqual([[]]);

    expect((await own.pages('/threads/tree/sessions?limit=2')).flat()).toMatchObject([
      { id: direct.session.id, thread: 'tree', mode: 'shared', parent: 'boss', attachment: 'shared', agent: 'helper' },
      { id: root.session.id, mode: 'root', parent: null, attachment: null, agent: 'boss' },
      { mode: 'isolated' },
    ]);
    expect(await own.ok('GET', `/threads/tree/sessions/${direct.session.id}`)).toMatchObject({
      turns: 2,
      activeRun: null,
    });
  });

  test('deliverables come by name, each at its latest version, whatever the names hold', async () => {
    const names = ['a b?.md', 'z', '🙂'.repeat(128)];
    const write = (name: string) => `/call write_deliverable ${JSON.stringify({ name, content: 'text' })}`;
    const { session } = await own.delegate('files', ['z', ...names].map(write).join('\n/then\n'));
    const path = `/threads/files/sessions/${session.id}/deliverables?limit=1`;
    const expected = names.map((name) => [{ name, version: name === 'z' ? 2 : 1 }]);
    expect(await own.pages(path)).toMatchObject(expected);
    expect(await own.pages(`${path}&order=desc`)).toMatchObject(expected.toReversed());
  });

  test('a page is bounded in bytes', async () => {
    await stack.poller.pause();
    const made = [];
    for (const letter of 'abc') made.push(await own.delegate('large', letter.repeat(900_000), { wait: 0 }));
    expect(await list('/threads/large/runs')).toEqual([ids(made.slice(0, 2)), ids(made.slice(2))]);
  });
});
