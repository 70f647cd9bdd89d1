import { AsyncLocalStorage } from 'node:async_hooks';
import type { CallToolResult, ListToolsResult, MCPClient } from '@ai-sdk/mcp';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { clip } from '../../../../shared/contract/text.ts';
import type { FileRef } from '../../../../shared/session/entries.ts';
import type { McpTool } from '../../../../shared/store/records.ts';
import { legalName, type Tool, type ToolContext, ToolError, type ToolResult } from '../tool.ts';
import type { Outgoing } from './post.ts';
import { headersFor, inTime, keepReturnedFile, postTo, type RemoteDeps } from './target.ts';

const CONNECT_SECONDS = 20;
const CLOSE_MS = 2_000;
const MOST_TOOLS = 128;

/** The client shares one `fetch` among parallel calls. This tells each request which call it is for. */
const inCall = new AsyncLocalStorage<Partial<Outgoing>>();

interface Connection {
  client: MCPClient;
  listed: ListToolsResult['tools'];
}

function guardedFetch(
  deps: RemoteDeps,
  server: McpTool,
  own: Record<string, string>,
  onLost: () => void,
): typeof fetch {
  return async (_, { method, headers, body, signal: closed } = {}) => {
    // A worker has no use for the stream of messages that a server sends unasked.
    if (method === 'GET') return new Response(null, { status: 405 });
    const { signal = AbortSignal.timeout(CLOSE_MS), headers: added, onBreak } = inCall.getStore() ?? {};
    const sent = Object.fromEntries(new Headers({ ...own, ...added }));
    const outgoing = {
      method,
      headers: { ...sent, ...Object.fromEntries(new Headers(headers)) },
      body: body as string,
      // A server may leave an event stream open after its answer. Closing the client ends it.
      signal: closed ? AbortSignal.any([signal, closed]) : signal,
      onBreak,
    };
    const reply = await postTo(deps, server, outgoing);
    // The specification asks for a 404, and many servers give a 400.
    if (outgoing.headers['mcp-session-id'] && [400, 404].includes(reply.status)) onLost();
    return new Response(reply.events ?? (reply.bytes.length > 0 ? reply.bytes : null), reply);
  };
}

async function exchange<Result>(
  context: ToolContext,
  given: { headers?: Record<string, string>; mostSeconds?: number },
  talk: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  let broke: ToolError | undefined;
  const onBreak = (error: ToolError): void => {
    broke = error;
  };
  const attempt = (signal: AbortSignal): Promise<Result> =>
    inCall.run({ signal, headers: given.headers, onBreak }, talk, signal).catch((error) => {
      if (error instanceof ToolError) throw error;
      throw broke ?? new ToolError(`The MCP server failed: ${clip(String(error?.message), 500)}`);
    });
  return inTime(context, attempt, given.mostSeconds);
}

async function connect(
  deps: RemoteDeps,
  context: ToolContext,
  server: McpTool,
  onLost: () => void,
): Promise<Connection> {
  const [{ createMCPClient }, headers] = await Promise.all([import('@ai-sdk/mcp'), headersFor(deps, context, server)]);
  return exchange(context, { mostSeconds: CONNECT_SECONDS }, async (signal) => {
    const transport = { type: 'http', url: server.url, fetch: guardedFetch(deps, server, headers, onLost) } as const;
    const config = { transport, clientName: 'subthread', initializationOptions: { signal } };
    // The client opens with the 2026 revision's probe, and takes only some refusals of it to mean an older server.
    const client = await createMCPClient(config).catch(() =>
      createMCPClient({ ...config, protocolVersionDiscovery: false }),
    );
    const listed: Connection['listed'] = [];
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ params: { cursor }, options: { signal } });
      listed.push(...page.tools.filter(({ name }) => server.allow?.includes(name) ?? true));
      cursor = page.nextCursor;
    } while (cursor && listed.length < MOST_TOOLS);
    return { client, listed: listed.slice(0, MOST_TOOLS) };
  });
}

/** The parts of MCP's content blocks that a result is made from. */
interface Block {
  text?: string;
  data?: string;
  mimeType?: string;
  resource?: { text?: string; blob?: string; mimeType?: string };
}

async function readResult(context: ToolContext, tool: string, result: CallToolResult): Promise<ToolResult> {
  const texts: string[] = [];
  const files: FileRef[] = [];
  for (const block of (result.content ?? []) as Block[]) {
    const { text, mimeType: mediaType } = block.resource ?? block;
    const data = block.resource?.blob ?? block.data;
    if (data === undefined) texts.push(text ?? JSON.stringify(block));
    else if (files.length === LIMITS.files) texts.push('[One more file was left out.]');
    else files.push(await keepReturnedFile(context, tool, { mediaType, bytes: Buffer.from(data, 'base64') }));
  }
  if (texts.length === 0 && result.structuredContent) texts.push(JSON.stringify(result.structuredContent));
  return { text: texts.join('\n'), files, isError: Boolean(result.isError) };
}

/** The MCP servers of one run. Each is connected once while a worker has the run, so its session lasts across steps. */
export class McpServers {
  readonly #connections = new Map<string, Promise<Connection>>();

  /** The tools have the server's own names, which a provider may not take. */
  async tools(deps: RemoteDeps, context: ToolContext, server: McpTool): Promise<Tool[]> {
    const key = JSON.stringify(server);
    // A server that has lost the session, as in a restart, is connected to again at the next step.
    const connection =
      this.#connections.get(key) ?? connect(deps, context, server, () => this.#connections.delete(key));
    this.#connections.set(key, connection);
    const { client, listed } = await connection;
    return listed.map(({ name, description, title, inputSchema }) => ({
      spec: { name, description: description || title || name, inputSchema },
      remote: true,
      async run(input, context, idempotencyKey) {
        const result = await exchange(context, { headers: { 'Idempotency-Key': idempotencyKey } }, (signal) =>
          client.callTool({ name, arguments: input, options: { signal } }),
        );
        return readResult(context, legalName(name), result);
      },
    }));
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.#connections.values()].map(async (connection) => (await connection).client.close()),
    );
  }
}
