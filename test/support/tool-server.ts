import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Json } from './providers/index.ts';

export interface ToolCall {
  body: Json;
  /** The body as it was sent, with every digit of its numbers. */
  raw: string;
  headers: IncomingHttpHeaders;
  response: ServerResponse;
}

/** A string is sent as text and any other value as JSON. A handler that returns nothing has answered by itself. */
export type ToolHandler = (call: ToolCall) => unknown;

/** A loopback server for HTTP tools and endpoint agents. */
export async function startToolServer() {
  const routes = new Map<string, { handler: ToolHandler; calls: ToolCall[] }>();
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const route = routes.get(request.url);
    const raw = await text(request);
    const call = { body: JSON.parse(raw || '{}'), raw, headers: request.headers, response };
    route.calls.push(call);
    const answer = await route.handler(call);
    if (answer === undefined) return;
    const isText = typeof answer === 'string';
    response.writeHead(200, { 'content-type': isText ? 'text/plain' : 'application/json' });
    response.end(isText ? answer : JSON.stringify(answer));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function serve(handler: ToolHandler) {
    const path = `/${routes.size}`;
    const calls: ToolCall[] = [];
    routes.set(path, { handler, calls });
    return { url: origin + path, calls };
  }

  return {
    serve,
    /** An HTTP tool's `config` for an agent, and the calls that it gets. */
    tool(name: string, handler: ToolHandler, more = {}) {
      const { url, calls } = serve(handler);
      const inputSchema = { type: 'object', properties: { query: { type: 'string' } } };
      return { calls, config: { type: 'http', name, description: `The tool ${name}.`, url, inputSchema, ...more } };
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
