import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import { SUMMARY_INSTRUCTIONS } from '../../../shared/session/summary.ts';
import type { Json } from '../../support/providers/types.ts';
import { brokenRule, textsOf } from '../checks/request.ts';
import { answerTo, inputOf, markersIn, type Task } from '../workloads/tasks.ts';
import { running } from './clock.ts';
import type { Invocation } from './lambdas.ts';
import type { World } from './world.ts';

/** The model, the HTTP tool and the endpoint agent. Like real ones, none says quite the same thing twice. */

function think({ clock, random }: World, task: Task | undefined, signal: AbortSignal): Promise<void> {
  return clock.sleep(task?.slow ? random.between(4_000, 8_000) : random.between(20, 600), signal);
}

function stepEvents({ random }: World, task: Task, step: number): Json[] {
  const calls = (task.steps[step] ?? []).map((action) => ({
    type: 'tool-call',
    toolCallId: `call_${random.id()}`,
    toolName: action.tool,
    input: JSON.stringify(inputOf(action)),
  }));
  return calls.length > 0 ? calls : [{ type: 'text-delta', id: '0', delta: answerTo(task.marker, random) }];
}

/** Not an LLM: it does what the task that a prompt's marker names spells out, and its summary lists markers. */
export async function model(world: World, options: LanguageModelV4CallOptions) {
  const { prompt, abortSignal } = options;
  const { session } = (running.getStore() as Invocation).about;
  const broken = brokenRule(options);
  if (broken) world.seen.violations.push(`invalid request: ${broken} in ${session}`);

  const turns = prompt.filter(({ role }) => role === 'user').map(textsOf);
  let events: Json[];
  let task: Task | undefined;
  if (prompt[0].content === SUMMARY_INSTRUCTIONS) {
    events = [{ type: 'text-delta', id: '0', delta: `Kept: ${[...new Set(markersIn(turns[0][0]))].join('')}` }];
  } else {
    const [marker, ...earlier] = turns.map((texts) => markersIn(texts.find((text) => text[0] === '<'))[0]).reverse();
    const notes = turns[0].filter((text) => text[0] === '[').join('\n');
    world.seen.requests.push({ session, marker, earlier: earlier.reverse(), notes });
    const since = prompt.slice(prompt.findLastIndex(({ role }) => role === 'user'));
    const skipped = Number(/Your first (\d+) steps/.exec(turns.at(-1).join())?.[1] ?? 0);
    task = world.tasks.get(marker);
    events = stepEvents(world, task, skipped + since.filter(({ role }) => role === 'assistant').length);
  }

  await think(world, task, abortSignal);
  if (world.befalls('model-throttled')) throw Object.assign(new Error('Too many requests'), { statusCode: 429 });
  if (world.befalls('model-down')) {
    world.seen.modelDown.add(session);
    throw Object.assign(new Error('Forbidden'), { statusCode: 403 });
  }
  const usage = { inputTokens: { total: 100, cacheRead: 0 }, outputTokens: { total: 10 } };
  return { stream: [...events, { type: 'finish', finishReason: { unified: 'stop' }, usage }] };
}

/** Answers in the place of undici's dispatcher, so no socket is opened and no name looked up. */
export async function server(world: World, { path, headers, body, signal }: Json) {
  const { random, seen } = world;
  const input = JSON.parse(body);
  const [marker] = markersIn(input.prompt);
  const { session } = (running.getStore() as Invocation).about;
  seen.toolCalls.push({ call: `${headers['X-Run-Id']} ${marker}`, key: headers['Idempotency-Key'] });
  if (path === '/agent') {
    seen.requests.push({ session, marker, earlier: input.history.map(({ prompt }) => markersIn(prompt)[0]) });
  }
  const task = world.tasks.get(marker);
  await think(world, task, signal);

  const reply = (statusCode: number, text: string) => ({
    statusCode,
    headers: { 'content-type': 'text/plain' },
    body: [Buffer.from(text)],
  });
  if (world.befalls('tool-down')) {
    seen.modelDown.add(session);
    return reply(503, 'Down');
  }
  const output = answerTo(marker, random);
  if (path === '/tool') return reply(200, `${output} ${random.noise(task.bytes)}`);
  const deliverables = [{ name: 'sheet.csv', mediaType: 'text/csv', data: btoa(output) }];
  return reply(200, JSON.stringify({ output, deliverables }));
}
