// The built client of release 0.1.0 against today's service. If this fails, mend the service, never the client.
import { afterAll, beforeEach, expect, test } from 'vitest';
import * as aiSdk from '../fixtures/release-0.1.0/client/ai-sdk.js';
import { SubthreadClient, SubthreadError } from '../fixtures/release-0.1.0/client/index.js';
import * as langchain from '../fixtures/release-0.1.0/client/langchain.js';
import { startService } from '../stack/api/service.ts';
import { startProvider } from '../support/providers/index.ts';

const model = await startProvider('anthropic');
afterAll(() => model.close());
const { stack } = await startService({
  env: { ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_STREAM_SECONDS: '1' },
});
const client = new SubthreadClient({ url: stack.url, key: stack.key });
await client.agents.put('boss', {});
await client.agents.put('writer', { tools: [{ type: 'deliverables' }] });
await client.attachments.put('boss', 'write', { target: 'writer', description: 'Writes.', sessionMode: 'shared' });

const to = (thread: string, prompt: string) => ({ thread, parent: 'boss', attachment: 'write', prompt });
const calling = (name: string, input: object) => {
  let called = false;
  return () => {
    if (called) return 'done';
    called = true;
    return { calls: [{ name, input }] };
  };
};
beforeEach(() => {
  model.reply = () => 'ok';
});

test('it reads the service, and manages keys and workspaces', async () => {
  expect(await client.health()).toEqual({ status: 'ok' });
  expect(JSON.stringify(await client.providers())).toContain(model.model);
  expect((await client.openApi()).paths).toHaveProperty(['/v1/threads/{thread}/delegations']);
  const { id, key } = await client.keys.create({ scopes: ['read'], workspace: 'tenant' });
  const tenant = new SubthreadClient({ url: stack.url, key });
  expect(await tenant.me()).toMatchObject({ workspace: 'tenant', scopes: ['read'] });
  await expect(tenant.agents.put('boss', {})).rejects.toMatchObject({ status: 403 });
  expect(await client.keys.list({ workspace: 'tenant' }).all()).toMatchObject([{ id }]);
  await client.keys.delete(id);
  expect(await client.workspaces.list().all()).toContainEqual(await client.workspaces.get('tenant'));
  expect(await client.workspaces.delete('tenant')).toMatchObject({ id: 'tenant' });
});

test('it edits agents and attachments, and is told of a stale edit', async () => {
  const tool = { type: 'http', name: 'find', description: 'Finds.', url: 'http://127.0.0.1:9/', inputSchema: {} };
  const given = { tools: [{ ...tool, headers: { 'X-Token': 'pear' } }], limits: { maxSteps: 3 } };
  const { etag } = await client.agents.put('spare', given, { ifNoneMatch: '*' });
  const patched = await client.agents.patch('spare', { instructions: 'Be brief.' }, { ifMatch: etag });
  expect(patched).toMatchObject({ tools: [{ ...tool, headerNames: ['X-Token'] }], limits: { maxSteps: 3 } });
  const stale = await client.agents.patch('spare', {}, { ifMatch: etag }).catch((error) => error);
  expect(stale).toBeInstanceOf(SubthreadError);
  expect(stale.code).toBe('precondition_failed');

  await client.attachments.put('spare', 'a', { target: 'writer', description: 'd' });
  await client.attachments.patch('spare', 'a', { sessionMode: 'shared' });
  expect((await client.agents.tree('spare')).attachments).toEqual([await client.attachments.get('spare', 'a')]);
  await client.attachments.delete('spare', 'a');
  await client.agents.delete('spare');
  expect((await client.agents.list({ limit: 1 }).all()).map(({ id }) => id)).toEqual(['boss', 'writer']);
});

test('it delegates with files, and reads, resets, exports and deletes what that left', async () => {
  await client.threads.put('t', { title: 'Café' });
  model.reply = calling('write_deliverable', { name: 'brief.md', content: 'March' });
  const first = { ...to('t', 'Write.'), files: [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('plum') }] };
  const { id, session } = await client.delegate(first, { idempotencyKey: 'k' });
  expect((await client.delegate(first, { idempotencyKey: 'k' })).id).toBe(id);
  const second = await client.delegate({ ...to('t', 'Again.'), files: [{ session: session.id, name: 'brief.md' }] });
  expect(second).toMatchObject({ status: 'completed', output: 'done', session: { turn: 2, turnsSent: 1 } });

  expect(JSON.stringify(await client.runs.context('t', second.id))).toContain('plum');
  const types = (await client.sessions.timeline('t', session.id, { run: id, limit: 2 }).all()).map(({ type }) => type);
  expect(types).toEqual(['started', 'step', 'tool_result', 'deliverable', 'step', 'ended']);
  expect(await client.sessions.deliverables('t', session.id).all()).toMatchObject([{ name: 'brief.md', version: 1 }]);
  expect(await (await client.sessions.download('t', session.id, 'brief.md')).text()).toBe('March');
  await client.sessions.reset('t', session.id, { wait: 25 });
  expect(await client.sessions.get('t', session.id)).toMatchObject({ turns: 0 });
  expect(await client.sessions.list('t').all()).toMatchObject([{ id: session.id }]);
  expect((await Array.fromAsync(client.threads.export('t'))).at(-1).type).toBe('end');
  expect(await client.threads.list({ agent: 'boss' }).all()).toMatchObject([{ id: 't', title: 'Café' }]);
  await client.threads.delete('t');
  await expect(client.threads.get('t')).rejects.toMatchObject({ code: 'thread_not_found' });
});

test("it follows an orchestrator's run, and finds its child", async () => {
  model.reply = calling('write', { prompt: 'Below.' });
  const types = [];
  const onEvent = ({ type }) => type === 'delta' || types.push(type);
  const run = await client.sendMessage({ thread: 'tree', agent: 'boss', prompt: 'Go.' }, { onEvent });
  expect(types).toEqual(['started', 'step', 'tool_result', 'step', 'ended']);
  expect(await client.runs.list('tree', { parentRun: run.id }).all()).toMatchObject([{ prompt: 'Below.' }]);
  expect(run.treeUsage.inputTokens).toBeGreaterThan(run.usage.inputTokens);
});

test('its deltas give the text across a reconnect, and an abort cancels the run', async () => {
  const connected = Promise.withResolvers<void>();
  async function* text() {
    yield 'One, ';
    await connected.promise;
    yield 'two.';
    await new Promise(() => {});
  }
  model.reply = () => ({ text: text() });
  let connections = 0;
  const counting = (url, init) => {
    if (String(url).endsWith('/events') && ++connections === 2) connected.resolve();
    return fetch(url, init);
  };
  const stop = new AbortController();
  let draft = '';
  const onEvent = (event) => {
    if (event.type === 'delta') draft = draft.slice(0, event.offset) + event.text;
    if (draft === 'One, two.') stop.abort(new Error('Enough'));
  };
  const watcher = new SubthreadClient({ url: stack.url, key: stack.key, fetch: counting });
  await expect(watcher.delegate(to('live', 'Count.'), { onEvent, signal: stop.signal })).rejects.toThrow('Enough');
  const [{ id }] = await client.runs.list('live').all();
  expect(await client.runs.wait('live', id)).toMatchObject({ status: 'cancelled', output: 'One, two.' });
});

test('it follows a run to its end past entries that the release did not have', async () => {
  model.reply = () => ({ text: '', finish: 'refusal' });
  const run = await client.delegate(to('refused', 'No.'), { onEvent() {} });
  expect(run).toMatchObject({ status: 'failed', error: { code: 'content_refused' } });
});

test('its tools for the AI SDK and for LangChain share a session', async () => {
  const { write } = await aiSdk.subthreadTools(client, { parent: 'boss', thread: 'tools' });
  const result = await write.execute({ prompt: 'One.' }, { toolCallId: 'call_1', messages: [] });
  expect(result).toMatchObject({ status: 'completed', output: 'ok' });
  const [tool] = await langchain.subthreadTools(client, { parent: 'boss', thread: 'tools' });
  const { artifact } = await tool.invoke({ type: 'tool_call', id: 'call_2', name: 'write', args: { prompt: 'Two.' } });
  expect(artifact.session.turn).toBe(2);
});
