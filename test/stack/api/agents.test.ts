import { describe, expect, test } from 'vitest';
import { openHeaders } from '../../../shared/runtime/sealing.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { scan, startService } from './service.ts';

const { stack, api } = await startService();
const { call, ok, outcome } = api;

const create = (...ids: string[]) => Promise.all(ids.map((id) => ok('PUT', `/agents/${id}`)));
const attach = (parent: string, target: string, id = target) =>
  outcome('PUT', `/agents/${parent}/attachments/${id}`, { target, description: 'd' });

describe('agents', () => {
  test('PUT replaces, PATCH changes, and neither touches the attachments', async () => {
    const made = await call('PUT', '/agents/edit', { instructions: 'Be brief.', limits: { maxSteps: 3 } });
    expect(made).toMatchObject({ status: 201, body: { name: 'edit', model: null, contextTokens: 100_000 } });
    await create('edit-child');
    await attach('edit', 'edit-child');

    const patch = { name: 'Créa 翻译', model: 'offline/echo', limits: { maxDepth: 0 } };
    expect(await ok('PATCH', '/agents/edit', patch)).toMatchObject({
      ...patch,
      instructions: 'Be brief.',
      limits: { maxSteps: 3, maxDepth: 0 },
    });
    expect(await ok('PATCH', '/agents/edit', { model: null })).toMatchObject({ name: patch.name, model: null });

    const { status, body } = await call('PUT', '/agents/edit', {});
    expect([status, body]).toMatchObject([200, { name: 'edit', instructions: '', createdAt: made.body.createdAt }]);
    expect(body.limits).toEqual({
      maxSteps: 25,
      maxOutputTokens: 8_192,
      timeoutSeconds: 3_600,
      toolTimeoutSeconds: 120,
      pendingSeconds: 604_800,
      maxDepth: 5,
      maxDelegations: 100,
      maxTotalTokens: 5_000_000,
    });
    expect(await api.pages('/agents/edit/attachments')).toMatchObject([[{ id: 'edit-child' }]]);
  });

  test('an attached agent cannot be deleted, and a deleted one takes its attachments along', async () => {
    await create('top', 'bottom');
    await attach('top', 'bottom');
    expect((await call('DELETE', '/agents/bottom')).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining('"top"'),
    });
    expect(await outcome('DELETE', '/agents/top')).toBe('204');
    expect(await outcome('GET', '/agents/top')).toBe('404 agent_not_found');
    await create('top');
    expect(await api.pages('/agents/top/attachments')).toEqual([[]]);
    expect(await outcome('DELETE', '/agents/bottom')).toBe('204');
  });
});

describe('header values', () => {
  const SECRET = { Authorization: 'Bearer plum' };
  const http = { type: 'http', name: 'find', description: 'd', inputSchema: { type: 'object' } };
  const services = createServices(stack.settings, { clients: stack.clients });

  describe.each([
    ['an HTTP tool', 'http', (target) => ({ tools: [{ type: 'deliverables' }, { ...http, ...target }] })],
    ['an MCP server', 'mcp', (target) => ({ tools: [{ type: 'mcp', ...target }] })],
    ['an endpoint', 'endpoint', (endpoint) => ({ endpoint })],
  ])('of %s', (_, agent, agentWith) => {
    const path = `/agents/${agent}`;
    /** What the worker would send. */
    async function sent() {
      const stored = await services.deployment.workspace('default').agents.get(agent);
      return openHeaders(services, { workspace: 'default', agent }, stored.endpoint ?? stored.tools.at(-1));
    }

    test('are never shown or stored in the clear, and outlast a round trip', async () => {
      const shown = await ok('PUT', path, agentWith({ url: 'https://a.example/1', headers: SECRET }));
      expect(shown).toMatchObject(agentWith({ headerNames: ['Authorization'] }));
      const seen = [shown, await ok('PUT', path, shown), await api.pages('/agents'), await ok('GET', `${path}/tree`)];
      expect(JSON.stringify([seen, await scan(stack)])).not.toContain('plum');
      expect(await sent()).toEqual(SECRET);
    });

    test('follow the URL within its origin only', async () => {
      await ok('PATCH', path, agentWith({ url: 'https://a.example/2' }));
      expect(await sent()).toEqual(SECRET);
      for (const url of ['https://b.example/2', 'http://a.example/2', 'https://a.example:444/2']) {
        expect((await call('PUT', path, agentWith({ url }))).body.detail).toMatch(
          /\.headers: .*send the headers again/,
        );
      }
      await ok('PUT', path, agentWith({ url: 'https://b.example/2', headers: {} }));
      expect(await sent()).toEqual({});
    });
  });

  test('stay with their tool when tools are reordered or renamed', async () => {
    const tool = (name: string, path: string, headers?: object) => ({
      ...http,
      name,
      url: `https://a.example/${path}`,
      headers,
    });
    await ok('PUT', '/agents/two', { tools: [tool('a', 'a', { A: '1' }), tool('b', 'b', { B: '2' })] });
    const { tools } = await ok('PUT', '/agents/two', {
      tools: [tool('new', 'c'), tool('renamed', 'b'), tool('a', 'a')],
    });
    expect(tools.map(({ headerNames }) => headerNames)).toEqual([[], ['B'], ['A']]);
  });
});

describe('attachments', () => {
  test('a new one is isolated, and a PUT without the mode leaves it as it is', async () => {
    await create('flip', 'flop');
    const path = '/agents/flip/attachments/skill';
    const input = { target: 'flop', description: 'd' };
    expect(await call('PUT', path, input)).toMatchObject({
      status: 201,
      body: { ...input, id: 'skill', parent: 'flip', name: 'skill', sessionMode: 'isolated' },
    });
    const shared = await ok('PATCH', path, { sessionMode: 'shared', name: "Création d'image" });
    expect(await ok('PUT', path, shared)).toMatchObject({ ...input, name: "Création d'image" });
    expect(await call('PUT', path, input)).toMatchObject({ status: 200, body: { sessionMode: 'shared' } });
    expect(await outcome('DELETE', path)).toBe('204');
    expect(await outcome('GET', path)).toBe('404 attachment_not_found');
  });

  test('an edit keeps the shared session; another target, or attaching again, starts clean', async () => {
    await api.hire();
    await create('other');
    const path = '/agents/boss/attachments/shared';
    const turn = async () => (await api.delegate('t', 'hello')).session.turn;
    await turn();
    const edited = await ok('PATCH', path, { description: 'new', name: 'New' });
    expect(await turn()).toBe(2);
    await ok('PATCH', path, { target: 'other' });
    expect(await turn()).toBe(1);
    await ok('PATCH', path, { target: 'helper' });
    expect(await turn()).toBe(1);
    await ok('DELETE', path);
    await ok('PUT', path, edited);
    expect(await turn()).toBe(1);
  });

  test('a cycle of any length is refused, and a diamond is not', async () => {
    await create('n', 'e', 'w', 's');
    for (const [parent, target] of ['ne', 'nw', 'es', 'ws']) expect(await attach(parent, target)).toBe('201');
    for (const [parent, target] of ['nn', 'en', 'sn']) {
      expect(await attach(parent, target)).toBe('409 attachment_cycle');
    }
    expect(await outcome('PATCH', '/agents/e/attachments/s', { target: 'n' })).toBe('409 attachment_cycle');
    const tree = await ok('GET', '/agents/n/tree');
    expect(tree.agents.map(({ id }) => id)).toEqual(['n', 'e', 'w', 's']);
    expect(tree.attachments).toHaveLength(4);
    expect((await ok('GET', '/agents/e/tree')).attachments).toMatchObject([{ parent: 'e', target: 's' }]);
  });

  test('of two halves of a cycle sent at once, no more than one stands', async () => {
    for (const [a, b] of ['01', '23', '45']) {
      await create(a, b);
      const outcomes = await Promise.all([attach(a, b), attach(b, a)]);
      expect(outcomes).toContain('409 attachment_cycle');
      const stored = await Promise.all([a, b].map((id) => ok('GET', `/agents/${id}/attachments`)));
      expect(stored.map(({ items }) => items.length)).toEqual(outcomes.map((one) => Number(one === '201')));
    }
  });

  test("an attachment's id and a tool's name cannot be the same", async () => {
    const tools = (name: string) => [
      { type: 'http', name, description: 'd', url: 'https://a.example', inputSchema: {} },
    ];
    await create('leaf');
    await ok('PUT', '/agents/names', { tools: tools('find') });
    for (const id of ['find', 'write_deliverable']) {
      expect(await attach('names', 'leaf', id)).toBe('409 tool_name_taken');
    }
    const reserved = await call('PUT', '/agents/names/attachments/read_more', { target: 'leaf', description: 'd' });
    expect(reserved.body.detail).toBe('attachment: "read_more" is the name of a built-in tool; choose another id.');
    await attach('names', 'leaf');
    expect(await outcome('PATCH', '/agents/names', { tools: tools('leaf') })).toBe('409 tool_name_taken');
  });

  test('an agent has at most 64', async () => {
    await create('full', 'filler');
    for (let id = 0; id < 64; id++) await attach('full', 'filler', String(id));
    expect(await attach('full', 'filler')).toBe('409 too_many_attachments');
    expect(await attach('full', 'filler', '0')).toBe('200');
  });
});

describe.each([
  ['an agent', '/agents/tagged', {}],
  ['an attachment', '/agents/holder/attachments/tagged', { target: 'held', description: 'd' }],
])('the ETag of %s', (_, path, input) => {
  const FAILED = '412 precondition_failed';

  test('guards its creation, each change and its deletion', async () => {
    await create('holder', 'held');
    expect(await outcome('PUT', path, input, { 'If-Match': '*' })).toBe(FAILED);
    const first = (await call('PUT', path, input, { 'If-None-Match': '*' })).headers.get('ETag');
    expect(await outcome('PUT', path, input, { 'If-None-Match': '*' })).toBe(FAILED);
    expect((await call('GET', path)).headers.get('ETag')).toBe(first);

    const { etag } = await ok('PATCH', path, { name: 'Second' }, { 'If-Match': `"other", W/${first}` });
    for (const method of ['PUT', 'PATCH', 'DELETE']) {
      expect(await outcome(method, path, input, { 'If-Match': first })).toBe(FAILED);
    }
    expect(await ok('GET', path)).toMatchObject({ name: 'Second', etag });
    expect(await outcome('DELETE', path, undefined, { 'If-Match': etag })).toBe('204');
  });

  test('lets one of several writers win', async () => {
    const { etag } = await ok('PUT', path, input);
    const names = ['A', 'B', 'C', 'D'];
    const outcomes = await Promise.all(names.map((name) => outcome('PATCH', path, { name }, { 'If-Match': etag })));
    expect(outcomes.toSorted()).toEqual(['200', FAILED, FAILED, FAILED]);
    expect((await ok('GET', path)).name).toBe(names[outcomes.indexOf('200')]);
  });
});
