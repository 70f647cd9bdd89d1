import { expect } from 'vitest';

export const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
export const listed = (name, more = {}) => ({
  name,
  description: `The tool ${name}.`,
  inputSchema: object({}),
  ...more,
});
export const said = (text) => ({ content: [{ type: 'text', text }] });

export const imagesIn = ({ messages }) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'file');

export function toolHelpers(world) {
  const { model, tools } = world;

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

  return { mcp, use };
}
