/** The HTTP tool, the MCP server and the endpoint agent. Like real ones, none says quite the same thing twice. */
import { Readable } from 'node:stream';
import type { Json } from '../../support/providers/types.ts';
import { answerTo, END, markersIn, poisonOf, type Task } from '../workloads/tasks.ts';
import { receiver } from './outbox.ts';
import { begin, thinkingMs } from './outside.ts';
import type { World } from './world.ts';

const SEARCH = { name: 'search', description: 'Searches.', inputSchema: { type: 'object' } };

function reply(statusCode: number, text = '', headers: object = { 'content-type': 'text/plain' }) {
  return { statusCode, headers, body: Object.assign(Readable.from([Buffer.from(text)]), { dump: async () => {} }) };
}

/** Does what one call asks. Undefined if the server is down. */
async function work(world: World, { path, headers, signal }: Json, input: Json): Promise<Task | undefined> {
  const [marker] = markersIn(input.prompt);
  const header = (name: string) => new Headers(headers).get(name);
  const call = begin(world, { kind: input.history ? 'endpoint' : 'tool', marker });
  Object.assign(call, {
    path,
    input,
    run: header('X-Run-Id'),
    key: header('Idempotency-Key'),
    token: header('X-Token') ?? undefined,
  });
  if (input.history) call.earlier = input.history.map(({ prompt }) => markersIn(prompt)[0]);
  const task = world.tasks.get(marker);
  await world.clock.sleep(thinkingMs(world, task), signal);
  if (!world.befalls('tool-down')) return task;
  call.fault = 'tool-down';
}

/** It quotes the secret that it was sent. */
function resultOf({ random }: World, task: Task, { headers }: Json): string {
  const token = new Headers(headers).get('X-Token');
  return `Found ${task.marker} ${token ? `for ${token} ` : ''}${poisonOf(task)}${random.id()} ${random.noise(task.bytes)}${END}`;
}

/** A server of the revision 2025-06-18, which keeps sessions and may answer with an event stream. */
async function mcp(world: World, request: Json) {
  const { random, mcpSessions } = world;
  const { id, method, params } = JSON.parse(request.body ?? '{}');
  const answer = (result: object, more = {}) => {
    const json = JSON.stringify({ jsonrpc: '2.0', id, result });
    return random.chance(0.5)
      ? reply(200, json, { 'content-type': 'application/json', ...more })
      : reply(200, `event: message\ndata: ${json}\n\n`, { 'content-type': 'text/event-stream', ...more });
  };
  if (method !== 'tools/call') await world.clock.sleep(random.between(1, 40), request.signal);
  if (method === 'initialize') {
    const session = random.id();
    mcpSessions.add(session);
    const serverInfo = { name: 'simulated', version: '1' };
    const result = { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo };
    return answer(result, { 'mcp-session-id': session });
  }
  const session = request.headers['mcp-session-id'];
  if (!session) return reply(400, 'Initialize first');
  if (world.befalls('mcp-restart')) mcpSessions.clear();
  if (!mcpSessions.has(session)) return reply(404, 'No such session');
  if (method === 'tools/list') return answer({ tools: [SEARCH] });
  if (method !== 'tools/call') return reply(202);
  const task = await work(world, request, params.arguments);
  return task ? answer({ content: [{ type: 'text', text: resultOf(world, task, request) }] }) : reply(503, 'Down');
}

/** Answers in the place of undici's dispatcher, so no socket is opened and no name looked up. */
export async function server(world: World, request: Json) {
  if (request.path.startsWith('/hook/')) return receiver(world, request);
  if (request.path === '/mcp') return mcp(world, request);
  const task = await work(world, request, JSON.parse(request.body));
  if (!task) return reply(503, 'Down');
  if (request.path !== '/agent') return reply(200, resultOf(world, task, request));
  const output = answerTo(task, world.random);
  world.seen.written.push({ marker: task.marker, text: output, whole: true });
  const deliverables = [{ name: 'sheet.csv', mediaType: 'text/csv', data: btoa(output) }];
  return reply(200, JSON.stringify({ output, deliverables }));
}
