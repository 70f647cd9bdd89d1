import type { MCPClient } from '@ai-sdk/mcp';
import { clip } from '../../../../shared/contract/text.ts';
import type { McpTool } from '../../../../shared/store/records.ts';
import { legalName, type Tool, type ToolContext, ToolError } from '../tool.ts';
import { inTime, type Timed } from './in-time.ts';
import { currentExchange, type JsonObject, mcpFetch } from './mcp-fetch.ts';
import { type Listing, listTools } from './mcp-list.ts';
import { readResult } from './mcp-result.ts';
import { headersFor, type RemoteDeps } from './target.ts';

const CONNECT_SECONDS = 20;

interface Connection extends Listing {
  client: MCPClient;
}

/** The client wraps some errors in its own, and keeps the details of a server's error apart from its message. */
function explain({ hide }: ToolContext, error: { message?: string; data?: unknown; cause?: unknown }): ToolError {
  const own = [error, error.cause].find((one) => one instanceof ToolError);
  const said = [error.message, JSON.stringify(error.data ?? undefined)].filter(Boolean).join(' ');
  return own ?? new ToolError(`The MCP server failed: ${clip(hide(said), 2_000)}`);
}

function exchange<Result>(
  context: ToolContext,
  talk: (timed: Timed) => Promise<Result>,
  mostSeconds?: number,
): Promise<Result> {
  const attempt = (timed: Timed): Promise<Result> =>
    currentExchange.run(timed, talk, timed).catch((error) => Promise.reject(explain(context, error)));
  return inTime(context, attempt, mostSeconds);
}

async function connect(
  deps: RemoteDeps,
  context: ToolContext,
  server: McpTool,
  onLost: () => void,
): Promise<Connection> {
  const [{ createMCPClient }, headers] = await Promise.all([import('@ai-sdk/mcp'), headersFor(deps, context, server)]);
  const open = async (timed: Timed): Promise<Connection> => {
    const transport = { type: 'http', url: server.url, fetch: mcpFetch(deps, server, headers, onLost) } as const;
    const config = { transport, clientName: 'subthread', initializationOptions: { signal: timed.signal } };
    // The client opens with the 2026 revision's probe, and takes only some refusals of it to mean an older server.
    const client = await createMCPClient(config).catch(() =>
      createMCPClient({ ...config, protocolVersionDiscovery: false }),
    );
    try {
      return { client, ...(await listTools(client, timed, { allow: server.allow, hide: context.hide })) };
    } catch (error) {
      await client.close();
      throw error;
    }
  };
  return exchange(context, open, CONNECT_SECONDS);
}

function callTool(client: MCPClient, name: string): Tool['run'] {
  return async (input, context, idempotencyKey) => {
    let result: JsonObject = {};
    const intercept = (given: JsonObject): JsonObject => {
      result = given;
      return { content: [] };
    };
    const headers = { 'Idempotency-Key': idempotencyKey, ...context.trace };
    await exchange(context, (timed) =>
      currentExchange.run({ ...timed, headers, meta: context.trace, intercept }, () =>
        client.callTool({ name, arguments: input, options: { signal: timed.signal } }),
      ),
    );
    const read = readResult(context, legalName(name), result);
    // A socket that is kept alive holds the context that opened it, and through that this variable.
    result = {};
    return read;
  };
}

/** The MCP servers of one run. Each is connected once while a worker has the run, so its session lasts across steps. */
export class McpServers {
  readonly #connections = new Map<string, Promise<Connection>>();

  /** The tools have the server's own names, which a provider may not take. */
  async tools(deps: RemoteDeps, context: ToolContext, server: McpTool): Promise<{ tools: Tool[]; faults: string[] }> {
    const key = JSON.stringify(server);
    // A server that has lost the session, as in a restart, is connected to again at the next step.
    const connection =
      this.#connections.get(key) ?? connect(deps, context, server, () => this.#connections.delete(key));
    this.#connections.set(key, connection);
    const { client, specs, faults } = await connection;
    return { tools: specs.map((spec) => ({ spec, remote: true, run: callTool(client, spec.name) })), faults };
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.#connections.values()].map(async (connection) => (await connection).client.close()),
    );
  }
}
