import { describe, expect, test } from 'vitest';
import { SCOPES } from '../../../shared/contract/access.ts';
import { apiOf, delegation, POLL, scan, startService } from './service.ts';

const { stack, api } = await startService({
  env: { OPENAI_API_KEY: 'operator-secret', OPENAI_BASE_URL: 'http://127.0.0.1:1' },
});

test('/me and /providers describe the key and the deployment, and nothing secret', async () => {
  expect(await api.ok('GET', '/me')).toEqual({ workspace: 'default', scopes: SCOPES, keyId: 'root', root: true });
  const { body, text } = await api.call('GET', '/providers');
  expect(body).toMatchObject({ providers: [{ id: 'offline' }, { id: 'openai' }], defaultModel: 'offline/echo' });
  expect(body.providers[0].description).toMatch(/not an LLM/);
  expect(text).not.toMatch(/operator-secret|127\.0\.0\.1/);
});

test("a workspace's attachments are listed together, or by their target", async () => {
  const own = await api.as(['configure'], 'listed');
  await own.hire();
  await own.ok('PUT', '/agents/top', {});
  await own.ok('PUT', '/agents/top/attachments/lead', { target: 'boss', description: 'd' });
  expect((await own.pages('/attachments?limit=2')).flat().map(({ id }) => id)).toEqual(['isolated', 'shared', 'lead']);
  expect((await own.ok('GET', '/attachments?target=boss')).items).toMatchObject([{ parent: 'top' }]);
});

describe('keys', () => {
  test("a repeat with an Idempotency-Key replaces the caller's first key, and no one else's", async () => {
    const [one, other] = [await api.as(['admin'], 'repeats'), await api.as(['admin'], 'repeats')];
    const make = (by) => by.ok('POST', '/keys', { scopes: ['admin'] }, { 'Idempotency-Key': 'same' });
    const [lost, shown, theirs] = [await make(one), await make(one), await make(other)];
    expect([lost.id === shown.id, shown.id === theirs.id]).toEqual([true, false]);
    const outcomes = [lost, shown, theirs].map(({ key }) => apiOf(stack, key).outcome('GET', '/me'));
    expect(await Promise.all(outcomes)).toEqual(['401 unauthorized', '200', '200']);
  });

  test('another body under the same Idempotency-Key makes a second key, and leaves the first', async () => {
    const make = (scopes) => api.ok('POST', '/keys', { scopes, workspace: 'pair' }, { 'Idempotency-Key': 'set-up' });
    const made = [await make(['read']), await make(['run'])];
    expect(await Promise.all(made.map(({ key }) => apiOf(stack, key).outcome('GET', '/me')))).toEqual(['200', '200']);
  });

  test('a key is shown once, stored hashed, and refused once revoked', async () => {
    const { status, body } = await api.call('POST', '/keys', { scopes: ['read', 'read'], name: 'CI' });
    const { key, ...shown } = body;
    expect([status, shown]).toMatchObject([201, { workspace: 'default', name: 'CI', scopes: ['read'] }]);
    expect((await api.ok('GET', '/keys')).items).toContainEqual(shown);
    expect(JSON.stringify(await scan(stack))).not.toContain(key.slice(-32));

    const holder = apiOf(stack, key);
    expect(await holder.ok('GET', '/me')).toEqual({
      workspace: 'default',
      scopes: ['read'],
      keyId: shown.id,
      root: false,
    });
    expect(await apiOf(stack, key.slice(0, -32) + '0'.repeat(32)).outcome('GET', '/me')).toBe('401 unauthorized');
    expect(await api.outcome('DELETE', `/keys/${shown.id}`)).toBe('204');
    expect(await api.outcome('DELETE', `/keys/${shown.id}`)).toBe('404 key_not_found');
    await expect.poll(() => holder.outcome('GET', '/me'), POLL).toBe('401 unauthorized');
  });

  test('a key gives no scope that it lacks, and only the root key names another workspace', async () => {
    const admin = await api.as(['admin', 'read'], 'my_team');
    expect(await admin.ok('POST', '/keys', { scopes: ['read'] })).toMatchObject({ workspace: 'my_team' });
    expect(await admin.outcome('POST', '/keys', { scopes: ['read'], workspace: 'my_team' })).toBe('201');
    expect(await admin.outcome('POST', '/keys', { scopes: ['read', 'run'] })).toBe('403 forbidden');
    expect(await admin.outcome('POST', '/keys', { scopes: ['read'], workspace: 'new' })).toBe('403 forbidden');
    expect(await admin.outcome('GET', '/keys?workspace=default')).toBe('403 forbidden');
    expect(await api.outcome('GET', '/workspaces/new')).toBe('404 workspace_not_found');
    expect(await api.ok('GET', '/workspaces/my_team')).toMatchObject({ status: 'active' });
    expect((await api.pages('/workspaces?limit=1')).flat().map(({ id }) => id)).toEqual(
      expect.arrayContaining(['default', 'my_team']),
    );

    const { items } = await api.ok('GET', '/keys?workspace=my_team');
    expect(items).toHaveLength(3);
    expect(await api.outcome('DELETE', `/keys/${items[0].id}`)).toBe('204');
  });
});

describe('scopes', async () => {
  const holders = await Promise.all(SCOPES.map((scope) => api.as([scope])));
  const READ = 'read run';
  test.each([
    ['GET /me', 'read run configure admin'],
    ['GET /providers', 'read run configure admin'],
    ['GET /agents', 'read run configure'],
    ['GET /agents/x/attachments/x', 'read run configure'],
    ['PUT /agents/x', 'configure'],
    ['PATCH /agents/x', 'configure'],
    ['DELETE /agents/x', 'configure'],
    ['PUT /agents/x/attachments/x', 'configure'],
    ['PATCH /agents/x/attachments/x', 'configure'],
    ['DELETE /agents/x/attachments/x', 'configure'],
    ['GET /threads', READ],
    ['GET /threads/x/runs/x', READ],
    ['GET /threads/x/sessions/x/timeline', READ],
    ['GET /threads/x/export', READ],
    ['PUT /threads/x', 'run'],
    ['POST /threads/x/delegations', 'run'],
    ['POST /threads/x/messages', 'run'],
    ['POST /threads/x/runs/x/cancel', 'run'],
    ['POST /threads/x/runs/x/calls/x', 'run'],
    ['POST /threads/x/sessions/x/reset', 'run'],
    ['DELETE /threads/x', 'admin'],
    ['POST /keys', 'admin'],
    ['GET /keys', 'admin'],
    ['DELETE /keys/x', 'admin'],
    ['GET /workspaces', ''],
    ['GET /workspaces/default', ''],
    ['DELETE /workspaces/x', ''],
  ])('%s is open to "%s"', async (request, allowed) => {
    const [method, path] = request.split(' ');
    const outcomes = await Promise.all(holders.map((holder) => holder.outcome(method, path)));
    expect(SCOPES.filter((_, index) => outcomes[index] !== '403 forbidden').join(' ')).toBe(allowed);
    expect((await stack.call(method, `/v1${path}`, undefined, { key: null })).status).toBe(401);
  });
});

describe('workspaces', async () => {
  const [ours, theirs] = [await api.as([...SCOPES], 'ours'), await api.as([...SCOPES], 'theirs')];

  test("another workspace's things are 404, also under the same names", async () => {
    await ours.hire();
    const run = await ours.delegate('t', 'our plum');
    const session = `/threads/t/sessions/${run.session.id}`;
    for (const path of ['/agents/boss', '/agents/boss/attachments/shared', '/threads/t', `/keys/${ours.minted.id}`]) {
      expect(await theirs.outcome('DELETE', path)).toMatch(/^404/);
    }
    expect(await theirs.outcome('POST', '/threads/t/delegations', delegation('hi'))).toBe('404 agent_not_found');
    for (const list of ['/agents', '/threads']) expect(await theirs.pages(list)).toEqual([[]]);
    expect(await theirs.pages('/keys')).toMatchObject([[{ id: theirs.minted.id }]]);

    await theirs.hire();
    const own = await theirs.delegate('t', 'hello');
    expect(own.session).toMatchObject({ turn: 1, reason: 'first_call' });
    expect(own.output).not.toContain('plum');
    for (const caller of [theirs, api]) {
      expect(await caller.outcome('GET', `/threads/t/runs/${run.id}`)).toMatch(/^404/);
      expect(await caller.outcome('POST', `/threads/t/runs/${run.id}/cancel`)).toMatch(/^404/);
      expect(await caller.outcome('GET', session)).toMatch(/^404/);
      expect(await caller.outcome('POST', `${session}/reset`)).toMatch(/^404/);
    }
  });

  test("another workspace's cursor shows nothing of it", async () => {
    for (const id of ['our-1', 'our-2']) await ours.ok('PUT', `/threads/${id}`);
    const { next } = await ours.ok('GET', '/threads?limit=1');
    expect((await theirs.call('GET', `/threads?cursor=${next}`)).text).not.toContain('our-');
  });
});
