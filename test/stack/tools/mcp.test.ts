import { once } from 'node:events';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { PROVIDERS } from '../../support/providers/index.ts';
import { call, startWorld } from '../worker/world.ts';
import { imagesIn, listed, object, said, toolHelpers } from './helpers.ts';

const world = await startWorld();
const { tools } = world;
const { mcp, use } = toolHelpers(world);

const many = (count, prefix = 'tool') => Array.from({ length: count }, (_, n) => listed(`${prefix}${n}`));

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
