import { describe, expect, onTestFinished, test } from 'vitest';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { POLL, runPath, sessionPath, slowText, startDoors } from './doors.ts';

const draft = { end: 0, offset: 0 };
/** While set, the worker stores no run: a parent's step is then in the log, and its children are not yet made. */
let held: { reached: () => void; released: Promise<void> } | undefined;

const { stack, api, model, watch, ended } = await startDoors({
  overrides({ dynamodb }, name) {
    const observe = (next) => async (args) => {
      const { sk, json } = args.input.Item ?? {};
      if (held && sk?.startsWith('run#')) {
        held.reached();
        await held.released;
      }
      const answer = await next(args);
      if (sk === 'live') {
        const { offset, text } = JSON.parse(json);
        Object.assign(draft, { offset, end: offset + text.length });
      }
      return answer;
    };
    if (name === 'worker') dynamodb.middlewareStack.add(observe, { step: 'initialize' });
  },
});

/** The formula that docs/reference/api.md gives. */
const textOf = (deltas) => deltas.reduce((sofar, { text, offset }) => sofar.slice(0, offset) + text, '');

describe.each([9_600, 100_000])('a step of %i characters', (length) => {
  test('is whole for whoever joins or rejoins in its middle, raw or through the client', async () => {
    const whole = Array.from({ length: length / 10 }, (_, at) => `${at}🙂`.padEnd(10, 'é')).join('');
    const reply = slowText();
    model.reply = () => ({ text: reply.text });
    Object.assign(draft, { end: 0, offset: 0 });
    const run = await api.delegate(`long-${length}`, 'Write.', { wait: 0, stream: true });
    let said = 0;
    async function sayUpTo(end: number) {
      reply.say(whole.slice(said, end));
      said = end;
      await expect.poll(() => draft.end, POLL).toBe(end);
    }
    const caughtUp = (deltas) => expect.poll(() => textOf(deltas()) === whole.slice(0, said), POLL).toBe(true);
    const dataOf = (...watchers) => watchers.flatMap((watcher) => watcher.deltas().map(({ data }) => data));

    // The draft keeps the text of its last writes, so it takes that many before the start is only in a passage.
    await sayUpTo(length / 2);
    while (draft.offset === 0) await sayUpTo(said + 10);

    const connections: AbortController[] = [];
    const client = new SubthreadClient({
      ...stack,
      fetch(url, init) {
        connections.push(new AbortController());
        return fetch(url, { ...init, signal: connections.at(-1).signal });
      },
    });
    const typed = [];
    const reading = (async () => {
      for await (const event of client.runs.events(run.thread, run.id)) if (event.type === 'delta') typed.push(event);
    })();
    const first = await watch(run);
    await caughtUp(() => dataOf(first));
    await caughtUp(() => typed);

    first.leave();
    connections[0].abort(new TypeError('terminated'));
    await sayUpTo(length - 100);
    const second = await watch(run, first.entries().at(-1).id);
    await caughtUp(() => dataOf(first, second));
    await caughtUp(() => typed);

    reply.say(whole.slice(said));
    reply.end();
    await Promise.all([second.closed, reading]);
    expect(textOf(dataOf(first, second))).toBe(whole);
    expect(second.entries().map(({ event }) => event)).toEqual(['step', 'ended']);
    expect(connections).toHaveLength(2);
    // The client passes nothing on twice, so its deltas can simply be appended.
    expect(typed.map(({ text }) => text).join('')).toBe(whole);
  });
});

test('neither a stream nor a timeline names a childRun before it can be opened', async () => {
  const calls = ['shared', 'isolated', 'shared'].map((name) => ({ name, input: { prompt: 'child' } }));
  model.reply = ({ prompt, results }) => (prompt === 'child' || results.length > 0 ? 'ok' : { calls });
  const [reached, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  held = { reached: reached.resolve, released: released.promise };
  onTestFinished(() => released.resolve());
  const run = await api.ok('POST', '/threads/children/messages', { agent: 'boss', prompt: 'go' });
  await reached.promise;

  const watcher = await watch(run);
  const timeline = async (order: string) => (await api.ok('GET', `${sessionPath(run)}/timeline?order=${order}`)).items;
  await expect.poll(() => watcher.entries().length, POLL).toBe(1);
  for (const order of ['asc', 'desc']) expect(await timeline(order)).toMatchObject([{ type: 'started' }]);
  expect(watcher.entries()).toMatchObject([{ event: 'started' }]);

  /** Opens the children of the first step, the last one first, as soon as `entries` shows it. */
  async function openChildren(entries) {
    const step = async () => (await entries()).find(({ toolCalls }) => toolCalls?.length);
    await expect.poll(step, { ...POLL, interval: 1 }).toBeDefined();
    const children = (await step()).toolCalls.map(({ childRun }) => ({ thread: run.thread, id: childRun })).reverse();
    const opened = children.flatMap((child) => [
      api.call('GET', runPath(child)),
      watch(child).then(({ response }) => response),
    ]);
    return (await Promise.all(opened)).map(({ status }) => status);
  }
  released.resolve();
  const sources = [() => watcher.entries().map(({ data }) => data), () => timeline('asc'), () => timeline('desc')];
  expect((await Promise.all(sources.map(openChildren))).flat()).toEqual(Array(18).fill(200));
  expect((await ended(run)).status).toBe('completed');
});
