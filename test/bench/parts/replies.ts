import { randomBytes } from 'node:crypto';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { startToolServer, type ToolCall } from '../../support/tool-server.ts';
import { atMost, type Figure, type Findings, MB } from '../report/figure.ts';
import { startRig } from '../rig/rig.ts';
import { SUBTHREAD } from '../rig/subjects.ts';

const WORD = 'Whole';
/** It hardly compresses, and its dash makes JavaScript keep every character in two bytes. */
const TEXT = `${WORD} – ${randomBytes(LIMITS.replyBytes * 0.75 - 1024).toString('base64')}`;

function answerMcp({ body: { id, method }, response }: ToolCall): void {
  if (id === undefined) return void response.writeHead(202).end();
  const results: Record<string, object> = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } },
    'tools/list': { tools: [{ name: 'dump', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: TEXT }] },
  };
  const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'Unknown' } };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`data: ${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n\n`);
}

/** Each kind of tool has a new process, as the peak of a process never falls. */
async function peakWith(tool: object, calls: number): Promise<number> {
  await using rig = await startRig([SUBTHREAD]);
  const subject = await rig.open(SUBTHREAD);
  await subject.call('hire', { model: 'offline/echo', tools: [tool], limits: { maxOutputTokens: 100_000 } });
  // A short wait, as a busy process could answer a long one too late for the gateway.
  const { value } = await subject.call('delegate', 'replies', '/call dump\n'.repeat(calls), 'shared', 2);
  const whole = value.split(`> ${WORD}`).length - 1;
  if (whole !== calls) throw new Error(`Only ${whole} of ${calls} calls gave their result: ${value.slice(-500)}`);
  return (await subject.memory()).peak;
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  await using owned = new AsyncDisposableStack();
  const server = owned.adopt(await startToolServer(), ({ close }) => close());
  const calls = quick ? 6 : 60;
  const tools = {
    HTTP: server.tool('dump', () => TEXT).config,
    MCP: { type: 'mcp', url: server.serve(answerMcp).url },
  };
  const figures: Figure[] = [];
  for (const [kind, tool] of Object.entries(tools)) {
    const name = `Peak memory of a step whose ${calls} ${kind} calls each answer 8 MiB`;
    figures.push(atMost(name, (await peakWith(tool, calls)) / MB, { limit: 1_024, unit: ' MB' }));
  }
  return { figures };
}
