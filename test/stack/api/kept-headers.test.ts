import { describe, expect, test } from 'vitest';
import { ROUTES } from '../../../shared/contract/routes.ts';
import { openHeaders } from '../../../shared/runtime/sealing.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { startService } from './service.ts';

const { stack, api } = await startService();
const services = createServices(stack.settings, { clients: stack.clients });

const http = (name: string, path: string, more = {}) => ({
  type: 'http',
  name,
  description: 'Looks.',
  inputSchema: {},
  url: new URL(path, 'https://a.example').href,
  ...more,
});
const mcp = (path: string, more = {}) => ({ type: 'mcp', url: new URL(path, 'https://a.example').href, ...more });
const [A, B] = [{ 'X-Key': 'plum' }, { 'X-Key': 'pear' }];
const named = { headerNames: ['X-Key'] };

let agents = 0;
/** The headers that each tool would send after the edit, or the refusal, which must have changed nothing. */
async function edit(before: object[], after: object[]) {
  const agent = `a${++agents}`;
  const first = await api.ok('PUT', `/agents/${agent}`, { tools: before });
  const { status, body } = await api.call('PUT', `/agents/${agent}`, { tools: after });
  if (status >= 300) {
    expect(await api.ok('GET', `/agents/${agent}`)).toEqual(first);
    return `${status} ${body.detail}`;
  }
  const { tools } = await services.deployment.workspace('default').agents.get(agent);
  return Promise.all(tools.map((tool) => openHeaders(services, { workspace: 'default', agent }, tool)));
}

describe('stored headers', () => {
  const one = [http('a', '/a', { headers: A })];
  const two = [...one, http('b', '/b', { headers: B })];

  test.each([
    ['the name and the path change, and headerNames is sent back', one, [http('z', '/z', named)], [A]],
    ['headerNames comes back in another case', one, [http('z', '/z', { headerNames: ['x-key'] })], [A]],
    ['one of two is renamed and moved', two, [http('z', '/z', named), http('a', '/a', named)], [B, A]],
    ['the tool becomes an MCP server', one, [mcp('/mcp', named)], [A]],
    ['an MCP server moves', [mcp('/1', { headers: A })], [mcp('/2')], [A]],
    ['a new tool stands beside it', one, [http('a', '/a'), http('z', '/z')], [A, {}]],
  ])('are kept when %s', async (_, before, after, sent) => {
    expect(await edit(before, after)).toEqual(sent);
  });

  test.each([
    ['the name and the path change, with no sign of intent', one, [http('z', '/z')], /may replace "a"/],
    ['the name and the origin change', one, [http('z', 'https://b.example/z', named)], /lists X-Key/],
    ['either of two could be meant', two, [http('y', '/y', named), http('z', '/z', named)], /lists X-Key/],
    [
      'either of two servers could be meant',
      [mcp('/1', { headers: A }), mcp('/2', { headers: B })],
      [mcp('/3')],
      /may replace/,
    ],
    ['two tools could be its successor', one, [http('y', '/y', named), http('z', '/z', named)], /lists X-Key/],
    ['it was read where it has one more', one, [http('a', '/a', { headerNames: ['X-Key', 'X-Org'] })], /lists X-Org,/],
    ['it was read where it has some', [http('a', '/a')], [http('a', '/a', named)], /lists X-Key/],
    ['a server was read elsewhere', [], [mcp('/1', named)], /lists X-Key/],
  ])('are asked for when %s', async (_, before, after, cause) => {
    const refusal = await edit(before, after);
    expect(refusal).toMatch(/^400 tools\[0\]\.headers: .*send the headers again, or \{\} for none\.$/);
    expect(refusal).toMatch(cause);
  });

  test('go when that is what the edit says', async () => {
    expect(await edit(one, [http('z', '/z', { headers: {} })])).toEqual([{}]);
    expect(await edit(one, [http('z', '/z', { headerNames: [] })])).toEqual([{}]);
    expect(await edit(one, [http('z', 'https://b.example/z')])).toEqual([{}]);
    expect(await edit(two, [http('b', '/b')])).toEqual([B]);
  });

  test('of an endpoint are asked for when the agent is copied', async () => {
    const shown = await api.ok('PUT', '/agents/original', { endpoint: { url: 'https://a.example', headers: A } });
    expect((await api.call('PUT', '/agents/copy', shown)).body.detail).toMatch(/^endpoint\.headers: .*lists X-Key/);
    expect(await api.outcome('GET', '/agents/copy')).toBe('404 agent_not_found');
  });

  test('show which secrets they take, and refuse a placeholder that would be sent as it stands', async () => {
    const headers = { Authorization: 'Bearer {{secrets.token}}', 'X-Both': '{{ secrets.org }}/{{secrets.token}}' };
    const shown = await api.ok('PUT', '/agents/taker', { tools: [http('a', '/a', { headers })] });
    expect(shown.tools[0].secretNames).toEqual(['token', 'org']);
    expect((await api.ok('PUT', '/agents/taker', shown)).tools).toEqual(shown.tools);
    for (const value of ['{{secret.token}}', '{{secrets.a b}}', '{{secrets.}}', '{{secrets.token}']) {
      expect(await edit([], [http('a', '/a', { headers: { A: value } })])).toMatch(/^400 .*broken placeholder/);
    }
    const url = 'https://a.example/?key={{secrets.token}}';
    expect(await edit([], [http('a', '/a', { url })])).toMatch(/^400 tools\[0\]\.url: cannot hold a secret/);
  });
});

test('a tree that is larger than a buffered answer is served whole', async () => {
  const workspace = services.deployment.workspace('default');
  const description = '翻'.repeat(4096);
  for (let level = 0; level <= 9; level++) await api.ok('PUT', `/agents/level${level}`, {});
  for (let level = 0; level < 9; level++) {
    const parent = `level${level}`;
    const body = { inner: 'i', parent, target: `level${level + 1}`, name: 'n', description, sessionMode: 'shared' };
    await Promise.all(Array.from({ length: 64 }, (_, n) => workspace.attachmentsOf(parent).replace(`a${n}`, body)));
  }
  const { attachments } = await api.ok('GET', '/agents/level0/tree');
  expect(attachments.filter((attachment) => attachment.description === description)).toHaveLength(576);
});

test('every keyed route of the API refuses a query parameter that it does not know', async () => {
  for (const { method, path } of Object.values(ROUTES).filter((route) => !route.dialect && route.access !== 'public')) {
    const { status, body } = await stack.call(method, `${path.replace(/\{\w+\}/g, '1')}?colour=1`);
    expect([path, status, body.detail]).toEqual([path, 400, expect.stringMatching(/^colour: is unknown/)]);
  }
  expect((await stack.call('GET', '/health?t=1')).status).toBe(200);
  expect((await stack.call('GET', '/openai/v1/models?api-version=1')).status).toBe(200);
});
