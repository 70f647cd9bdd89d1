import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as z from 'zod';
import { scan } from '../api/service.ts';
import { call, startWorld } from '../worker/world.ts';

const world = await startWorld();
const { model, tools } = world;

/** Has the helper make these calls in one step, and returns what the model then read. */
async function use(api, ...calls) {
  model.reply = ({ results }) => (results.length > 0 ? 'done' : { calls });
  const run = await api.delegate('t', 'use your tools');
  expect(run.status).toBe('completed');
  return { run, results: model.requests.at(-1).results };
}

describe('an HTTP tool', () => {
  it('is sent its input, the ids and its secret headers, and its result stays in the session', async () => {
    const look = tools.tool('look', ({ body }) => `saw ${body.query}`, { headers: { 'X-Token': 'hunter2' } });
    const api = await world.hire({ tools: [look.config] });
    const { run } = await use(api, call('look', { query: 'été' }), call('look', { query: 'hiver' }));
    const [first, second] = look.calls.map(({ headers }) => headers);
    expect(first).toMatchObject({
      'x-token': 'hunter2',
      'x-workspace-id': api.minted.workspace,
      'x-thread-id': 't',
      'x-run-id': run.id,
    });
    expect(first['idempotency-key']).not.toBe(second['idempotency-key']);
    expect(JSON.stringify(await scan(world.stack))).not.toContain('hunter2');

    model.reply = () => 'ok';
    const later = await api.delegate('t', 'what did you see?');
    expect(model.requests.at(-1).text).toMatch(/saw été.*saw hiver/s);
    expect((await api.context(later)).messages.map(({ role }) => role).join()).toBe(
      'user,assistant,tool,assistant,user',
    );
  });

  it('gives the model an error result for each way of failing', async () => {
    const target = tools.serve(() => 'followed');
    const failing = {
      broken: [({ response }) => void response.writeHead(500).end('out of ink'), 'HTTP 500: out of ink'],
      moved: [({ response }) => void response.writeHead(307, { location: target.url }).end(), 'redirects are not'],
      cut: [({ response }) => void response.destroy(), 'broke off'],
      huge: [() => 'x'.repeat(9 * 2 ** 20), 'over 8 MiB'],
      silent: [() => {}, 'no answer within 3 s'],
    } as const;
    const configs = Object.entries(failing).map(([name, [handler]]) => tools.tool(name, handler).config);
    const api = await world.hire({ tools: configs, limits: { toolTimeoutSeconds: 3 } });
    const { results } = await use(api, ...Object.keys(failing).map((name) => call(name)));
    expect(results).toMatchObject(
      Object.values(failing).map(([, said]) => ({ isError: true, text: expect.stringContaining(said) })),
    );
    expect(target.calls).toEqual([]);
  });

  it("cannot reach the stack's own storage, by address or by name", async () => {
    const { dynamodb, sqs } = world.stack.settings.endpoints;
    const urls = [dynamodb, sqs.replace('127.0.0.1', 'localhost')];
    const api = await world.hire({ tools: urls.map((url, n) => tools.tool(`t${n}`, () => '', { url }).config) });
    const { results } = await use(api, call('t0'), call('t1'));
    for (const { text } of results) expect(text).toContain("the service's own storage");
  });

  it('has a binary reply kept as a deliverable', async () => {
    const headers = { 'content-type': 'application/zip', 'content-disposition': 'attachment; filename="all.zip"' };
    const pack = tools.tool('pack', ({ response }) => void response.writeHead(200, headers).end('PK\0'));
    const api = await world.hire({ tools: [pack.config] });
    const { run, results } = await use(api, call('pack'));
    expect(results[0].text).toMatch(/^Saved "all.zip" \(version 1, application\/zip, 3 bytes\)\.\n.*not read/);
    expect(run.warnings).toEqual([expect.stringContaining('"all.zip" is in a format that is not read')]);
    expect(await api.download(run.deliverables[0])).toBe('PK\0');
  });
});

describe('an MCP server', () => {
  /** Made with the official SDK. It keeps a session for each client, and counts in it. */
  async function startMcp() {
    const sessions = new Map<string, StreamableHTTPServerTransport>();
    const headers = [];
    const open = async () => {
      let count = 0;
      const text = (text: string) => ({ content: [{ type: 'text' as const, text }] });
      const mcp = new McpServer({ name: 'test', version: '1' });
      mcp.registerTool('math.add', { inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) => text(`${a + b}`));
      mcp.registerTool('count', {}, () => text(`count ${++count}`));
      mcp.registerTool('draw', {}, () => ({ content: [{ type: 'image', mimeType: 'image/png', data: btoa('dots') }] }));
      mcp.registerTool('fail', {}, () => Promise.reject(new Error('out of order')));
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => void sessions.set(id, transport),
        onsessionclosed: (id) => void sessions.delete(id),
      });
      await mcp.connect(transport);
      return transport;
    };
    const server = createServer(async (request, response) => {
      headers.push(request.headers);
      const transport = sessions.get(String(request.headers['mcp-session-id'])) ?? (await open());
      await transport.handleRequest(request, response);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const close = () => void server.close().closeAllConnections();
    onTestFinished(close);
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
    return { config: { type: 'mcp', url }, headers, sessions, close };
  }

  it('has its tools offered under legal names, and called', async () => {
    const mcp = await startMcp();
    const api = await world.hire({ tools: [{ ...mcp.config, headers: { Authorization: 'Bearer secret' } }] });
    const calls = [call('math_add', { a: 1, b: 2 }), call('math_add', { a: 'one' }), call('fail'), call('draw')];
    const { run, results } = await use(api, ...calls);
    expect(results).toMatchObject([
      { text: '3', isError: false },
      { isError: true },
      { text: 'out of order', isError: true },
      { text: expect.stringContaining('Saved "draw.png"') },
    ]);
    expect(await api.download(run.deliverables[0])).toBe('dots');
    expect(mcp.headers.map(({ authorization }) => authorization)).toEqual(mcp.headers.map(() => 'Bearer secret'));
  });

  it('keeps one session across the steps of a run, and closes it after', async () => {
    const mcp = await startMcp();
    const api = await world.hire({ tools: [{ ...mcp.config, allow: ['count'] }] });
    model.reply = ({ results }) => (results[0]?.text === 'count 2' ? 'done' : { calls: [call('count')] });
    await api.delegate('t', 'count');
    expect(model.requests.map(({ tools }) => tools.map(({ name }) => name).join())).toEqual(Array(3).fill('count'));
    expect(mcp.sessions.size).toBe(0);
  });

  it('keeps its tools apart from others of the same name', async () => {
    const own = tools.tool('count', () => 'from http');
    const api = await world.hire({ tools: [{ ...(await startMcp()).config, allow: ['count'] }, own.config] });
    model.reply = ({ tools, results }) =>
      results.length > 0 ? 'done' : { calls: tools.map(({ name }) => call(name)) };
    await api.delegate('t', 'count');
    expect(model.requests[1].results.map(({ text }) => text)).toEqual(['from http', 'count 1']);
  });

  it('costs a run only its own tools when it is down, and the timeline says so', async () => {
    const mcp = await startMcp();
    mcp.close();
    const api = await world.hire({ tools: [mcp.config] });
    const run = await api.delegate('t', 'hello');
    expect(run.status).toBe('completed');
    expect((await api.timeline(run))[1].warnings).toEqual([expect.stringContaining('were not offered')]);
  });
});

describe('an endpoint agent', () => {
  const note = (text: string) => ({ name: 'note.txt', mediaType: 'text/plain', data: btoa(text) });

  it('is sent the history and the latest deliverables when shared, and neither when isolated', async () => {
    const service = tools.serve(({ body }) => ({ output: `did ${body.prompt}`, deliverables: [note(body.prompt)] }));
    const api = await world.hire({ endpoint: { url: service.url, headers: { 'X-Token': 'secret' } } });
    for (const prompt of ['a', 'b']) await api.delegate('t', prompt);
    const run = await api.delegate('t', 'c', { files: [{ ...note('input'), name: 'in.txt' }] });
    expect(run).toMatchObject({ output: 'did c', session: { turnsSent: 2 }, deliverables: [{ version: 3 }] });
    expect(service.calls[2].headers).toMatchObject({ 'x-token': 'secret', 'idempotency-key': run.id });
    expect(service.calls[2].body).toMatchObject({
      files: [{ name: 'in.txt', data: btoa('input') }],
      history: ['a', 'b'].map((prompt) => ({ prompt, output: `did ${prompt}` })),
      deliverables: [{ ...note('b'), version: 2 }],
    });

    for (const prompt of ['d', 'e']) await api.delegate('t', prompt, { attachment: 'isolated' });
    expect(service.calls[4].body).toEqual({ prompt: 'e', files: [], history: [], deliverables: [] });
  });

  it('is sent a bounded history, and the receipt counts the turns left out', async () => {
    const service = tools.serve(() => ({ output: 'word '.repeat(500) }));
    const api = await world.hire({ endpoint: { url: service.url }, contextTokens: 2_000 });
    for (const n of [1, 2, 3, 4, 5]) await api.delegate('t', `turn ${n}`);
    const { session } = await api.delegate('t', 'turn 6');
    const { history } = service.calls[5].body;
    expect(history.at(-1).prompt).toBe('turn 5');
    expect(history.length).toBeLessThan(4);
    expect(session).toMatchObject({ turnsSent: history.length, turnsOmitted: 5 - history.length });
  });

  it('is tried again after a 503, and fails the run with the cause after a wrong answer', async () => {
    const answers = [
      ({ response }) => void response.writeHead(503).end(),
      () => ({ output: 'ok' }),
      () => ({ text: 1 }),
    ];
    const service = tools.serve((call) => answers.shift()(call));
    const api = await world.hire({ endpoint: { url: service.url } });
    expect((await api.delegate('t', 'one')).output).toBe('ok');
    expect((await api.delegate('t', 'two')).error).toMatchObject({
      code: 'endpoint_failed',
      detail: expect.stringContaining('output'),
      retryable: false,
    });
  });
});

describe('deliverables', () => {
  const write = (name: string, content: string) => call('write_deliverable', { name, content });
  const edit = (name: string, find: string, replace: string) => call('edit_deliverable', { name, find, replace });

  it('are written, edited, read and listed, and a wrong call changes nothing', async () => {
    const api = await world.hire({ tools: [{ type: 'deliverables' }] });
    const name = 'résumé #1?.md';
    const { run, results } = await use(
      api,
      write(name, 'a b b'),
      edit(name, 'a', '$&c'),
      edit(name, 'b', 'd'),
      edit('other.md', 'a', 'b'),
      write('../up', 'text'),
      call('read_deliverable', { name, version: 1 }),
      call('read_deliverable', { name, version: 9 }),
      call('read_deliverable'),
    );
    expect(results.map(({ isError }) => isError)).toEqual([false, false, true, true, true, false, true, false]);
    expect(results[2].text).toContain('stands 2 times');
    expect(results[5].text).toBe('a b b');
    expect(results[7].text).toContain('version 2');
    expect(run.deliverables).toMatchObject([{ name, version: 2, mediaType: 'text/markdown' }]);
    expect(await api.download(run.deliverables[0])).toBe('$&c b b');
  });

  it('pass from one child to another by reference, within a thread only', async () => {
    const api = await world.hire({ tools: [{ type: 'deliverables' }] });
    model.reply = ({ prompt, results, text }) => {
      if (prompt === 'write') return results.length > 0 ? 'done' : { calls: [write('a.md', 'the draft')] };
      if (prompt.endsWith('review')) return text.includes('the draft') ? 'read it' : 'got nothing';
      if (results.length === 0) return { calls: [call('shared', { prompt: 'write' })] };
      const { output, deliverables } = JSON.parse(results[0].text);
      const review = (files) => call('isolated', { prompt: 'review', files });
      return output === 'done' ? { calls: [review(deliverables), review([{ name: 'lost.md' }])] } : output;
    };
    expect((await api.message('t', 'go')).output).toBe('read it');
    expect(model.requests.at(-1).results[1]).toMatchObject({ isError: true, text: expect.stringContaining('lost.md') });

    const files = [{ session: (await api.runs('t'))[1].session.id, name: 'a.md' }];
    const body = { parent: 'boss', attachment: 'isolated', prompt: 'review', files };
    expect((await api.delegate('t', 'review', body)).output).toBe('read it');
    expect(await api.outcome('POST', '/threads/other/delegations', body)).toMatch(/^404/);
  });
});
