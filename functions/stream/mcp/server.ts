import { Readable } from 'node:stream';
import {
  createMcpHandler,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { IdempotencyKey } from '../../../shared/contract/common.ts';
import { withoutNulls } from '../../../shared/contract/json.ts';
import { DelegationInput } from '../../../shared/contract/runs.ts';
import { clip } from '../../../shared/contract/text.ts';
import { validate } from '../../../shared/contract/validate.ts';
import type { Answer } from '../../../shared/http/call.ts';
import { findAgent } from '../../../shared/runs/find.ts';
import { delegate } from '../../../shared/runs/submit.ts';
import { readTrace } from '../../../shared/runtime/trace.ts';
import { all } from '../../../shared/store/listing.ts';
import type { StoredAttachment } from '../../../shared/store/records.ts';
import { takeResponses } from './elicit.ts';
import { type Reported, report } from './results.ts';
import { boundThread, type McpCall, type Meta, metaField, runOfHandle, threadOfHandle } from './threads.ts';
import { resultToolOf, toolsOf } from './tools.ts';

const Arguments = z.object({
  prompt: DelegationInput.shape.prompt,
  files: DelegationInput.shape.files,
  thread: z.string().optional(),
});
const ResultArguments = z.object({ handle: z.string() });

async function start(call: McpCall, attachment: string, given: unknown, meta: Meta): Promise<Reported> {
  const { services, caller, workspace, params } = call;
  const { prompt, files, thread: handle } = validate(Arguments, withoutNulls(given), 'arguments');
  const bound = boundThread(call, meta);
  const thread = bound ?? (await threadOfHandle(call, handle));
  // Never the request's id, which clients reuse, nor a header, which they set once for all calls.
  const idempotencyKey = validate(IdempotencyKey.optional(), metaField(meta, 'idempotencyKey'), '_meta.idempotencyKey');
  const { store, run } = await delegate(
    { services, caller, workspace, thread, idempotencyKey, trace: readTrace(meta) ?? readTrace(call.headers) },
    { parent: params.agent, attachment, prompt, files },
  );
  return { store, run, byHandle: !bound };
}

async function resume(call: McpCall, given: unknown, meta: Meta): Promise<Reported> {
  const { handle } = validate(ResultArguments, given, 'arguments');
  return { ...(await runOfHandle(call, handle, meta)), byHandle: !boundThread(call, meta) };
}

/** A request that comes back with the responses to its forms carries on with its run, and starts no other. */
async function runOfRequest(call: McpCall, context: ServerContext, begin: () => Promise<Reported>): Promise<Reported> {
  const handle = context.mcpReq.requestState();
  if (handle === undefined) return begin();
  const reported = await resume(call, { handle }, context.mcpReq._meta);
  return { ...reported, dismissed: await takeResponses(call, context, reported) };
}

/** Not `registerTool`: it keeps tools in a plain object, and so throws for an attachment called "constructor". */
function createServer(call: McpCall, attachments: StoredAttachment[], bound: boolean): McpServer {
  const mcp = new McpServer(
    { name: 'subthread', version: manifest.version },
    // With nothing to announce, a subscription ends at once instead of holding a Lambda.
    { capabilities: { tools: { listChanged: false } } },
  );
  const tools = toolsOf(attachments, { bound });
  const resultTool = resultToolOf(attachments);

  mcp.server.setRequestHandler('tools/list', () => ({ tools }));
  mcp.server.setRequestHandler('tools/call', async ({ params: { name, arguments: given = {} } }, context) => {
    const names = tools.map((tool) => tool.name);
    if (!names.includes(name)) {
      const message = `name: there is no tool ${JSON.stringify(clip(name, 100))}; use one of ${names.join(', ')}.`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    try {
      const meta = context.mcpReq._meta;
      const reported = await runOfRequest(call, context, () =>
        name === resultTool ? resume(call, given, meta) : start(call, name, given, meta),
      );
      return await report(call, context, reported, resultTool);
    } catch (error) {
      return { isError: true, content: [{ type: 'text', text: call.asProblem(error).message }] };
    }
  });
  return mcp;
}

/** A server is made for each request, so calls share nothing, whatever session or request id they come with. */
export async function serveMcp(call: McpCall): Promise<Answer<never>> {
  const { workspace, params, body } = call;
  const bound = boundThread(call) !== undefined;
  const [, attachments] = await Promise.all([
    findAgent(workspace, params.agent),
    all(workspace.attachmentsOf(params.agent).list()),
  ]);
  const own = Object.entries(call.headers).filter((header): header is [string, string] => /^mcp-/.test(header[0]));
  // The package reads only the headers. As on every route, the body is JSON whatever they say.
  const request = new Request('http://subthread.invalid/mcp', {
    method: 'POST',
    headers: [...own, ['Content-Type', 'application/json'], ['Accept', 'application/json, text/event-stream']],
  });
  const response = await createMcpHandler(() => createServer(call, attachments, bound)).fetch(request, {
    parsedBody: body,
  });
  const type = response.headers.get('Content-Type');
  return {
    status: response.status,
    headers: type ? { 'Content-Type': type } : {},
    body: response.body ? Readable.fromWeb(response.body) : undefined,
  };
}
