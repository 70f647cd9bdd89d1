import { join } from 'node:path';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { slowText } from '../doors/doors.ts';
import { mcpServer } from '../worker/scripted-mcp.ts';
import { call, POLL, startWorld } from '../worker/world.ts';
import { apiOf, scan } from './service.ts';

const GRACE_MS = 1_020_000;
const OWNER_RATE = 60;

let ahead = 0;
const now = () => Date.now() + ahead;
const world = await startWorld({
  env: {
    SUBTHREAD_PURGE_GRACE_SECONDS: String(GRACE_MS / 1000),
    SUBTHREAD_OWNER_RATE_LIMIT: String(OWNER_RATE),
    SUBTHREAD_TOOL_FUNCTIONS: `orders=${join(import.meta.dirname, '../tools/order-function.mjs')}`,
    SUBTHREAD_TOOL_FUNCTION_WORKSPACES: 'orders=*',
  },
  overrides: () => ({ now }),
});
const { stack, model, tools } = world;
await stack.janitor.pause();
const janitor = createJanitorHandler(createServices(stack.settings, { clients: stack.clients, now }));
const janitorPass = () => janitor({}, { getRemainingTimeInMillis: () => 60_000 });

const keyFor = (owner: string, more = {}) => ({ scopes: ['read', 'run'], owner, agents: ['boss'], ...more });
const ids = (pages) => pages.flat().map(({ id }) => id);
const stored = async (text: string) => (await scan(stack)).items.filter((item) => JSON.stringify(item).includes(text));

async function hire(helper = {}) {
  const staff = await world.hire(helper);
  async function signIn(owner: string, more = {}) {
    const minted = await staff.ok('POST', '/keys', keyFor(owner, more));
    const api = apiOf(stack, minted.key);
    async function say(prompt: string, query = '') {
      const { id } = await api.ok('POST', '/threads');
      return api.ok('POST', `/threads/${id}/messages?wait=25${query}`, { agent: 'boss', prompt });
    }
    return { ...api, minted, say };
  }
  return { ...staff, signIn };
}

/** `boss` asks `helper`, which makes these calls. */
function helperCalls(...calls) {
  model.reply = ({ tools, results }) => {
    if (results.length > 0) return 'Done.';
    return { calls: tools.some(({ name }) => name === 'shared') ? [call('shared', { prompt: 'Go.' })] : calls };
  };
}

describe('an owner key', () => {
  test('says what it is for, and is listed under its owner without its secret', async () => {
    const staff = await hire();
    const alice = await staff.signIn('auth0|alice', { expiresInSeconds: 600, dailyTokens: 5 });
    await staff.signIn('bob');
    const { key, ...shown } = alice.minted;
    const limits = { owner: 'auth0|alice', agents: ['boss'], traces: false, dailyTokens: 5 };
    expect(shown).toMatchObject(limits);
    expect(Date.parse(shown.expiresAt) - Date.parse(shown.createdAt)).toBeCloseTo(600_000, -4);
    expect(await alice.ok('GET', '/me')).toMatchObject({ ...limits, expiresAt: shown.expiresAt, root: false });
    expect(await staff.pages('/keys?owner=auth0%7Calice')).toEqual([[shown]]);
    expect(ids(await staff.pages('/keys?limit=1'))).toEqual([staff.minted.id, expect.anything(), expect.anything()]);
    expect(await stored(key.split('_').at(-1))).toEqual([]);
  });

  test.each([
    [keyFor('alice', { scopes: ['read', 'admin'] }), 'scopes'],
    [keyFor('alice', { scopes: ['configure'] }), 'scopes'],
    [keyFor('alice', { agents: undefined }), 'agents'],
    [keyFor('no spaces'), 'owner'],
    [keyFor(''), 'owner'],
    [keyFor('alice', { expiresInSeconds: 0 }), 'expiresInSeconds'],
    [{ scopes: ['run'], agents: ['boss'] }, 'agents'],
    [{ scopes: ['run'], traces: false }, 'traces'],
    [{ scopes: ['run'], dailyTokens: 1 }, 'dailyTokens'],
  ])('is not made from %j', async (body, field) => {
    const { status, body: problem } = await stack.call('POST', '/v1/keys', body);
    expect([status, problem.faults[0].path]).toEqual([400, [field]]);
  });

  test("makes, lists, renames and deletes its owner's threads, and those that the backend gave them", async () => {
    const staff = await hire();
    const [alice, namesake] = [await staff.signIn('alice'), await staff.signIn('alice2')];
    await namesake.ok('POST', '/threads');
    await staff.ok('PUT', '/threads/nobodys');
    await staff.ok('PUT', '/threads/given', { owner: 'alice', retentionDays: 7 });
    const made = await alice.ok('POST', '/threads', { title: 'Shoes' });
    expect(made).toMatchObject({ owner: 'alice', title: 'Shoes' });
    expect(ids(await alice.pages('/threads?limit=1'))).toEqual([made.id, 'given']);
    expect(ids(await staff.pages('/threads?owner=alice&order=asc'))).toEqual(['given', made.id]);
    expect(await alice.outcome('GET', '/threads/nobodys')).toBe('404 thread_not_found');
    expect(await alice.outcome('GET', '/threads?owner=alice2')).toBe('403 forbidden');

    const edited = { ...(await alice.ok('GET', '/threads/given')), title: 'Hats', copying: true };
    expect(await alice.ok('PUT', '/threads/given', edited)).toMatchObject({ title: 'Hats', retentionDays: 7 });
    for (const change of [{ retentionDays: 8 }, { retentionDays: null }, { owner: null }, { owner: 'alice2' }])
      expect(await alice.outcome('PUT', '/threads/given', change)).toBe('403 forbidden');

    expect(await alice.outcome('DELETE', `/threads/${made.id}`)).toBe('202');
    expect(ids(await alice.pages('/threads'))).toEqual(['given']);
    expect(await alice.outcome('PUT', `/threads/${made.id}`, {})).toBe('404 thread_not_found');
  });

  test("gets its own thread again for a repeated request, and never another's", async () => {
    const staff = await hire();
    const [alice, bob] = [await staff.signIn('alice'), await staff.signIn('bob')];
    const create = async (api) => (await api.ok('POST', '/threads', {}, { 'Idempotency-Key': 'one' })).id;
    expect(await create(alice)).toBe(await create(alice));
    expect(new Set([await create(alice), await create(bob), await create(staff)]).size).toBe(3);
  });

  test('talks only to its agents, and only with the run scope', async () => {
    const staff = await hire();
    const [alice, reader] = [await staff.signIn('alice'), await staff.signIn('alice', { scopes: ['read'] })];
    const run = await alice.say('Hello.');
    expect(run).toMatchObject({ status: 'completed', owner: 'alice', prompt: 'Hello.', output: 'ok' });
    const path = `/threads/${run.thread}`;
    expect(await reader.ok('GET', `${path}/runs/${run.id}`)).toEqual(run);
    const outcomes = await Promise.all([
      alice.outcome('POST', `${path}/messages`, { agent: 'helper', prompt: 'Hello.' }),
      alice.outcome('POST', `${path}/messages`, { agent: 'nobody', prompt: 'Hello.' }),
      alice.outcome('POST', `${path}/messages`, { agent: 'boss', prompt: 'Hello.', outputSchema: {} }),
      reader.outcome('POST', `${path}/messages`, { agent: 'boss', prompt: 'Hello.' }),
      reader.outcome('DELETE', path),
    ]);
    expect(new Set(outcomes)).toEqual(new Set(['403 forbidden']));
  });

  test('answers client tools and approves what is marked for its owner, but not what is marked for staff', async () => {
    const [order, refund] = ['owner', true].map((approval) =>
      tools.tool(approval === true ? 'refund' : 'order', () => 'ok', { approval }),
    );
    const ask = { type: 'client', name: 'ask', description: 'Asks.', inputSchema: {} };
    const staff = await hire({ tools: [order.config, refund.config, ask] });
    const [alice, tracer] = [await staff.signIn('alice'), await staff.signIn('alice', { traces: true })];
    helperCalls(...['order', 'refund', 'ask'].map((name) => call(name, { query: name })));
    const run = await alice.say('Go.', '&until=pending');
    expect(run.pending).toMatchObject([
      { approver: 'owner', input: { query: 'order' } },
      { name: 'refund', input: null },
      { kind: 'result', input: { query: 'ask' } },
    ]);

    const paths = run.pending.map((one) => `/threads/${run.thread}/runs/${one.run}/calls/${one.callId}`);
    for (const approve of [true, false])
      expect(await tracer.outcome('POST', paths[1], { approve })).toBe('403 forbidden');
    await alice.ok('POST', paths[0], { approve: true });
    await alice.ok('POST', paths[2], { output: 'Blue.' });
    await staff.ok('POST', paths[1], { approve: false });
    expect(await alice.outcome('POST', paths[1], { approve: false })).toBe('403 forbidden');
    expect((await staff.ended(run)).status).toBe('completed');
    expect([order.calls.length, refund.calls.length]).toEqual([1, 0]);
  });

  test("meets a rate limit that is its owner's alone, with any of their keys", async () => {
    const staff = await hire();
    const [alice, again, bob] = [await staff.signIn('alice'), await staff.signIn('alice'), await staff.signIn('bob')];
    ahead += 60_000 - (now() % 60_000);
    let served = 0;
    while ((await alice.outcome('GET', '/me')) === '200') served++;
    expect(served).toBeGreaterThanOrEqual(OWNER_RATE);
    const outcomes = await Promise.all([again, bob, staff].map((api) => api.outcome('GET', '/me')));
    expect(outcomes).toEqual(['429 rate_limited', '200', '200']);
  });
});

describe('a key that expires', () => {
  test('is refused from that moment, leaves the list, and is then erased', async () => {
    const staff = await hire();
    const plain = await staff.ok('POST', '/keys', { scopes: ['admin'], expiresInSeconds: 100 });
    const [alice, timed] = [await staff.signIn('alice', { expiresInSeconds: 100 }), apiOf(stack, plain.key)];
    const heirs = [{}, { expiresInSeconds: 500 }].map((more) =>
      timed.ok('POST', '/keys', { scopes: ['admin'], ...more }),
    );
    for (const heir of await Promise.all(heirs)) expect(heir.expiresAt).toBe(plain.expiresAt);
    await janitorPass();
    expect(await alice.outcome('GET', '/me')).toBe('200');

    ahead += 100_000;
    for (const api of [alice, timed]) expect(await api.outcome('GET', '/me')).toBe('401 unauthorized');
    expect(ids(await staff.pages('/keys'))).toEqual([staff.minted.id]);
    await janitorPass();
    expect((await stored(`keys#${staff.minted.workspace}"`)).map(({ sk }) => sk)).toEqual([staff.minted.id]);
  });

  test('ends its open stream, and a client with a key function fetches another and misses nothing', async () => {
    const staff = await hire();
    const reply = slowText();
    model.reply = () => ({ text: reply.text });
    let minted = 0;
    async function key() {
      minted++;
      return (await staff.signIn('alice', { expiresInSeconds: 100 })).minted.key;
    }
    const client = new SubthreadClient({ url: stack.url, key });
    const { id: thread } = await client.threads.create();
    let text = '';
    function onEvent(event) {
      if (event.type === 'delta') text = text.slice(0, event.offset) + event.text;
    }
    const ended = client.sendMessage({ thread, agent: 'boss', prompt: 'Write.' }, { onEvent });
    reply.say('One, ');
    await expect.poll(() => text, POLL).toBe('One, ');
    ahead += 100_000;
    reply.say('two.');
    await expect.poll(() => text, POLL).toBe('One, two.');
    expect(minted).toBe(2);
    reply.end();
    expect((await ended).output).toBe('One, two.');
  });
});

describe("a thread's owner", () => {
  test('is set once, by whichever request names it first', async () => {
    const staff = await hire();
    expect((await staff.message('m', 'Hello.', { owner: 'alice' })).owner).toBe('alice');
    expect((await staff.delegate('d', 'Hello.', { owner: 'alice' })).owner).toBe('alice');
    expect((await staff.message('m', 'Again.')).owner).toBe('alice');
    const refusals = await Promise.all([
      staff.outcome('POST', '/threads/m/messages', { agent: 'boss', prompt: 'Mine.', owner: 'bob' }),
      staff.outcome('PUT', '/threads/m', { owner: 'bob' }),
      staff.outcome('PUT', '/threads/m', { owner: null }),
    ]);
    expect(new Set(refusals)).toEqual(new Set(['409 thread_owned']));
    expect(await staff.runs('m')).toHaveLength(2);

    await staff.ok('PUT', '/threads/old');
    const owners = ['a', 'b', 'c', 'd'];
    for (const thread of ['old', 'new']) {
      const outcomes = await Promise.all(owners.map((owner) => staff.outcome('PUT', `/threads/${thread}`, { owner })));
      const lists = await Promise.all(owners.map(async (owner) => ids(await staff.pages(`/threads?owner=${owner}`))));
      expect(outcomes.filter((outcome) => outcome === '409 thread_owned')).toHaveLength(3);
      expect(lists.map((list) => list.includes(thread))).toEqual(outcomes.map((outcome) => outcome < '300'));
    }
  });

  test("reaches a sub-agent's HTTP tool, MCP server, Lambda tool and endpoint agent", async () => {
    const http = tools.tool('look', () => 'ok', { headers: { 'x-owner-id': 'stored' } });
    const mcp = tools.serve(mcpServer({ call: () => ({ result: { content: [] } }) }));
    const endpoint = tools.serve(() => ({ output: 'ok' }));
    const lambda = { type: 'lambda', name: 'orders', description: 'd', inputSchema: {}, function: 'orders' };
    const staff = await hire({ tools: [http.config, { type: 'mcp', url: mcp.url }, lambda] });
    await staff.ok('PUT', '/agents/remote', { endpoint: { url: endpoint.url } });
    await staff.attach('helper', 'remote', 'remote');
    helperCalls(call('look'), call('find'), call('orders', { action: 'echo' }), call('remote', { prompt: 'Go.' }));
    const ownersSeen = () =>
      [http, mcp, endpoint].map(({ calls }) => [
        ...new Set(calls.splice(0).map(({ headers }) => headers['x-owner-id'])),
      ]);
    const event = () => JSON.parse(model.requests.findLast(({ results }) => results.length === 4).results[2].text);

    for (const owner of ['auth0|alice', 'bob']) {
      await (await staff.signIn(owner)).say('Go.');
      expect([ownersSeen(), event().owner]).toEqual([[[owner], [owner], [owner]], owner]);
    }
    await staff.message('nobodys', 'Go.');
    expect([ownersSeen(), event().owner]).toEqual([[['stored'], [undefined], [undefined]], null]);
  });

  test("comes from the OpenAI door's user, which may still be any text", async () => {
    const staff = await hire();
    const openai = new OpenAI({ baseURL: `${stack.url}/openai/v1`, apiKey: staff.minted.key, maxRetries: 0 });
    async function ownerAfter(user, thread?: string) {
      const body = { model: 'boss', messages: [{ role: 'user' as const, content: crypto.randomUUID() }], user };
      const asked = openai.chat.completions.create(body, { headers: { 'X-Thread-Id': thread } });
      const { data, response } = await asked.withResponse();
      expect(data.choices[0].message.content).toBe('ok');
      return (await staff.ok('GET', `/threads/${response.headers.get('X-Thread-Id')}`)).owner;
    }
    expect([await ownerAfter('alice'), await ownerAfter('alice', 't')]).toEqual(['alice', 'alice']);
    expect(await ownerAfter(undefined, 't')).toBe('alice');
    await expect(ownerAfter('bob', 't')).rejects.toMatchObject({ status: 409, code: 'thread_owned' });

    const odd = ['Alice Smith', 'é', '', 'x'.repeat(300), null, 7];
    expect(await Promise.all(odd.map((user) => ownerAfter(user)))).toEqual(odd.map(() => null));
    // A thread that began with no owner may be shared by many users, as every thread once could.
    await staff.ok('PUT', '/threads/group');
    expect([await ownerAfter('alice', 'group'), await ownerAfter('bob', 'group')]).toEqual([null, null]);
  });
});

describe('erasing an owner', () => {
  async function eraseAll() {
    for (const _ of [1, 2, 3]) {
      await janitorPass();
      ahead += GRACE_MS;
    }
  }

  test("stops their runs, and leaves nothing that names them and all that is another's", async () => {
    const staff = await hire({ tools: [{ type: 'deliverables' }] });
    const [gone, kept] = [await staff.signIn('erin'), await staff.signIn('erin2')];
    helperCalls(call('write_deliverable', { name: 'a.txt', content: 'Hers.' }));
    const [run, other] = await Promise.all([gone.say('Go.'), kept.say('Go.')]);
    model.reply = () => ({ text: slowText().text });
    await staff.message('given', 'Hang.', { owner: 'erin', wait: 0 });
    await expect.poll(() => model.requests.at(-1).prompt, POLL).toBe('Hang.');
    const inners = (await stored('"owner":"erin"')).flatMap(({ inner }) => inner ?? []);

    expect(await (await staff.as(['read', 'run'])).outcome('DELETE', '/owners/erin')).toBe('403 forbidden');
    for (const _ of [1, 2]) expect(await staff.outcome('DELETE', '/owners/erin')).toBe('202');
    for (const thread of [run.thread, 'given'])
      expect(await staff.outcome('GET', `/threads/${thread}`)).toBe('404 thread_not_found');
    expect([await staff.pages('/threads?owner=erin'), await staff.pages('/keys?owner=erin')]).toEqual([[[]], [[]]]);
    await expect.poll(() => gone.outcome('GET', '/me'), POLL).toBe('401 unauthorized');
    await expect.poll(() => model.requests.at(-1).signal.aborted, POLL).toBe(true);

    await eraseAll();
    const { items, objects } = await scan(stack);
    const named = new RegExp(`\\berin\\b|${inners.join('|')}`);
    expect([...items, ...objects].filter((one) => named.test(JSON.stringify(one)))).toEqual([]);
    expect(await kept.ok('GET', `/threads/${other.thread}/runs/${other.id}`)).toEqual(other);
  });

  test('takes more threads than one request deletes, and spares what they make after signing up again', async () => {
    const staff = await hire();
    await Promise.all(Array.from({ length: 102 }, () => staff.ok('POST', '/threads', { owner: 'frank' })));
    await staff.signIn('frank');
    await staff.ok('DELETE', '/owners/frank');
    const again = await staff.signIn('frank');
    const { id } = await again.ok('POST', '/threads');
    await janitorPass();
    expect(ids(await staff.pages('/threads'))).toEqual([id]);
    expect(ids(await staff.pages('/keys?owner=frank'))).toEqual([again.minted.id]);
  });
});
