import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import * as conventions from '@opentelemetry/semantic-conventions/incubating';
import { afterAll, afterEach, expect, test } from 'vitest';
import { listen } from '../../../infra/local/loopback.ts';
import { readTrace } from '../../../shared/runtime/trace.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { delegation, POLL, scan, startService } from '../api/service.ts';
import { mcpServer } from '../worker/scripted-mcp.ts';

const requests = [];
const accept = (response) => response.end();
let answer = accept;
const collector = createServer(async (request, response) => {
  requests.push({ url: request.url, headers: request.headers, body: await buffer(request) });
  answer(response);
});
const tools = await startToolServer();
afterAll(() => {
  tools.close();
  collector.close();
  collector.closeAllConnections();
});

let aheadMs = 0;
const { stack, api } = await startService({
  env: {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${(await listen(collector)).url}/otlp`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=Basic%20YQ==, x-team=a',
    SUBTHREAD_TOOL_FUNCTIONS: `orders=${join(import.meta.dirname, '../tools/order-function.mjs')}`,
  },
  overrides: () => ({ now: () => Date.now() + aheadMs }),
});
const { otlp } = stack.settings;
const defaults = { ...otlp };
const owed = async () => (await scan(stack)).items.filter(({ sk, toTell }) => toTell || sk.startsWith('delivery#'));
const settled = () => expect.poll(owed, POLL).toEqual([]);
afterEach(async () => {
  answer = accept;
  await settled();
  stack.settings.otlp = Object.assign(otlp, defaults);
  requests.length = 0;
});

const lookup = tools.tool('lookup', ({ headers }) => `Found for ${headers['x-key']}.`, {
  headers: { 'X-Key': '{{secrets.key}}', TraceParent: 'stored' },
});
const broken = tools.tool('broken', ({ response }) => void response.writeHead(500).end('Private trouble'));
const mcp = tools.serve(mcpServer({ call: () => ({ result: { content: [] } }) }));
const orders = { type: 'lambda', name: 'orders', description: 'd', inputSchema: {}, function: 'orders' };
await api.hire({ tools: [lookup.config, broken.config, orders, { type: 'mcp', url: mcp.url }] });

const TRACE = '0af7651916cd43dd8448eb211c80319c';
const CALLER = 'b7ad6b7169203331';
const traceparent = `00-${TRACE}-${CALLER}-01`;
const secrets = { key: 'k3y-of-the-run' };
const under = (span) => `00-${TRACE}-${span.spanId}-01`;
const delegate = (prompt: string, headers = {}, more = {}) =>
  api.ok(
    'POST',
    '/threads/t/delegations?wait=25',
    delegation(prompt, { attachment: 'isolated', secrets, ...more }),
    headers,
  );

async function exported() {
  await settled();
  const spans = requests.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans);
  const flat = (list) => Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));
  return spans.map((span) => ({ ...span, attributes: flat(span.attributes) }));
}

function outline(spans, parent: string | undefined, depth = 0): string[] {
  return spans
    .filter(({ parentSpanId }) => parentSpanId === parent)
    .flatMap(({ name, spanId }) => ['  '.repeat(depth) + name, ...outline(spans, spanId, depth + 1)]);
}

test("a tree is one trace under the caller's span, with ids and counts but no content", async () => {
  const prompt = `/call shared ${JSON.stringify({ prompt: '/call broken {"query": "Private"}' })}`;
  const run = await api.ok('POST', '/threads/tree/messages?wait=25', { agent: 'boss', prompt }, { traceparent });
  const spans = await exported();
  expect(outline(spans, CALLER)).toEqual([
    'invoke_agent boss',
    '  chat echo',
    '  execute_tool shared',
    '    invoke_agent helper',
    '      chat echo',
    '      execute_tool broken',
    '      chat echo',
    '  chat echo',
  ]);
  expect(spans.map(({ traceId }) => traceId)).toEqual(Array(8).fill(TRACE));
  expect(spans.find(({ name }) => name === 'invoke_agent boss').attributes).toMatchObject({
    'gen_ai.conversation.id': 'tree',
    'gen_ai.agent.version': '1',
    'gen_ai.usage.input_tokens': run.usage.inputTokens,
    'subthread.run.id': run.id,
  });
  const chats = spans.filter(({ name }) => name === 'chat echo');
  const tokens = chats.reduce((sum, { attributes }) => sum + attributes['gen_ai.usage.output_tokens'], 0);
  expect(tokens).toBe(run.treeUsage.outputTokens);
  expect(spans.filter(({ status }) => status.code === 2).map(({ name }) => name)).toEqual(['execute_tool broken']);
  expect(JSON.stringify(spans)).not.toContain('Private');
  expect(requests[0]).toMatchObject({
    url: '/otlp/v1/traces',
    headers: { authorization: 'Basic YQ==', 'x-team': 'a' },
  });
});

test("each kind of tool is told its call's span, and an endpoint agent its run's", async () => {
  const headers = { traceparent, tracestate: 'vendor=1' };
  await delegate('/call lookup {}');
  const run = await delegate(
    '/call lookup {}\n/call orders {"action": "echo"}\n/call find {"n": 9007199254740993}',
    headers,
  );
  const spans = (await exported()).filter(({ traceId }) => traceId === TRACE);
  const told = (name: string) => ({ ...headers, traceparent: under(spans.find((span) => span.name === name)) });
  expect(lookup.calls.at(-1).headers).toMatchObject(told('execute_tool lookup'));
  const call = mcp.calls.findLast(({ body }) => body.method === 'tools/call');
  expect([call.headers, call.body.params._meta]).toMatchObject(Array(2).fill(told('execute_tool find')));
  expect(call.raw).toContain('9007199254740993');
  const { items } = await api.ok('GET', `/threads/t/sessions/${run.session.id}/timeline`);
  expect(JSON.parse(items.find(({ name }) => name === 'orders').output)).toMatchObject(told('execute_tool orders'));

  const endpoint = tools.serve(() => ({ output: 'Done.' }));
  await api.ok('PUT', '/agents/outside', { endpoint: { url: endpoint.url } });
  requests.length = 0;
  await api.ok('POST', '/threads/t/messages?wait=25', { agent: 'outside', prompt: 'Go' }, headers);
  expect((await exported()).map(under)).toEqual([endpoint.calls[0].headers.traceparent]);
});

test('every door joins a trace, and a run without a valid one begins its own', async () => {
  const chat = { model: 'boss', messages: [{ role: 'user', content: 'Hello' }] };
  await stack.call('POST', '/openai/v1/chat/completions', chat, { headers: { traceparent } });
  const call = (_meta) => ({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'isolated', arguments: { prompt: 'Hi' }, _meta },
  });
  await stack.call('POST', '/v1/agents/boss/mcp', call(undefined), { headers: { traceparent } });
  await stack.call('POST', '/v1/agents/boss/mcp', call({ traceparent }), {
    headers: { traceparent: `00-${'1'.repeat(32)}-${CALLER}-01` },
  });
  await delegate('Hello', { traceparent: 'nonsense' });
  const runs = (await exported()).filter(({ name }) => name.startsWith('invoke_agent'));
  const places = runs.map(({ traceId, parentSpanId }) => [traceId === TRACE, parentSpanId]);
  expect(places.sort()).toEqual([[false, undefined], ...Array(3).fill([true, CALLER])]);
});

test.each([
  `00-${'0'.repeat(32)}-${CALLER}-01`,
  `00-${TRACE}-${'0'.repeat(16)}-01`,
  `ff-${TRACE}-${CALLER}-01`,
  `${traceparent}-more`,
  `${traceparent}, ${traceparent}`,
  traceparent.toUpperCase(),
  [traceparent],
])('%s is no traceparent', (given) => {
  expect(readTrace({ traceparent: given })).toBeUndefined();
});

test('a later version is read, and a state that no header can hold is left out', () => {
  const trace = readTrace({ traceparent: `01-${TRACE}-${CALLER}-01-more`, tracestate: 'a=1\r\nb: 2' });
  expect(trace).toEqual({ id: TRACE, parent: CALLER, flags: '01' });
});

test('content is exported if the operator asks: bounded, without secrets, under the names of the conventions', async () => {
  otlp.content = true;
  await delegate(`/call lookup {"query": "Private"}\n${'long '.repeat(20_000)}`);
  const spans = await exported();
  expect(spans.find(({ name }) => name === 'execute_tool lookup').attributes).toMatchObject({
    'gen_ai.tool.call.arguments': '{"query":"Private"}',
    'gen_ai.tool.call.result': expect.stringContaining('Found for'),
  });
  const [{ parts }] = JSON.parse(spans.at(-1).attributes['gen_ai.input.messages']);
  expect(parts).toEqual([{ type: 'text', content: expect.stringMatching(/^\/call.{30000,33000}…$/s) }]);
  expect(JSON.stringify(spans)).not.toContain(secrets.key);
  const names = spans.flatMap(({ attributes }) => Object.keys(attributes)).filter((name) => !/^subthread\./.test(name));
  expect(Object.values(conventions)).toEqual(expect.arrayContaining(names));
});

test('an approval is an event of its call, and a run that is cancelled in the queue has a span', async () => {
  await api.ok('PUT', '/agents/careful', { tools: [{ ...broken.config, approval: true }] });
  const send = (query: string) =>
    api.ok('POST', `/threads/p/messages${query}`, { agent: 'careful', prompt: '/call broken {}' });
  const paused = await send('?wait=25&until=pending');
  await api.ok('POST', `/threads/p/runs/${(await send('')).id}/cancel`);
  expect((await exported()).map(({ attributes }) => attributes['subthread.run.status'])).toEqual(['cancelled']);
  await api.ok('POST', `/threads/p/runs/${paused.id}/calls/${paused.pending[0].callId}`, { approve: false });
  await api.ok('GET', `/threads/p/runs/${paused.id}?wait=25`);
  const { events } = (await exported()).find(({ name }) => name === 'execute_tool broken');
  expect(events).toMatchObject([{ name: 'subthread.answered', attributes: [{ value: { stringValue: 'denied' } }] }]);
});

test('protobuf is the other encoding', async () => {
  otlp.encoding = 'protobuf';
  await delegate('Hello', { traceparent });
  await settled();
  expect(requests).toMatchObject([{ headers: { 'content-type': 'application/x-protobuf' } }]);
  expect(requests[0].body.includes(Buffer.from(TRACE, 'hex'))).toBe(true);
});

test('a trace that is not sampled, or has no collector, passes through to tools and stores no delivery', async () => {
  await stack.outbox.pause();
  for (const flags of ['00', '01']) {
    if (flags === '01') stack.settings.otlp = undefined;
    const sent = `00-${TRACE}-${CALLER}-${flags}`;
    const prompt = `/call isolated ${JSON.stringify({ prompt: '/call lookup {}' })}`;
    await api.ok('POST', '/threads/t/messages?wait=25', { agent: 'boss', prompt, secrets }, { traceparent: sent });
    expect(lookup.calls.at(-1).headers.traceparent).toBe(sent);
    expect(await owed()).toEqual([]);
  }
  stack.outbox.resume();
});

test('runs end while the collector hangs, and their spans come once it is back', async () => {
  const held = [];
  answer = (response) => held.push(response);
  for (const count of [1, 2]) {
    expect((await delegate('Hello')).status).toBe('completed');
    await expect.poll(() => held.length, POLL).toBe(count);
  }
  const lost = requests.splice(0).map(({ body }) => String(body));
  answer = accept;
  held[0].destroy();
  held[1].writeHead(503).end();
  await settled();
  expect(requests.map(({ body }) => String(body)).sort()).toEqual(lost.sort());
});

test('spans are dropped when the collector refuses them, or has been down for an hour', async () => {
  for (const status of [400, 503]) {
    answer = (response) => {
      if (status === 503) aheadMs += 3_600_000;
      response.writeHead(status).end();
    };
    await delegate('Hello');
    await settled();
    expect(requests.splice(0)).toHaveLength(1);
  }
});

test("spans are dropped when the secret with the collector's headers has been unreadable for an hour", async () => {
  otlp.headers = {
    get value() {
      aheadMs += 3_600_000;
      throw new Error('There is no such secret');
    },
  };
  await delegate('Hello');
  await settled();
  expect(requests).toEqual([]);
});
