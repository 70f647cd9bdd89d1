import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { POLL, slowText, startDoors } from './doors.ts';

const ALLOWED = 'https://app.example';
const { stack, api, model, get, runs } = await startDoors({ env: { SUBTHREAD_BROWSER_ORIGINS: ALLOWED } });
const info = { name: 'test', version: '1' };
const textOf = ({ content }) => content.flatMap(({ text }) => text ?? []).join('\n');

const CLIENTS = {
  '2026-07-28': {
    create: () => new v2.Client(info, { versionNegotiation: { mode: 'auto' } }),
    Transport: v2.StreamableHTTPClientTransport,
    call: (client, params, options) => client.callTool(params, options),
  },
  '2025-11-25': {
    create: () => new Client(info),
    Transport: StreamableHTTPClientTransport,
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
};

describe.each(Object.entries(CLIENTS))('the official client of %s', (version, { create, Transport, call }) => {
  async function connect(query = '', { agent = 'boss', headers = {} } = {}) {
    const client = create();
    const transport = new Transport(new URL(`${stack.url}/v1/agents/${agent}/mcp?${query}`), {
      requestInit: { headers: { Authorization: `Bearer ${stack.key}`, ...headers } },
    });
    await client.connect(transport);
    onTestFinished(() => client.close());
    expect(transport.protocolVersion).toBe(version);
    return {
      tools: async () => (await client.listTools()).tools,
      call: (name: string, input: object, { _meta, ...options } = {}) =>
        call(client, { name, arguments: input, _meta }, options),
    };
  }
  const own = (name: string) => `${name}-${version}`;

  test('sees a tool for each attachment, with schemas that any provider takes', async () => {
    const tools = await (await connect()).tools();
    expect(tools.map(({ name }) => name)).toEqual(['isolated', 'shared', 'writer', 'get_result']);
    expect(tools[0].description).toMatch(/cannot see your conversation.*remembers nothing/);
    expect(Object.keys(tools[1].inputSchema.properties)).toEqual(['prompt', 'files', 'thread']);
    expect(JSON.stringify(tools)).not.toMatch(/anyOf|oneOf|pattern|\$ref/);
    const bound = await (await connect('thread=t')).tools();
    expect(Object.keys(bound[1].inputSchema.properties)).toEqual(['prompt', 'files']);
  });

  test('reaches the same shared session by URL, header, _meta and the HTTP API', async () => {
    const thread = own('same');
    await api.delegate(thread, 'http');
    await (await connect(`thread=${thread}`)).call('shared', { prompt: 'url', thread: 'default' });
    await (await connect('thread=no', { headers: { 'X-Thread-Id': thread } })).call('shared', { prompt: 'header' });
    const client = await connect('thread=no');
    const result = await client.call('shared', { prompt: 'meta' }, { _meta: { thread } });
    expect(model.requests.at(-1).prompts).toEqual(['http', 'url', 'header', 'meta']);
    expect(result).toMatchObject({
      content: [{ type: 'text', text: 'ok' }],
      structuredContent: { thread, status: 'completed', session: { turn: 4, reason: 'resumed' } },
    });
    await client.call('isolated', { prompt: 'alone' }, { _meta: { 'subthread/thread': thread } });
    expect(model.requests.at(-1).prompts).toEqual(['alone']);
    expect(await runs(thread)).toHaveLength(5);
  });

  test('reaches a thread whose id has a "+" by a URL that does not encode it', async () => {
    const thread = own('+33612345678');
    const result = await (await connect(`thread=${thread}`)).call('shared', { prompt: 'url' });
    expect(result.structuredContent).toMatchObject({ thread, status: 'completed' });
  });

  test('may write null for the fields of a file that it leaves out', async () => {
    const files = [{ name: 'a.txt', mediaType: 'text/plain', data: btoa('plum'), session: null, version: null }];
    await (await connect()).call('shared', { prompt: 'Read.', files });
    expect(model.requests[0].text).toContain('plum');
  });

  test('with no thread is given a handle, and cannot invent one', async () => {
    const client = await connect();
    const first = await client.call('shared', { prompt: 'one' });
    const { thread } = first.structuredContent;
    expect(textOf(first)).toContain(thread);
    await client.call('shared', { prompt: 'two', thread });
    await client.call('shared', { prompt: 'apart', thread: null, files: null });
    await api.ok('PUT', '/threads/default');
    for (const invented of ['default', `mcp-${'0'.repeat(32)}`]) {
      const result = await client.call('shared', { prompt: 'three', thread: invented });
      expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining('did not issue')]);
    }
    expect(model.requests.map(({ prompts }) => prompts)).toEqual([['one'], ['one', 'two'], ['apart']]);
  });

  test('is sent progress, then a handle that get_result takes in its own thread only', async () => {
    const reply = slowText();
    model.reply = () => reply;
    const progress = [];
    const onprogress = ({ message }) => progress.push(message);
    const hasty = await connect(`thread=${own('long')}&wait=0.1`);
    const unfinished = await hasty.call('shared', { prompt: 'Go.' }, { onprogress });
    const { handle } = unfinished.structuredContent;
    expect(unfinished.isError).toBe(false);
    expect(textOf(unfinished)).toContain(`get_result with the handle "${handle}"`);
    expect(progress[0]).toContain(handle);
    expect((await (await connect('thread=other')).call('get_result', { handle })).isError).toBe(true);

    progress.length = 0;
    const result = (await connect(`thread=${own('long')}`)).call('get_result', { handle }, { onprogress });
    await expect.poll(() => progress, POLL).toContain('Started');
    reply.say('At last.');
    reply.end();
    expect(textOf(await result)).toBe('At last.');
    expect(model.requests).toHaveLength(1);
  });

  test('gets deliverables as links, and can hand one on', async () => {
    const client = await connect(`thread=${own('files')}`);
    const saved = await client.call('writer', { prompt: '/call write_deliverable {"name":"a b.md","content":"plum"}' });
    const link = saved.content.find(({ type }) => type === 'resource_link');
    expect(await (await get(link.uri)).text()).toBe('plum');
    const files = [{ name: link.name, session: saved.structuredContent.session.id }];
    await client.call('isolated', { prompt: 'Read.', files });
    expect(model.requests[0].text).toContain('plum');
  });

  test('is told the cause of bad input, a failed run, a wrong tool, agent or key', async () => {
    const client = await connect(`thread=${own('bad')}`);
    model.reply = () => ({ fault: 'auth' });
    for (const [name, input, cause] of [
      ['shared', { prompt: ' ' }, 'prompt: is blank'],
      ['shared', {}, 'prompt: is required'],
      ['shared', { prompt: 'a', files: [{ name: 'a' }] }, 'files[0]'],
      ['shared', { prompt: 'Go.' }, 'provider_denied'],
      ['get_result', { handle: 'x' }, 'handle: '],
    ]) {
      const result = await client.call(name, input);
      expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining(cause)]);
    }
    await expect(client.call('nobody', { prompt: 'a' })).rejects.toThrow('nobody');
    await expect(connect('', { agent: 'ghost' })).rejects.toThrow('there is no agent');
    await expect(connect('', { headers: { Authorization: 'Bearer x' } })).rejects.toThrow(/unknown or revoked|401/);
  });
});

describe('on the wire', () => {
  const post = (body, headers = {}) => api.call('POST', '/agents/boss/mcp', body, headers);
  const toolCall = (prompt: string, _meta: object) => ({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'shared', arguments: { prompt }, _meta },
  });
  const resultOf = ({ text }) => JSON.parse(text.trim().split('data: ').at(-1)).result;
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };

  test('overlapping calls with one transport session and request id each get their own answer', async () => {
    const both = Promise.withResolvers<void>();
    model.reply = async ({ prompt }) => {
      if (model.requests.length === 2) both.resolve();
      await both.promise;
      return `For ${prompt}`;
    };
    const answers = await Promise.all(
      ['ann', 'bob'].map((thread) => post(toolCall(thread, { thread }), { 'Mcp-Session-Id': 'one' })),
    );
    expect(answers.map((answer) => textOf(resultOf(answer)))).toEqual(['For ann', 'For bob']);
  });

  test('a request id is no key, but _meta.idempotencyKey is', async () => {
    for (const idempotencyKey of [undefined, undefined, 'k', 'k']) {
      await post(toolCall('Go.', { thread: 'keys', idempotencyKey }));
    }
    expect(await runs('keys')).toHaveLength(3);
  });

  test("only an allowed origin's page may call, or the service's own on loopback", async () => {
    const origins = [ALLOWED, new URL(stack.url).origin, 'https://other.example', 'http://127.0.0.1:1', 'null'];
    const answers = await Promise.all(origins.map((Origin) => post(ping, { Origin })));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 403, 403, 403]);
  });

  test('errors are JSON-RPC, a notification is accepted, and there is no stream or session', async () => {
    expect((await post('{')).body).toMatchObject({ jsonrpc: '2.0', error: { code: -32700 } });
    for (const body of [{}, [ping]]) {
      expect(await post(body)).toMatchObject({ status: 400, body: { error: { code: -32600 } } });
    }
    expect(await post({ jsonrpc: '2.0', method: 'notifications/initialized' })).toMatchObject({
      status: 202,
      text: '',
    });
    for (const method of ['GET', 'DELETE']) expect((await api.call(method, '/agents/boss/mcp')).status).toBe(405);
  });

  test('an attachment may be called constructor or get_result', async () => {
    await api.ok('PUT', '/agents/odd', {});
    for (const id of ['constructor', 'get_result']) {
      await api.ok('PUT', `/agents/odd/attachments/${id}`, { target: 'helper', description: 'd' });
    }
    const { tools } = resultOf(await api.call('POST', '/agents/odd/mcp', { ...ping, method: 'tools/list' }));
    expect(tools.map(({ name }) => name)).toEqual(['constructor', 'get_result', 'getResult']);
  });
});
