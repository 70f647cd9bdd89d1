import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { call, POLL, startWorld } from '../worker/world.ts';

const world = await startWorld();
const { model, tools } = world;

/** Has the helper make each list of calls as one step, and returns all that the model read. */
async function use(api, ...steps) {
  model.reply = () => (steps.length > 0 ? { calls: steps.shift() } : 'done');
  const run = await api.delegate('t', 'use your tools');
  expect(run.status).toBe('completed');
  return { run, texts: model.requests.splice(0).flatMap(({ results }) => results.map(({ text }) => text)) };
}

const answer =
  (headers, body) =>
  ({ response }) =>
    void response.writeHead(200, headers).end(body);

async function useAll(handlers) {
  const served = handlers.map((handler, n) => tools.tool(`t${n}`, handler).config);
  return use(
    await world.hire({ tools: served }),
    served.map(({ name }) => call(name)),
  );
}

describe("an HTTP tool's reply", () => {
  it('is asked for uncompressed, by a client that names itself', async () => {
    const { texts } = await useAll([({ headers }) => `${headers['accept-encoding']} ${headers['user-agent']}`]);
    expect(texts).toEqual(['identity subthread']);
  });

  it('is kept under its encoded file name, or else named after its tool', async () => {
    const disposition = "attachment; filename*=utf-8''r%C3%A9sum%C3%A9%201.pdf";
    const { run } = await useAll([
      answer({ 'content-type': 'application/pdf', 'content-disposition': disposition }, '%PDF'),
      answer({ 'content-type': 'application/octet-stream' }, Buffer.from([0x89, 0xff, 0])),
    ]);
    expect(run.deliverables.map(({ name }) => name).sort()).toEqual(['résumé 1.pdf', 't1.bin']);
  });

  it('with no media type is text if it is UTF-8, and else a deliverable', async () => {
    const { run, texts } = await useAll([answer({}, 'été'), answer({}, Buffer.from([0, 0xff, 0xfe, 1]))]);
    expect(texts[0]).toBe('été');
    expect(run.deliverables).toMatchObject([{ name: 't1.bin', mediaType: 'application/octet-stream', size: 4 }]);
  });
});

it('hides a secret header that a tool, an MCP server or an endpoint quotes in its refusal', async () => {
  const refuse = ({ headers, response }) =>
    void response.writeHead(401).end(`v1 refuses ${headers.authorization.slice(7)} and ${headers['x-key']}`);
  const headers = { Authorization: 'Bearer plum-token', 'X-Key': 'pear-key', 'X-Version': '1' };
  const said = 'v1 refuses [hidden] and [hidden]';
  const mcp = { type: 'mcp', url: tools.serve(refuse).url, headers };
  const api = await world.hire({ tools: [tools.tool('look', refuse, { headers }).config, mcp] });
  const { run, texts } = await use(api, [call('look')]);
  expect(texts).toEqual([`HTTP 401: ${said}`]);
  const { items } = await api.ok('GET', `/threads/t/sessions/${run.session.id}/timeline`);
  expect(items[1].warnings).toEqual([expect.stringContaining(said)]);
  expect(JSON.stringify(items)).not.toMatch(/plum|pear/);

  const other = await world.hire({ endpoint: { url: tools.serve(refuse).url, headers } });
  expect((await other.delegate('t', 'go')).error.detail).toContain(said);
});

it('takes an endpoint answer that starts with a byte order mark and holds a large file', async () => {
  const file = { name: 'big.bin', mediaType: 'application/zip', data: Buffer.alloc(5 * 2 ** 20).toString('base64') };
  const body = `\uFEFF${JSON.stringify({ output: 'été', deliverables: [file] })}`;
  const api = await world.hire({ endpoint: { url: tools.serve(answer({}, body)).url } });
  expect(await api.delegate('t', 'go')).toMatchObject({ output: 'été', deliverables: [{ size: 5 * 2 ** 20 }] });
});

it('reads a bounded number of small deliverables for an endpoint, and names the rest', async () => {
  const file = (name) => ({ name, mediaType: 'text/plain', data: btoa('a') });
  const service = tools.serve(({ body }) => ({
    output: 'ok',
    deliverables: Array.from({ length: Number(body.prompt) }, (_, n) => file(`${body.prompt}-${n}`)),
  }));
  const api = await world.hire({ endpoint: { url: service.url } });
  for (const count of ['20', '19', '12', '0']) await api.delegate('t', count);
  expect(service.calls[3].body.deliverables.map(({ data }) => Boolean(data))).toEqual([false, ...Array(50).fill(true)]);
});

it('does not claim that an endpoint was sent the summary that a model left', async () => {
  const api = await world.hire({ contextTokens: 2_000 });
  for (const n of [1, 2, 3]) await api.delegate('t', `turn ${n} `.repeat(400));
  const service = tools.serve(() => ({ output: 'ok' }));
  await api.ok('PUT', '/agents/helper', { endpoint: { url: service.url } });
  const { session } = await api.delegate('t', 'and now?');
  expect(session).toMatchObject({ turnsSent: service.calls[0].body.history.length, turnsSummarized: 0 });
  expect(session.turnsSent + session.turnsOmitted).toBe(3);
});

it('lets a model revise the text that it saved, whatever media type it gave', async () => {
  const name = 'run.sh';
  const { texts } = await use(await world.hire({ tools: [{ type: 'deliverables' }] }), [
    call('write_deliverable', { name, content: 'echo a', mediaType: 'application/x-sh' }),
    call('edit_deliverable', { name, find: 'a', replace: 'b' }),
    call('read_deliverable', { name }),
  ]);
  expect(texts[2]).toBe('echo b');
});

describe('an MCP server', () => {
  const hire = (handler) =>
    world.hire({ tools: [{ type: 'mcp', url: tools.serve(handler).url }], limits: { toolTimeoutSeconds: 10 } });

  it.each(['json', 'sse'] as const)('of the stateless revision is called, and answers in %s', async (responseMode) => {
    const handler = createMcpHandler(
      () => {
        const server = new McpServer({ name: 'test', version: '1' });
        server.registerTool('shout', { inputSchema: z.object({ word: z.string() }) }, ({ word }) => ({
          content: [{ type: 'text', text: word.toUpperCase() }],
        }));
        return server;
      },
      { legacy: 'reject', responseMode },
    );
    const api = await hire(async ({ body, headers, response }) => {
      const request = new Request('http://localhost/', { method: 'POST', headers, body: JSON.stringify(body) });
      const reply = await handler.fetch(request);
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    });
    expect((await use(api, [call('shout', { word: 'été' })])).texts).toEqual(['ÉTÉ']);
  });

  /** Written from the 2025 specification, with no SDK. It leaves each event stream open, which that allows. */
  const plain =
    (more = {}) =>
    ({ body: { id, method }, response }) => {
      if (id === undefined) return void response.writeHead(202).end();
      const result = {
        initialize: {
          protocolVersion: '2025-03-26',
          capabilities: { tools: {} },
          serverInfo: { name: 'a', version: '1' },
        },
        'tools/list': { tools: [{ name: 'now', inputSchema: { type: 'object' } }] },
        'tools/call': { content: [{ type: 'text', text: 'noon' }] },
      }[method];
      const message = { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'no' } }) };
      response.writeHead(200, { 'content-type': 'text/event-stream', ...more });
      response.write(`: hello\r\n\r\ndata: ${JSON.stringify(message)}\r\n\r\n`);
    };

  it('is heard without closing its event streams, which are closed with the run', async () => {
    const responses = [];
    const api = await hire((request) => {
      responses.push(request.response);
      plain()(request);
    });
    expect((await use(api, [call('now')])).texts).toEqual(['noon']);
    await expect.poll(() => responses.filter(({ closed }) => !closed).length, POLL).toBe(0);
  });

  it('has an event stream that is too long or cut told to the model', async () => {
    const api = await hire((request) => {
      const { body, response } = request;
      if (body.method !== 'tools/call') return plain()(request);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      if (body.params.arguments.long) response.end(`data: ${'x'.repeat(9 * 2 ** 20)}`);
      else response.write('data: ', () => response.destroy());
    });
    const { texts } = await use(api, [call('now', { long: true }), call('now')]);
    expect(texts).toEqual([expect.stringContaining('over 8 MiB'), expect.stringContaining('broke off')]);
  });

  it('is spoken to in the older revision when it refuses the newer', async () => {
    const error = { code: -32022, message: 'Unsupported protocol version', data: { supported: ['2025-03-26'] } };
    const api = await hire((request) =>
      request.body.method === 'server/discover' ? { jsonrpc: '2.0', id: request.body.id, error } : plain()(request),
    );
    expect((await use(api, [call('now')])).texts).toEqual(['noon']);
  });

  it('is connected to again after it has lost the session', async () => {
    let calls = 0;
    let session = 'first';
    const api = await hire((request) => {
      if (request.body.method === 'tools/call' && ++calls === 1) session = 'second';
      const given = request.headers['mcp-session-id'];
      if (request.body.method !== 'initialize' && given !== session) {
        return void request.response.writeHead(given ? 404 : 400).end();
      }
      plain({ 'mcp-session-id': session })(request);
      request.response.end();
    });
    expect((await use(api, [call('now')], [call('now')])).texts).toEqual([expect.stringContaining('404'), 'noon']);
  });
});
