import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { delegation, scan } from '../api/service.ts';
import { mcpServer } from '../worker/scripted-mcp.ts';
import { call, POLL, startWorld } from '../worker/world.ts';

const world = await startWorld({
  env: {
    SUBTHREAD_TOOL_FUNCTIONS: `orders=${join(import.meta.dirname, 'order-function.mjs')}`,
    SUBTHREAD_TOOL_FUNCTION_WORKSPACES: 'orders=*',
  },
});
const { model, tools, stack } = world;

const headers = { Authorization: 'Bearer {{secrets.token}}' };
const secrets = { token: 'plum-token' };
const sent = ({ calls }) => calls.map((one) => one.headers.authorization);

/** Every agent calls each of its tools once, but for the isolated sub-agent, and then answers. */
function callEverything(input: object = { prompt: 'Go.' }) {
  model.reply = ({ tools, results }) => {
    const calls = tools.filter(({ name }) => name !== 'isolated').map(({ name }) => call(name, input));
    return results.length > 0 || calls.length === 0 ? 'done' : { calls };
  };
}
const lastResults = () => model.requests.at(-1).results;

async function runItems({ minted }) {
  return (await scan(stack)).items.filter(
    ({ pk, sk }) => pk.startsWith(`thread#${minted.workspace}#`) && sk.startsWith('run#'),
  );
}
const holding = async (api) => (await runItems(api)).filter((item) => item.secrets).map(({ sk }) => sk.slice(4));

test('they reach the HTTP tools, MCP servers and endpoints of a whole tree, and no other run of a shared child', async () => {
  const look = tools.tool('look', () => 'seen', { headers });
  const mcp = tools.serve(mcpServer({ call: () => ({ result: { content: [] } }) }));
  const endpoint = tools.serve(() => ({ output: 'ok' }));
  const api = await world.hire({ tools: [look.config, { type: 'mcp', url: mcp.url, headers }] });
  await api.ok('PUT', '/agents/remote', { endpoint: { url: endpoint.url, headers } });
  await api.attach('helper', 'remote', 'remote');
  callEverything();

  for (const token of ['first-token', 'second-token']) {
    expect((await api.message('t', 'Go.', { secrets: { token } })).status).toBe('completed');
    for (const server of [look, mcp, endpoint]) {
      expect([...new Set(sent(server))]).toEqual([`Bearer ${token}`]);
      server.calls.length = 0;
    }
  }

  const run = await api.delegate('t', 'Go.');
  const lacking = expect.stringContaining('No request was sent: it needs the secret "token"');
  expect(run).toMatchObject({ status: 'completed', session: { turn: 3 } });
  expect(lastResults()).toMatchObject([
    { isError: true, text: lacking },
    { isError: true, text: expect.stringContaining('needs the secret') },
  ]);
  expect((await api.timeline(run)).flatMap((entry) => entry.warnings ?? [])).toContainEqual(lacking);
  expect([look, mcp, endpoint].flatMap(sent)).toEqual([]);
});

test('trees that queue at one shared child each keep their own', async () => {
  const look = tools.tool('look', () => 'seen', { headers });
  const api = await world.hire({ tools: [look.config] });
  callEverything();
  const runs = await Promise.all(
    [0, 1, 2, 3].map((n) => api.delegate('t', 'Go.', { secrets: { token: `token-${n}` } })),
  );
  const byRun = Object.fromEntries(look.calls.map((one) => [one.headers['x-run-id'], one.headers.authorization]));
  expect(runs.map(({ id }) => byRun[id])).toEqual([0, 1, 2, 3].map((n) => `Bearer token-${n}`));
});

test('a function gets the secrets that its tool lists, and no others', async () => {
  const orders = {
    type: 'lambda',
    name: 'orders',
    description: 'd',
    inputSchema: {},
    function: 'orders',
    secrets: ['token'],
  };
  const api = await world.hire({ tools: [orders] });
  callEverything({ action: 'reverse' });
  await api.delegate('t', 'Go.', { secrets: { token: 'plüm-token', other: 'pear-token' } });
  expect([...lastResults()[0].text].reverse().join('')).toBe('{"token":"plüm-token"}');
  await api.delegate('t', 'Go.', { secrets: { other: 'pear-token' } });
  expect(lastResults()).toMatchObject([{ isError: true, text: expect.stringContaining('needs the secret "token"') }]);
});

test('a value stays text in a header, and one that a header cannot hold is not sent', async () => {
  const look = tools.tool('look', () => 'seen', {
    headers: { Authorization: '{{secrets.a}}:{{ secrets.constructor }}' },
  });
  const api = await world.hire({ tools: [look.config] });
  callEverything();
  await api.delegate('t', 'Go.', { secrets: { a: '$& {{secrets.constructor}}', constructor: "$'" } });
  await api.delegate('t', 'Go.', { secrets: { a: 'plum' } });
  expect(lastResults()[0].text).toContain('needs the secret "constructor"');
  await api.delegate('t', 'Go.', { secrets: { a: '翻', constructor: 'b' } });
  expect(lastResults()[0].text).toContain('"a" is not ASCII');
  expect(sent(look)).toEqual(["$& {{secrets.constructor}}:$'"]);
});

test('a retry with other secrets finds the same run, and stores none', async () => {
  const look = tools.tool('look', () => 'seen', { headers });
  const api = await world.hire({ tools: [look.config] });
  callEverything();
  const send = (more: object) =>
    api.ok('POST', '/threads/t/delegations?wait=25', delegation('Go.', more), { 'Idempotency-Key': 'k' });
  const first = await send({ secrets });
  expect([await send({ secrets: { token: 'newer-token' } }), await send({})]).toEqual([first, first]);
  expect([sent(look), await holding(api)]).toEqual([['Bearer plum-token'], []]);
});

describe('they are erased when the run', () => {
  const hang = ({ signal }) =>
    new Promise<string>((resolve) => signal.addEventListener('abort', () => resolve('late')));

  test.each([
    ['completes', 'completed', () => 'ok'],
    ['fails', 'failed', () => ({ fault: 'auth' })],
    ['times out', 'incomplete', hang],
  ])('%s', async (_, status, reply) => {
    const api = await world.hire({ limits: { timeoutSeconds: status === 'incomplete' ? 1 : 60 } });
    model.reply = reply;
    expect((await api.delegate('t', 'Go.', { secrets })).status).toBe(status);
    expect(await holding(api)).toEqual([]);
  });

  test('is cancelled, in the queue or under way; until then only the top run holds them', async () => {
    const api = await world.hire();
    model.reply = (request) =>
      request.tools.length > 0 ? { calls: [call('shared', { prompt: 'Go.' })] } : hang(request);
    const first = await api.message('t', 'Go.', { secrets, wait: 0 });
    await expect.poll(() => model.requests.length, POLL).toBe(2);
    const second = await api.message('t', 'Go.', { secrets, wait: 0 });
    expect((await holding(api)).sort()).toEqual([first.id, second.id].sort());
    // The first release must not work on any of the three, as it would pass no secrets on.
    expect((await runItems(api)).map(({ v }) => v)).toEqual([2, 2, 2]);

    await api.cancel(second);
    expect(await holding(api)).toEqual([first.id]);
    await api.ended(await api.cancel(first));
    expect(await holding(api)).toEqual([]);
  });

  test('loses its thread', async () => {
    const api = await world.hire();
    model.reply = hang;
    await api.delegate('t', 'Go.', { secrets, wait: 0 });
    await api.ok('DELETE', '/threads/t');
    await expect.poll(() => holding(api), POLL).toEqual([]);
  });
});

test('an empty set of secrets leaves the run as it is without', async () => {
  const api = await world.hire();
  await api.delegate('t', 'Go.', { secrets: {} });
  expect(await runItems(api)).toMatchObject([{ v: 1 }]);
});

test('as many and as long as are allowed fit in a run', async () => {
  const most = Object.fromEntries(Array.from({ length: 16 }, (_, n) => [`s${n}`, '"'.repeat(8_192)]));
  const api = await world.hire({ tools: [tools.tool('look', () => '"'.repeat(9_000)).config] });
  callEverything();
  expect((await api.delegate('t', 'Go.', { secrets: most })).status).toBe('completed');
});

test.each([
  [{ 'a b': 'plum' }, /^400 secrets\["a b"\]: is no name/],
  [{ a: 'plum\n' }, /^400 secrets\.a: holds a line break/],
  [{ a: '' }, /^400 secrets\.a: must have at least 1/],
  [{ a: ['plum'] }, /^400 secrets\.a: must be a string/],
  [{ a: 'plum'.repeat(2_049) }, /^400 secrets\.a: must have at most 8192/],
  ['plum', /^400 secrets: must be an object/],
  [Object.fromEntries(Array.from({ length: 17 }, (_, n) => [`s${n}`, 'plum'])), /^400 secrets: must have at most 16/],
  [
    Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`s${n}`, '翻'.repeat(8_000)])),
    /^413 secrets: are over 128 KiB/,
  ],
])('bad secrets are refused without being quoted or stored, case %#', async (bad, refusal) => {
  const api = await world.hire();
  const { status, body, text } = await api.call('POST', '/threads/t/delegations', delegation('Go.', { secrets: bad }));
  expect(`${status} ${body.detail}`).toMatch(refusal);
  expect([text.includes('plum'), await runItems(api)]).toEqual([false, []]);
});

test('a body that is not JSON is refused without a quote of it', async () => {
  const response = await fetch(`${stack.url}/v1/threads/t/messages`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${stack.key}` },
    body: '{"agent": "boss", "prompt": "Go.", "secrets": {"token": plum}}',
  });
  const { code, detail } = await response.json();
  expect([code, detail.includes('plum')]).toEqual(['malformed_json', false]);
});

test("a reply loses the parts of an agent's stored credentials, and keeps what its other headers say", async () => {
  const stored = {
    Authorization: `Basic ${btoa('ann:plum-password')}`,
    Cookie: 'session=pear-session; theme=dark',
    'X-Api-Version': '2026-01-01',
    Accept: 'application/json',
    'X-Toolsets': 'issues',
    'X-Api-Key': 'damson',
    'X-User': 'Bearer token={{ secrets.token }}',
  };
  const said = 'plum-password pear-session damson dark 2026-01-01 application/json issues Bearer token=';
  const api = await world.hire({
    tools: [tools.tool('a', () => 'ok', { headers: stored }).config, tools.tool('b', () => said).config],
  });
  callEverything();
  await api.delegate('t', 'Go.', { secrets });
  expect(lastResults()[1].text).toBe(said.replace(/plum-password|pear-session|damson/g, '[hidden]'));
});
