/**
 * The `fetch` of the MCP client. The client rounds 64-bit numbers, and refuses a whole result for one odd field. So
 * each answer is read here first, and the client is shown only what it needs to keep the protocol going.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { isJsonObject, parseJson, withoutNulls } from '../../../../shared/contract/json.ts';
import { isDeeperThan } from '../../../../shared/contract/validate.ts';
import type { McpTool } from '../../../../shared/store/records.ts';
import { ToolError } from '../tool.ts';
import type { Timed } from './in-time.ts';
import type { RemoteDeps } from './target.ts';

const CLOSE_MS = 2_000;
/** Deeper JSON could overflow the stack of the code that reads it. */
const MOST_DEPTH = 500;
const MOST_SERVER_REQUESTS = 100;

export type JsonObject = Record<string, unknown>;

export interface Exchange extends Timed {
  headers?: Record<string, string>;
  /** Is added to a request's `_meta`, which the client has no option for. */
  meta?: JsonObject;
  /** Is given a result as the server wrote it, and returns the fields that the client is shown in its place. */
  intercept?(result: JsonObject): JsonObject;
}

/** The client shares one `fetch` among parallel calls. This tells each request which call it is for. */
export const currentExchange = new AsyncLocalStorage<Exchange>();

/** The JSON-RPC messages in a body or an event. Text that is no JSON, such as a keep-alive, holds none. */
function messagesIn(text: string): JsonObject[] {
  try {
    return [parseJson(text)].flat().filter(isJsonObject);
  } catch {
    return [];
  }
}

/** A server that could not read a request answers with an error that has no id. */
function answers(message: JsonObject, id: unknown): boolean {
  if (message.method) return false;
  return String(message.id) === String(id) || Boolean(message.error && (message.id ?? null) === null);
}

function forClient({ result, error }: JsonObject, intercept: Exchange['intercept']): JsonObject {
  if (isDeeperThan(result ?? error, MOST_DEPTH)) throw new ToolError("The MCP server's answer is nested too deeply.");
  if (error) {
    const { code, message, data } = isJsonObject(error) ? error : ({ message: error } as JsonObject);
    return { error: { code: Number.isInteger(code) ? code : -32603, message: `${message}`, data } };
  }
  if (!isJsonObject(result)) throw new ToolError("The MCP server's answer holds no result.");
  if (!intercept || result.resultType === 'input_required') return { result: withoutNulls(result) };
  return { result: { resultType: 'complete', ...intercept(result) } };
}

/** Of all that a server may ask of its client, only a ping is served. */
function replyTo({ id, method }: JsonObject): JsonObject {
  const outcome = method === 'ping' ? { result: {} } : { error: { code: -32601, message: 'Method not found' } };
  return { jsonrpc: '2.0', id, ...outcome };
}

function withMeta(body: string, meta: JsonObject): string {
  const { params, ...message } = parseJson<{ params?: { _meta?: JsonObject } }>(body);
  return JSON.stringify({ ...message, params: { ...params, _meta: { ...params?._meta, ...meta } } });
}

/** `onLost` is called when the server no longer knows the session. */
export function mcpFetch(
  deps: RemoteDeps,
  server: McpTool,
  own: Record<string, string>,
  onLost: () => void,
): typeof fetch {
  return async (_, { method, headers: protocol, body } = {}) => {
    // A worker has no use for the stream of messages that a server sends unasked.
    if (method === 'GET') return new Response(null, { status: 405 });
    const exchange: Exchange = currentExchange.getStore() ?? { signal: AbortSignal.timeout(CLOSE_MS) };
    const { signal, onLarge, intercept } = exchange;
    const headers = {
      ...Object.fromEntries(new Headers({ ...own, ...exchange.headers })),
      ...Object.fromEntries(new Headers(protocol)),
    };
    const { id } = JSON.parse(String(body ?? '{}'));

    let serverRequests = 0;
    let answer: JsonObject | undefined;
    const onEvent = (data: string): boolean => {
      const messages = messagesIn(data);
      for (const message of messages) {
        if (!message.method || message.id === undefined || ++serverRequests > MOST_SERVER_REQUESTS) continue;
        // If this reply is lost, the call that waits on it runs out of time and says so.
        deps.post(server.url, { headers, body: JSON.stringify(replyTo(message)), signal, onLarge }).catch(() => {});
      }
      answer = messages.find((message) => answers(message, id));
      return answer !== undefined;
    };
    const reply = await deps.post(server.url, {
      method,
      headers,
      body: exchange.meta && id !== undefined ? withMeta(body as string, exchange.meta) : (body as string),
      signal,
      onLarge,
      onEvent: id === undefined ? undefined : onEvent,
    });
    // The specification asks for a 404, and many servers give a 400.
    if (headers['mcp-session-id'] && [400, 404].includes(reply.status)) onLost();
    if (id === undefined || reply.status >= 300) return new Response(reply.bytes.length ? reply.bytes : null, reply);

    answer ??= messagesIn(new TextDecoder().decode(reply.bytes)).find((message) => answers(message, id));
    if (!answer) throw new ToolError(`The MCP server's reply (HTTP ${reply.status}) holds no answer to the request.`);
    const session = reply.headers['mcp-session-id'];
    const shown = { jsonrpc: '2.0', id, ...forClient(answer, intercept) };
    return Response.json(shown, { headers: session ? { 'mcp-session-id': session } : {} });
  };
}
