import type { ToolCall, ToolHandler } from '../../support/tool-server.ts';

interface McpBehaviour {
  /** The `result` or the `error` of a call to its one tool, `find`. */
  call(request: ToolCall): object;
  description?(request: ToolCall): string;
  /** Sends the answer to a call as an event stream, a few bytes at a time. */
  streams?: boolean;
}

/** An MCP server with sessions, which says whatever a test wants of it. */
export function mcpServer({ call, description = () => 'Finds.', streams }: McpBehaviour): ToolHandler {
  return async (request) => {
    const { body, response } = request;
    const { id, method } = body;
    if (id === undefined) return void response.writeHead(202).end();
    const outcomes = {
      initialize: () => ({
        result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
      }),
      'tools/list': () => ({
        result: { tools: [{ name: 'find', description: description(request), inputSchema: { type: 'object' } }] },
      }),
      'tools/call': () => call(request),
    };
    const outcome = outcomes[method]?.() ?? { error: { code: -32601, message: 'Method not found' } };
    const answer = { jsonrpc: '2.0', id, ...outcome };
    response.setHeader('mcp-session-id', 'one');
    if (!streams || method !== 'tools/call') return answer;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of `event: message\ndata: ${JSON.stringify(answer)}\n\n`.match(/.{1,9}/gs)) {
      await new Promise((resolve) => response.write(piece, resolve));
    }
    response.end();
  };
}
