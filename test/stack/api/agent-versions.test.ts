import { describe, expect, test } from 'vitest';
import { openHeaders } from '../../../shared/runtime/sealing.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { POLL, scan, startService } from './service.ts';

/** Each of these is run once, in place of the api's next write of an agent's own item. */
const interruptions: ((write: () => Promise<unknown>) => Promise<unknown>)[] = [];

const { stack, api } = await startService({
  env: { SUBTHREAD_PURGE_GRACE_SECONDS: '1' },
  overrides(clients, name) {
    const interrupt = (next) => (args) => {
      const ofAgent = (args.input.Item ?? args.input.Key)?.pk === 'agents#default' && args.input.ConditionExpression;
      return ofAgent && interruptions.length > 0 ? interruptions.shift()(() => next(args)) : next(args);
    };
    if (name === 'api') clients.dynamodb.middlewareStack.add(interrupt);
    return { clients };
  },
});
const services = createServices(stack.settings, { clients: stack.clients });
const store = services.deployment.workspace('default');

const versions = async (agent: string, query = '') => (await api.pages(`/agents/${agent}/versions${query}`)).flat();
const told = async (agent: string) => (await versions(agent)).map((one) => [one.version, one.agent.instructions]);
const restore = (agent: string, version: number, body?: object, headers?) =>
  api.call('POST', `/agents/${agent}/versions/${version}/restore`, body, headers);
const tool = (url: string, headers?: object) => ({
  type: 'http',
  name: 't',
  description: 'd',
  inputSchema: {},
  url,
  headers,
});
const sent = async (agent: string) =>
  openHeaders(services, { workspace: 'default', agent }, (await store.agents.get(agent)).tools[0]);

test('each change is a version, with its key and its fields, and a restore is the next one', async () => {
  const editor = await api.as(['configure']);
  await api.ok('PUT', '/agents/a', { instructions: 'one', temperature: 1 });
  const second = await editor.ok('PUT', '/agents/a', { instructions: 'two', limits: { maxSteps: 2 } });
  expect((await restore('a', 1, {}, { 'If-Match': '"stale"' })).status).toBe(412);
  const { body } = await restore('a', 1, undefined, { 'If-Match': second.etag });
  expect(body).toMatchObject({ version: 3, instructions: 'one', temperature: 1, limits: { maxSteps: 25 } });

  const changed = ['instructions', 'temperature', 'limits'];
  const listed = await versions('a');
  expect(listed).toMatchObject([
    { version: 3, keyId: 'root', changed, restoredFrom: 1, agent: listed[2].agent },
    { version: 2, keyId: editor.minted.id, changed, restoredFrom: null },
    { version: 1, changed: [] },
  ]);
  expect(await api.ok('GET', '/agents/a/versions/2')).toEqual(listed[1]);
  expect(await versions('a', '?limit=1&order=asc')).toEqual(listed.toReversed());
  expect(await api.outcome('GET', '/agents/a/versions/4')).toBe('404 version_not_found');
  expect(await api.outcome('GET', '/agents/a/versions/0')).toBe('400 invalid_request');
  expect(await (await api.as(['run'])).outcome('POST', '/agents/a/versions/1/restore')).toBe('403 forbidden');
});

test('a save that changes nothing is no version, even if it sends the same headers again', async () => {
  const input = { tools: [tool('https://a.example/', { 'X-Key': 'plum' })] };
  const read = await api.ok('PUT', '/agents/same', input);
  for (const body of [read, input]) expect((await api.ok('PUT', '/agents/same', body)).version).toBe(1);
  expect((await restore('same', 1)).body.version).toBe(1);
  await api.ok('PUT', '/agents/same', { tools: [tool('https://a.example/', { 'X-Key': 'pear' })] });
  expect((await versions('same'))[0]).toMatchObject({ version: 2, changed: ['headers'] });
});

test('each step names the version that it was made under', async () => {
  await api.hire();
  await api.delegate('t', 'One');
  await api.ok('PATCH', '/agents/helper', { instructions: 'Be brief.' });
  const { session } = await api.delegate('t', 'Two');
  const { items } = await api.ok('GET', `/threads/t/sessions/${session.id}/timeline`);
  expect(items.filter(({ type }) => type === 'step').map((step) => step.agentVersion)).toEqual([1, 2]);
});

test('a restore is checked as any save is', async () => {
  await api.ok('PUT', '/agents/clash', { tools: [tool('https://a.example/')] });
  await api.ok('PUT', '/agents/clash', {});
  await api.ok('PUT', '/agents/clash/attachments/t', { target: 'a', description: 'd' });
  expect((await restore('clash', 1)).body.code).toBe('tool_name_taken');
});

test('an agent of the last release is at version 1, which its first change keeps', async () => {
  await store.agents.replace(
    'old',
    { inner: 'i1', name: 'old', instructions: 'then', tools: [], limits: {} },
    undefined,
  );
  const [first] = await versions('old');
  expect(first).toMatchObject({ version: 1, keyId: null });
  await api.ok('PATCH', '/agents/old', {});
  await api.ok('PATCH', '/agents/old', { instructions: 'now' });
  expect(await versions('old')).toEqual([expect.objectContaining({ version: 2 }), first]);
});

test('the last 100 are kept', async () => {
  for (let count = 1; count <= 103; count++) await api.ok('PUT', '/agents/busy', { instructions: `v${count}` });
  const { items, next } = await api.ok('GET', '/agents/busy/versions');
  expect([items.length, items[0].version, items.at(-1).agent.instructions, next]).toEqual([100, 103, 'v4', null]);
  expect(await versions('busy', '?limit=40')).toEqual(items);
  expect((await restore('busy', 3)).status).toBe(404);
  expect(JSON.stringify(await scan(stack))).not.toContain('"v2\\"');
});

describe('headers', () => {
  test('are not in the history, so a replaced one never comes back', async () => {
    await api.ok('PUT', '/agents/h1', { tools: [tool('https://a.example/1', { 'X-Key': 'leaked' })] });
    const { sealed } = (await store.agents.get('h1')).tools[0].headers;
    await api.ok('PUT', '/agents/h1', { tools: [tool('https://a.example/2', { 'X-Key': 'fresh' })] });
    expect(JSON.stringify(await scan(stack))).not.toContain(sealed);
    expect((await restore('h1', 1)).body.tools).toMatchObject([{ url: 'https://a.example/1' }]);
    expect(await sent('h1')).toEqual({ 'X-Key': 'fresh' });
  });

  test.each([
    ['removed', 'h2', tool('https://a.example/', {})],
    ['sent to another origin now', 'h3', tool('https://b.example/', { 'X-Key': 'for b' })],
  ])('that are %s are named, and left out only on request', async (_, agent, now) => {
    await api.ok('PUT', `/agents/${agent}`, { tools: [tool('https://a.example/', { 'X-Key': 'for a' })] });
    await api.ok('PUT', `/agents/${agent}`, { tools: [now] });
    const detail = expect.stringContaining('X-Key for "t"');
    expect((await restore(agent, 1)).body).toMatchObject({ status: 409, code: 'headers_missing', detail });
    expect((await restore(agent, 1, { dropMissingHeaders: true })).body.tools[0].url).toBe('https://a.example/');
    expect(await sent(agent)).toEqual({});
  });

  test('do not follow an endpoint back to an origin that had none', async () => {
    await api.ok('PUT', '/agents/h4', { endpoint: { url: 'https://a.example/' } });
    await api.ok('PUT', '/agents/h4', { endpoint: { url: 'https://b.example/', headers: { 'X-Key': 'for b' } } });
    expect((await restore('h4', 1)).body.endpoint).toEqual({ url: 'https://a.example/', headerNames: [] });
  });
});

describe('no version is lost or invented', () => {
  const crash = () => Promise.reject(new Error('The function died here.'));

  test('by a save or a deletion that dies half way', async () => {
    await api.ok('PUT', '/agents/c', { instructions: 'one' });
    interruptions.push(crash, crash);
    expect((await api.call('PUT', '/agents/c', { instructions: 'never' })).status).toBe(500);
    expect((await api.call('DELETE', '/agents/c')).status).toBe(500);
    expect(await told('c')).toEqual([[1, 'one']]);
    await api.ok('PUT', '/agents/c', { instructions: 'two' });
    await expect.poll(async () => JSON.stringify(await scan(stack)), POLL).not.toContain('erase-versions');
    expect(await told('c')).toEqual([
      [2, 'two'],
      [1, 'one'],
    ]);
  });

  test('by racing saves', async () => {
    await api.ok('PUT', '/agents/r', { instructions: 'first' });
    const saves = ['a', 'b', 'c', 'd', 'e'].map((instructions) => api.ok('PATCH', '/agents/r', { instructions }));
    const answered = (await Promise.all(saves)).map(({ version, instructions }) => [version, instructions]);
    expect(await told('r')).toEqual([...answered.sort(([a], [b]) => b - a), [1, 'first']]);
  });
});

test('the history goes with its agent, and with its workspace', async () => {
  const tenant = await api.as(['configure'], 'tenant');
  for (const one of [api, tenant]) {
    for (const instructions of ['forget me', 'two']) await one.ok('PUT', '/agents/gone', { instructions });
  }
  await api.ok('DELETE', '/agents/gone');
  await api.ok('PUT', '/agents/gone', { instructions: 'new' });
  await api.ok('PUT', '/agents/gone', { instructions: 'newer' });
  await api.ok('DELETE', '/workspaces/tenant');
  await expect.poll(async () => JSON.stringify(await scan(stack)), POLL).not.toContain('forget me');
  expect((await told('gone')).flat()).toEqual([2, 'newer', 1, 'new']);
});
