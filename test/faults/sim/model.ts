/** Not an LLM: it does what the task that a prompt's marker names spells out, and its summary lists markers. */
import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import { PROBE_PROMPT } from '../../../functions/worker/step/probe.ts';
import { SUMMARY_INSTRUCTIONS } from '../../../shared/session/summary.ts';
import type { Json } from '../../support/providers/types.ts';
import { brokenRule, silentCut, textsOf } from '../checks/request.ts';
import type { Call } from '../checks/seen.ts';
import { answerTo, inputOf, markersIn, poisonIn, type Task } from '../workloads/tasks.ts';
import { begin, thinkingMs } from './outside.ts';
import { type ModelFault, PROVIDER_FAULTS, REPLY_FAULTS, SUMMARY_FAULTS } from './weather.ts';
import type { World } from './world.ts';

const A_DAY_MS = 86_400_000;
const OUTAGE_MS = 120_000;
/** What the model thinks before a long reply. */
export const REASONING = 'This will be long.';

/** What the model means to send, before any fault. */
interface Reply {
  text: string;
  calls?: Json[];
  finish?: 'length' | 'content-filter' | 'error';
}

function httpError(statusCode: number, message: string): Error {
  return Object.assign(new Error(message), { statusCode });
}

/** Tells what is asked for, and notes the history that came with it. */
function receive(world: World, { prompt }: LanguageModelV4CallOptions): { call: Call; step?: number; text?: string } {
  const turns = prompt.filter(({ role }) => role === 'user').map(textsOf);
  if (prompt[0].content === SUMMARY_INSTRUCTIONS) return { call: begin(world, { kind: 'summary' }), text: turns[0][0] };
  if (turns.at(-1).includes(PROBE_PROMPT)) return { call: begin(world, { kind: 'probe' }) };

  const [marker, ...earlier] = turns.map((texts) => markersIn(texts.find((text) => text[0] === '<'))[0]).reverse();
  const call = begin(world, { kind: 'step', marker });
  call.earlier = earlier.reverse();
  call.notes = turns[0].filter((text) => text[0] === '[').join('\n');
  const since = prompt.slice(prompt.findLastIndex(({ role }) => role === 'user'));
  const skipped = Number(/Your first (\d+) steps/.exec(turns.at(-1).join())?.[1] ?? 0);
  return { call, step: skipped + since.filter(({ role }) => role === 'assistant').length };
}

function chooseFault(world: World, { kind }: Call, task: Task | undefined): ModelFault | undefined {
  const possible: ModelFault[] = [...PROVIDER_FAULTS, ...({ step: REPLY_FAULTS, summary: SUMMARY_FAULTS }[kind] ?? [])];
  if (possible.includes(task?.faults?.[0])) return world.suffer(task.faults.shift());
  return possible.find((fault) => world.befalls(fault));
}

function stepReply({ random }: World, task: Task, step: number): Reply {
  const calls = (task.steps[step] ?? []).map((action) => ({
    type: 'tool-call',
    toolCallId: `call_${random.id()}`,
    toolName: action.tool,
    input: JSON.stringify(inputOf(action, random)),
  }));
  if (calls.length === 0) return { text: answerTo(task, random) };
  return { text: random.chance(0.5) ? `Working on ${task.marker}, try ${random.id()}.` : '', calls };
}

function spoil(reply: Reply, fault: ModelFault | undefined): Reply {
  const half = reply.text.slice(0, Math.ceil(reply.text.length / 2));
  switch (fault) {
    case 'reply-cut-off':
    case 'summary-cut-off':
      return { ...reply, text: half, finish: 'length' };
    case 'reply-broken-off':
      return { text: half, finish: 'error' };
    case 'reply-empty':
      return { text: '' };
    case 'summary-overlong':
      // What matters comes last, where a cut would lose it.
      return { text: `${'Much was said. '.repeat(300)}${reply.text}` };
    default:
      return reply;
  }
}

/** Tokenisers differ from our estimate, caches hit or miss, and some servers report nothing. */
function usageOf({ random }: World, sent: string, { text, calls = [] }: Reply) {
  if (random.chance(0.05)) return undefined;
  const inputTokens = Math.ceil((sent.length / 4) * (0.6 + random.next() * 0.4));
  const reasoningTokens = random.pick([0, random.between(1, 20)]);
  const cachedInputTokens = random.pick([0, random.between(0, inputTokens)]);
  const cacheWriteTokens = random.between(0, inputTokens - cachedInputTokens);
  const outputTokens = 1 + reasoningTokens + Math.ceil(text.length / 4) + calls.length * 10;
  return { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens };
}

async function* events(world: World, call: Call, reply: Reply, usage: Call['usage'], signal: AbortSignal) {
  const { clock, random } = world;
  if (reply.text.length > 2_000) {
    yield { type: 'reasoning-delta', id: '1', delta: REASONING };
    await clock.sleep(150, signal);
  }
  const size = reply.text.length > 2_000 ? 120 : Math.ceil(reply.text.length / 2);
  for (let start = 0; start < reply.text.length; start += size) {
    yield { type: 'text-delta', id: '0', delta: reply.text.slice(start, start + size) };
    await clock.sleep(random.between(10, 180), signal);
  }
  if (reply.finish === 'error') {
    call.estimated = reply.text !== '';
    throw new Error('The connection was reset');
  }
  yield* reply.calls ?? [];
  Object.assign(call, { usage, estimated: !usage });
  yield {
    type: 'finish',
    finishReason: { unified: world.sabotage.finish?.(reply.finish) ?? reply.finish ?? 'stop' },
    usage: {
      inputTokens: {
        total: usage?.inputTokens,
        cacheRead: usage?.cachedInputTokens,
        cacheWrite: usage?.cacheWriteTokens,
      },
      outputTokens: { total: usage?.outputTokens, reasoning: usage?.reasoningTokens },
    },
  };
}

/** Whether this call is one of those that the task has a worker die in. */
function kills({ seen }: World, call: Call, task: Task | undefined, step: number): boolean {
  call.step = step;
  return task?.kills >= seen.calls.filter((other) => other.marker === call.marker && other.step === step).length;
}

export async function model(world: World, options: LanguageModelV4CallOptions) {
  const { clock, random, seen, tasks, weather } = world;
  const { call, step, text } = receive(world, options);
  const broken = brokenRule(options);
  if (broken) seen.violations.push(`invalid request: ${broken} in ${call.session}`);
  if (silentCut(options)) seen.violations.push(`lost silently: the end of a tool's result in ${call.session}`);
  const task = tasks.get(call.marker);
  if (call.kind === 'step' && kills(world, call, task, step)) call.from.kill();

  const fault = chooseFault(world, call, task);
  const sent = JSON.stringify(options.prompt);
  const filtered = poisonIn(sent).some((one) => tasks.get(one).poison === 'always' || seen.answered.has(one));
  const passed = call.kind === 'probe' && world.sabotage.passesProbes;
  Object.assign(call, { fault, filtered, estimated: true });
  world.note(() => `model: ${call.kind} ${call.marker ?? ''} ${fault ?? ''} ${filtered ? 'filtered' : ''}`);

  const waits = { 'reply-slow': random.between(65_000, 90_000), 'summary-hangs': A_DAY_MS };
  await clock.sleep(waits[fault] ?? thinkingMs(world, call.kind === 'step' ? task : undefined), options.abortSignal);
  call.estimated = false;
  if (fault === 'model-outage') world.modelOutUntil = clock.now + OUTAGE_MS;
  if (clock.now < world.modelOutUntil) {
    call.fault = 'model-outage';
    throw httpError(503, 'Overloaded');
  }
  if (fault === 'model-throttled') throw httpError(429, 'Too many requests');
  if (fault === 'model-down' || fault === 'summary-fails') throw httpError(403, 'Forbidden');
  if (filtered && !passed && weather.filter === 'named') throw httpError(400, 'The content filter was triggered');
  if (filtered && !passed && weather.filter === 'unnamed') throw httpError(400, 'Error 1301');

  let reply: Reply = { text: 'Yes.' };
  if (call.kind === 'summary') reply = { text: `Kept: ${[...new Set(markersIn(text))].join('')}` };
  if (call.kind === 'step') reply = stepReply(world, task, step);
  reply = filtered && !passed ? { text: '', finish: 'content-filter' } : spoil(reply, fault);
  if (call.kind === 'step') {
    seen.written.push({ marker: call.marker, text: reply.text, whole: !reply.finish });
    if (reply.text && !reply.calls && !reply.finish) seen.answered.add(call.marker);
  }
  call.estimated = true;
  return { stream: events(world, call, reply, usageOf(world, sent, reply), options.abortSignal) };
}
