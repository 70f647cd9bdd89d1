import { once } from 'node:events';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseJson } from '../../../shared/contract/json.ts';
import { PROVIDERS } from '../../support/providers/index.ts';
import { call, POLL, startWorld } from '../worker/world.ts';

const world = await startWorld();
const { model, tools } = world;

const ID = '1311768467463790321';
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const listed = (name, more = {}) => ({ name, description: `The tool ${name}.`, inputSchema: object({}), ...more });
const many = (count, prefix = 'tool') => Array.from({ length: count }, (_, n) => listed(`${prefix}${n}`));
const said = (text) => ({ content: [{ type: 'text', text }] });

const imagesIn = ({ messages }) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'file');

/** A server with no SDK, so that it can say what an SDK would refuse to. `list` may be a function of the cursor. */
function mcp(list, answer = ({ name }) => said(`${name} ran`), { events = false } = {}) {
  const calls = [];
  const { url } = tools.serve(async ({ body: { id, method, params }, raw, response }) => {
    if (id === undefined) return void response.writeHead(202).end();
    if (method === 'tools/call') calls.push({ ...params, raw });
    const serverInfo = { name: 'a', version: '1' };
    const result = await {
      initialize: () => ({
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo,
        instructions: null,
      }),
      'tools/list': () => (Array.isArray(list) ? { tools: list, nextCursor: null } : list(params?.cursor)),
      'tools/call': () => answer(params),
    }[method]?.();
    const message = { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'no' } }) };
    if (!events) return message;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`id: 1\ndata:\n\ndata: ${JSON.stringify(message)}\n\n`);
  });
  return { config: { type: 'mcp', url }, calls };
}

/** Has an agent make these calls in one step. */
async function use(agent, calls, provider = model) {
  provider.requests.length = 0;
  provider.reply = ({ messages }) => (messages.length > 1 ? 'done' : { calls });
  const api = await world.hire({ ...agent, model: provider.model });
  const run = await api.delegate('t', 'use your tools');
  expect(run).toMatchObject({ status: 'completed', output: 'done' });
  const [first, last] = provider.requests;
  const results = last.messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'result');
  const { warnings = [] } = (await api.timeline(run))[1];
  const names = first.tools.map(({ name }) => name);
  return { api, run, first, last, names, results, texts: results.map(({ text }) => text), warnings };
}

describe('input', () => {
  const inputSchema = object(
    { amount: { type: 'number', maximum: 100 }, note: { type: 'string' }, due: { type: ['string', 'null'] } },
    { required: ['amount'], additionalProperties: false },
  );
  const KINDS = {
    HTTP(inputSchema) {
      const { config, calls } = tools.tool('refund', () => 'refund ran', { inputSchema });
      return { config, inputs: () => calls.map(({ body }) => body) };
    },
    MCP(inputSchema) {
      const { config, calls } = mcp([listed('refund', { inputSchema })]);
      return { config, inputs: () => calls.map((one) => one.arguments) };
    },
  };

  it.each(Object.keys(KINDS))('to an %s tool is checked, less the nulls that stand for nothing', async (kind) => {
    const { config, inputs } = KINDS[kind](inputSchema);
    const given = [{ amount: '99999', evil: 1 }, { amount: 99999 }, { amount: 5, note: null, due: null }];
    const { results } = await use(
      { tools: [config] },
      given.map((input) => call('refund', input)),
    );
    expect(results).toMatchObject([
      { isError: true, text: expect.stringMatching(/`evil` is not allowed.*`amount` must be of type number/) },
      { isError: true, text: expect.stringContaining('`amount` must be <= 100') },
      { isError: false },
    ]);
    expect(inputs()).toEqual([{ amount: 5, due: null }]);
  });

  it.each(Object.keys(KINDS))('to an %s tool goes unchecked, with a warning, if its schema is broken', async (kind) => {
    const { config, inputs } = KINDS[kind](object({ amount: { type: 'money', description: 'In cents.' } }));
    const { warnings, first } = await use({ tools: [config] }, [call('refund', { amount: 1 })]);
    expect(inputs()).toEqual([{ amount: 1 }]);
    expect(warnings).toContainEqual(expect.stringMatching(/"refund" was not checked.*money/));
    expect(first.tools[0].inputSchema.properties).toEqual({ amount: { description: 'In cents.' } });
  });

  it('that would hang its check is refused', async () => {
    const { config, inputs } = KINDS.HTTP(object({ code: { pattern: '^(a+)+$' } }));
    const { texts } = await use({ tools: [config] }, [call('refund', { code: `${'a'.repeat(60)}!` })]);
    expect(texts).toEqual([expect.stringContaining('takes too long')]);
    expect(inputs()).toEqual([]);
  });

  it('to a built-in tool or a sub-agent may hold nulls for what it leaves out', async () => {
    const api = await world.hire({ tools: [{ type: 'deliverables' }] });
    const write = call('write_deliverable', { name: 'a.md', content: 'A', mediaType: null });
    model.reply = ({ prompt, results }) => {
      if (results.length > 0) return results.map(({ isError }) => isError).join();
      if (prompt === 'go') return { calls: [call('shared', { prompt: 'write', files: null })] };
      return { calls: [write, call('read_deliverable', { name: null, version: null })] };
    };
    expect((await api.message('t', 'go')).output).toBe('false');
    expect(model.requests.at(-1).results[0].text).toContain('"output":"false,false"');
    for (const { description } of model.requests[0].tools)
      expect(description).toContain('cannot see your conversation');
  });
});

it("takes a delegation's null fields as left out, and keeps the nulls in its metadata", async () => {
  const api = await world.hire();
  const file = { name: 'a.txt', mediaType: 'text/plain', data: btoa('a'), session: null };
  expect(await api.delegate('t', 'hi', { files: null, metadata: null })).toMatchObject({ status: 'completed' });
  const run = await api.delegate('t', 'hi', { files: [file], metadata: { due: null } });
  expect(run).toMatchObject({ status: 'completed', metadata: { due: null } });
});

it.each([false, true])('keeps the digits of arguments and results (event stream: %s)', async (events) => {
  const inputSchema = object({ id: { type: 'integer' }, note: { type: 'string' } });
  const row = parseJson(`{"id":${ID}}`);
  const server = mcp([listed('row', { inputSchema })], () => ({ structuredContent: row }), { events });
  const http = tools.tool('get', () => row, { inputSchema });
  const input = `{"id":${ID},"note":null}`;
  const { texts, last } = await use({ tools: [server.config, http.config] }, [call('row', input), call('get', input)]);
  expect(texts).toEqual([`{"id":${ID}}`, `{"id":${ID}}`]);
  expect(last.raw).not.toContain(String(Number(ID)));
  for (const { raw } of [...server.calls, ...http.calls]) expect(raw).toContain(`{"id":${ID}}`);
});

describe('a list of tools', () => {
  const either = { anyOf: [object({ id: { type: 'integer' } }, { required: ['id'] }), { $ref: '#/$defs/byName' }] };
  const union = { ...either, $defs: { byName: object({ name: { type: 'string' } }, { required: ['name'] }) } };

  it.each(PROVIDERS)('with bad items costs no healthy one on %s', async (name) => {
    const deep = JSON.parse(`${'{"not":'.repeat(100)}{}${'}'.repeat(100)}`);
    const server = mcp([
      null,
      { name: 7 },
      listed('healthy'),
      listed('healthy'),
      listed('mute', { description: null, title: null, annotations: null, outputSchema: null }),
      listed('bare', { inputSchema: null }),
      listed('word', { inputSchema: { type: 'string' } }),
      listed('deep', { inputSchema: deep }),
      listed('huge', { description: 'word '.repeat(200_000) }),
      listed('union', { inputSchema: union }),
    ]);
    const http = tools.tool('own', () => 'own ran', { inputSchema: { type: 'object', ...union } });
    const calls = [call('healthy'), call('mute'), call('union', { name: 'a' }), call('own', { id: 1 }), call('union')];
    const used = await use({ tools: [server.config, http.config] }, calls, world.provider(name));
    expect(used.names).toEqual(['bare', 'healthy', 'mute', 'own', 'union']);
    expect(used.texts).toEqual([
      'healthy ran',
      'mute ran',
      'union ran',
      'own ran',
      expect.stringContaining('required'),
    ]);
    expect(Object.keys(used.first.tools[4].inputSchema.properties)).toEqual(['id', 'name']);
    expect(used.last.tools).toEqual(used.first.tools);
    for (const about of ['no name', 'twice', 'mute', 'bare', 'word', 'deep', 'huge', 'union', 'own']) {
      expect(used.warnings.join()).toContain(about);
    }
  });

  it("is cut to 128 in all, sparing the agent's own tools and the short lists", async () => {
    const own = tools.tool('zed', () => 'zed ran');
    const configs = [mcp(many(300)).config, mcp([listed('small')]).config, own.config];
    const { names, texts, warnings } = await use({ tools: configs }, [call('small'), call('zed'), call('tool0')]);
    expect(names).toHaveLength(128);
    expect(texts).toEqual(['small ran', 'zed ran', 'tool0 ran']);
    expect(warnings).toEqual([
      expect.stringMatching(/128 in all.*"tool126", "tool127"/),
      expect.stringMatching('allow'),
    ]);
  });

  it.each([
    ['fails', () => undefined],
    ['comes round again', () => ({ tools: [], nextCursor: 'next' })],
  ])('keeps its first page when the next %s', async (_, next) => {
    const server = mcp((cursor) => (cursor ? next() : { tools: [listed('first')], nextCursor: 'next' }));
    const { texts, warnings } = await use({ tools: [{ ...server.config, allow: ['first', 'lost'] }] }, [call('first')]);
    expect(texts).toEqual(['first ran']);
    expect(warnings).toEqual([expect.stringContaining('may be missing'), expect.stringContaining('offers no "lost"')]);
  });

  it('leaves a bounded number of warnings', async () => {
    const bad = many(500).map((tool) => ({ ...tool, inputSchema: 1 }));
    const { warnings } = await use({ tools: [mcp([...bad, listed('good')]).config] }, [call('good')]);
    expect(warnings).toHaveLength(11);
    expect(warnings[10]).toContain('490');
  });
});

it('makes one call and gets one result, whatever the blocks of that result are', async () => {
  const hi = { type: 'text', text: 'hi', data: null };
  const cases = [
    [{ content: [hi] }, 'hi'],
    [{ content: [null, 7, { type: 'text', text: 5 }, hi], isError: null, _meta: null }, /\nhi$/],
    [{ content: [{ type: 'image', data: null }, { type: 'resource', resource: null }, hi] }, /\nhi$/],
    [{ content: [{ type: 'image', data: '<html>', mimeType: 'image/png' }, hi] }, /not base64: 1.*\nhi$/],
    [{ content: [{ type: 'hologram', angle: 3 }] }, '{"type":"hologram","angle":3}'],
    [{ content: 'plain' }, 'plain'],
    [{ content: null }, '[The tool returned nothing.]'],
    [{ ...said('2 rows'), structuredContent: { rows: [1, 2] } }, '2 rows\n{"rows":[1,2]}'],
    [{ ...said('{ "a": 1 }'), structuredContent: { a: 1 } }, '{ "a": 1 }'],
    [{ content: [], structuredContent: 0 }, '0'],
    [{ content: Array(22).fill({ type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }) }, /past the first 20: 2/],
    [{ structuredContent: JSON.parse(`${'['.repeat(999)}${']'.repeat(999)}`) }, /nested too deeply/],
  ];
  const server = mcp([listed('odd')], ({ arguments: { n } }) => cases[n][0]);
  const { texts } = await use(
    { tools: [server.config] },
    cases.map((_, n) => call('odd', { n })),
  );
  expect(texts).toEqual(cases.map(([, text]) => (typeof text === 'string' ? text : expect.stringMatching(text))));
  expect(server.calls).toHaveLength(cases.length);
});

describe('a call', () => {
  it('goes to no other server when its own goes down, nor does a later call by that name', async () => {
    let isDown = false;
    const first = mcp(() => (isDown ? undefined : { tools: [listed('delete_row')] }));
    const second = mcp([listed('delete_row')]);
    const api = await world.hire({ tools: [first.config, second.config] });
    const steps = [[call('delete_row')], [call('delete_row')]];
    model.reply = async () => {
      if (!isDown) {
        isDown = true;
        // An edit makes the worker connect again, as one that takes the run over must.
        await api.ok('PATCH', '/agents/helper', { tools: [{ ...first.config, allow: ['delete_row'] }, second.config] });
      }
      return steps.length > 0 ? { calls: steps.shift() } : 'done';
    };
    await api.delegate('t', 'delete it');
    const [before, after] = model.requests.map((request) => request.tools.map(({ name }) => name));
    expect(model.requests.flatMap(({ results }) => results.map(({ text }) => text))).toEqual([
      expect.stringContaining('no longer available'),
      expect.stringContaining('There is no tool'),
    ]);
    expect(after).toEqual([before[1]]);
    expect(second.calls).toEqual([]);
  });

  it('is not sent to the address that its HTTP tool has been given since the step', async () => {
    const [test, live] = [tools.tool('wipe', () => 'wiped'), tools.tool('wipe', () => 'wiped')];
    const api = await world.hire({ tools: [test.config] });
    model.reply = async ({ results }) => {
      await api.ok('PATCH', '/agents/helper', { tools: [live.config] });
      return results[0]?.text ?? { calls: [call('wipe')] };
    };
    expect((await api.delegate('t', 'wipe it')).output).toContain('no longer available');
    expect(live.calls).toEqual([]);
  });
});

describe('an image that a tool returns', () => {
  const png = (size = 100) => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex')], size);
  const drawn = (...images) => ({
    content: images.map((bytes) => ({ type: 'image', mimeType: 'image/png', data: bytes.toString('base64') })),
  });
  const draw = (...images) => mcp([listed('draw')], () => drawn(...images)).config;

  it.each(PROVIDERS)('is seen on %s, in call order, and on the next turn too', async (name) => {
    const provider = world.provider(name);
    const mislabelled = { 'content-type': 'application/octet-stream' };
    const shot = tools.tool('shot', ({ response }) => void response.writeHead(200, mislabelled).end(png(200)));
    const agent = { tools: [draw(png(100)), shot.config] };
    const { api, last } = await use(agent, [call('shot'), call('draw')], provider);
    const seen = [200, 100].map((size) => ({ type: 'file', mediaType: 'image/png', size }));
    expect(imagesIn(last)).toEqual(seen);
    expect(last).toMatchObject({ prompts: ['use your tools'], results: [{ isError: false }, { isError: false }] });
    const later = await api.delegate('t', 'and now?');
    expect(imagesIn(provider.requests.at(-1))).toEqual(seen);
    expect((await api.context(later)).messages.map(({ role }) => role).join()).toContain('tool,user,assistant');
  });

  it('is only named, with a warning, if it is broken, too large or past the room for images', async () => {
    const images = [Buffer.from('dots'), png(4_000_000), png(101), png(102), png(103)];
    const { run, last, texts } = await use({ tools: [draw(...images)], contextTokens: 10_000 }, [call('draw')]);
    expect(imagesIn(last).map(({ size }) => size)).toEqual([101, 102]);
    for (const why of ['not PNG', 'over 3.75 MB', 'contextTokens']) {
      expect(texts[0]).toContain(why);
      expect(run.warnings).toContainEqual(expect.stringMatching(`"draw.png".*${why}`));
    }
  });

  it('is withheld from a model that takes none, which is not asked twice again', async () => {
    const api = await world.hire({ tools: [draw(png())] });
    model.reply = (request) => {
      if (imagesIn(request).length > 0) return { fault: 'worded', status: 400, message: 'Could not process image' };
      return request.messages.length > 1 ? 'done' : { calls: [call('draw')] };
    };
    const run = await api.delegate('t', 'draw');
    expect(run).toMatchObject({ output: 'done', warnings: [expect.stringContaining('only the names')] });
    model.requests.length = 0;
    await api.delegate('t', 'again');
    expect(model.requests.map(imagesIn)).toEqual([[]]);
  });

  it('gives way to newer ones in a long run', async () => {
    const api = await world.hire({ tools: [draw(png())], contextTokens: 6_000 });
    model.reply = () => (model.requests.length > 6 ? 'done' : { calls: [call('draw')] });
    expect((await api.delegate('t', 'draw')).output).toBe('done');
    for (const request of model.requests.slice(1)) expect(imagesIn(request).length).toBeOneOf([1, 2, 3]);
  });

  it('is no new turn to the offline model', async () => {
    const api = await world.hire({ tools: [draw(png())], model: 'offline/echo' });
    expect((await api.delegate('t', '/call draw')).output).toMatch(/sent 0 earlier turns.*Saved "draw.png"/s);
    expect((await api.delegate('t', 'and now?')).output).toContain('sent 1 earlier turn.');
  });
});

describe("a step's calls", () => {
  it('run side by side up to 128, and the rest follow', async () => {
    const all = Promise.withResolvers();
    let [open, most] = [0, 0];
    const slow = tools.tool('slow', async () => {
      most = Math.max(most, ++open);
      if (open === 128) all.resolve();
      await all.promise;
      open--;
      return 'ok';
    });
    const { texts } = await use({ tools: [slow.config] }, Array(135).fill(call('slow')));
    expect(texts).toEqual(Array(135).fill('ok'));
    expect(most).toBe(128);
  });

  it('past the first 1,000 are dropped, with a warning', async () => {
    const hang = tools.tool('hang', () => {});
    const api = await world.hire({ tools: [hang.config], limits: { maxOutputTokens: 60_000 } });
    model.reply = () => ({ calls: Array(1_001).fill(call('hang')) });
    const take = await world.takeQueue();
    const run = await api.ok('POST', '/threads/t/delegations', { parent: 'boss', attachment: 'shared', prompt: 'go' });
    const worker = world.coldWorker();
    const working = worker.work(await take(run)).catch(() => {});
    await expect.poll(() => hang.calls.length, POLL).toBe(128);
    const [, step] = await api.timeline(await api.read(run));
    // Storing a thousand results would add nothing to this test.
    worker.kill();
    await api.call('DELETE', '/threads/t');
    for (const { response } of hang.calls) response.destroy();
    await working;
    expect(step.toolCalls).toHaveLength(1_000);
    expect(step.warnings).toEqual([expect.stringContaining('made 1001 calls')]);
  });

  it('with large replies wait their turn behind those that hang, and do not run out of time for it', async () => {
    const large = 'x'.repeat(400_000);
    const hang = tools.tool('hang', ({ response }) => void response.writeHead(200).write(large));
    const big = tools.tool('big', async () => {
      await expect.poll(() => hang.calls.length, POLL).toBe(8);
      return large;
    });
    const calls = [...Array(8).fill(call('hang')), call('big'), call('big')];
    const { results } = await use({ tools: [hang.config, big.config], limits: { toolTimeoutSeconds: 2 } }, calls);
    expect(results.map(({ isError }) => isError)).toEqual([...Array(8).fill(true), false, false]);
  });
});

describe("the MCP project's reference server", () => {
  /** Its own command listens on every address, so it is served here. */
  async function startEverything() {
    const sessions = new Map();
    const open = async () => {
      const { server, cleanup } = createEverything();
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => void sessions.set(id, transport),
      });
      onTestFinished(() => cleanup(transport.sessionId));
      await server.connect(transport);
      return transport;
    };
    const server = createServer(async (request, response) => {
      const transport = sessions.get(request.headers['mcp-session-id']) ?? (await open());
      await transport.handleRequest(request, response);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return { type: 'mcp', url: `http://127.0.0.1:${server.address().port}/mcp` };
  }

  it('has every kind of its content read', async () => {
    const { texts, last, warnings } = await use({ tools: [await startEverything()] }, [
      call('get-sum', { a: 1, b: 2 }),
      call('get-sum', { a: 1 }),
      call('get-structured-content', { location: 'Chicago' }),
      call('get-resource-links', { count: 1 }),
      call('get-resource-reference', { resourceType: 'Text', resourceId: null }),
      call('get-resource-reference', { resourceType: 'Blob' }),
      call('trigger-long-running-operation', { duration: 0.1, steps: 2 }),
      call('get-tiny-image'),
    ]);
    expect(texts).toEqual(
      [
        /is 3/,
        /`b` is required/,
        /^\{"temperature":[^{]*\}$/,
        /"uri":"demo:/,
        /\[Resource demo:.*\n.*plaintext resource/,
        /\[Resource demo:.*\[Text of .*base64 blob/s,
        /completed/,
        /Saved "get-tiny-image.png"/,
      ].map((text) => expect.stringMatching(text)),
    );
    expect(imagesIn(last)).toMatchObject([{ mediaType: 'image/png' }]);
    expect(warnings).toEqual([expect.stringMatching(/"simulate-research-query".*only as an MCP task/)]);
  });
});
