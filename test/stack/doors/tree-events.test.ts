import { expect, test } from 'vitest';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { SubthreadClient as ReleasedClient } from '../../fixtures/release-0.1.0/client/index.js';
import { POLL, runPath, slowText, startDoors } from './doors.ts';

const { stack, api, model } = await startDoors();
const client = new SubthreadClient(stack);
await api.ok('PUT', '/agents/scribe', { model: 'offline/echo', tools: [{ type: 'deliverables' }] });
await api.ok('PUT', '/agents/writer/attachments/scribe', { target: 'scribe', description: 'd' });

const send = (thread: string) => client.runs.start({ thread, agent: 'boss', prompt: 'Go.', stream: true });
const call = (name: string, prompt: string) => ({ name, input: { prompt } });
const save = (name: string, content: string) => `/call write_deliverable ${JSON.stringify({ name, content })}`;
const place = ({ type, runId, seq }) => `${type} ${runId} ${seq}`;

/** The boss makes these calls, and then answers. */
function bossCalls(calls: object[], child = () => 'ok') {
  model.reply = ({ prompt, results }) => (results.length > 0 ? 'Done.' : prompt === 'Go.' ? { calls } : child());
}

function collect(source: AsyncIterable<unknown>) {
  const events = [];
  const done = (async () => {
    for await (const event of source) events.push(event);
  })();
  const text = (type: string) => events.flatMap((event) => (event.type === type ? event.text : [])).join('');
  return { events, done, text };
}

test("a child's reasoning and text flow while it writes, between its call and its result", async () => {
  const reply = slowText();
  bossCalls([call('shared', 'Write.')], () => ({ reasoning: 'Hmm.', text: reply.text }));
  const run = await send('live');
  const { events, done, text } = collect(client.runs.events(run.thread, run.id, { tree: true }));
  reply.say('One');
  await expect.poll(() => [text('reasoning_delta'), text('delta')], POLL).toEqual(['Hmm.', 'One']);

  // The released client passes the new event on under its own type, and does not take it for text.
  const child = events.at(-1).runId;
  const released = collect(new ReleasedClient(stack).runs.events(run.thread, child));
  await expect.poll(() => [released.text('reasoning_delta'), released.text('delta')], POLL).toEqual(['Hmm.', 'One']);
  reply.end();
  await Promise.all([done, released.done]);

  expect(events.map(({ type, runId }) => `${runId === run.id ? 'boss' : 'child'} ${type}`)).toEqual([
    ...['boss started', 'boss step'],
    ...['child started', 'child reasoning_delta', 'child delta', 'child step', 'child ended'],
    ...['boss tool_result', 'boss delta', 'boss step', 'boss ended'],
  ]);
  expect(events.at(-1).run).toEqual(await client.runs.get(run.thread, run.id));
});

test.each([false, true])(
  'an owner key with traces: %s sees what goes on below the top only with them',
  async (traces) => {
    const reply = slowText();
    model.reply = ({ prompt, results }) => {
      if (prompt !== 'Go.') return { reasoning: 'hidden thought', text: reply.text };
      return results.length > 0 ? 'Done.' : { reasoning: 'hidden plan', calls: [call('shared', 'hidden prompt')] };
    };
    const { key } = await client.keys.create({
      name: 'page',
      owner: 'ann',
      scopes: ['read', 'run'],
      agents: ['boss'],
      traces,
    });
    const owner = new SubthreadClient({ url: stack.url, key });
    const run = await owner.runs.start({ thread: (await owner.threads.create()).id, agent: 'boss', prompt: 'Go.' });
    const [own, all] = [owner, client].map((one) => collect(one.runs.events(run.thread, run.id, { tree: true })));
    reply.say('hidden answer');
    await expect.poll(() => all.text('delta'), POLL).toBe('hidden answer');
    reply.end();
    await Promise.all([own.done, all.done]);

    const entries = ({ events }) => events.filter(({ type }) => !type.endsWith('delta')).map(place);
    expect(entries(own)).toEqual(entries(all));
    expect(own.text('delta')).toMatch(/Done.$/);
    const shown = new Set(JSON.stringify(own.events).match(/hidden \w+/g));
    expect([...shown].sort()).toEqual(
      traces ? ['hidden answer', 'hidden plan', 'hidden prompt', 'hidden thought'] : [],
    );
  },
);

test('a tree of three levels goes on from any event, and its top run has the deliverables of all', async () => {
  const nested = `/call scribe ${JSON.stringify({ prompt: save('b.txt', 'deep') })}`;
  bossCalls([call('writer', `${save('a.txt', 'old')}\n${nested}`), call('writer', save('a.txt', 'new'))]);
  const run = await client.runs.wait('deep', (await send('deep')).id);
  const read = (after?: string) => Array.fromAsync(client.runs.events('deep', run.id, { tree: true, after }));
  const whole = await read();
  expect(new Set(whole.map(({ runId }) => runId)).size).toBe(4);
  for (const [index, { eventId }] of whole.slice(0, -1).entries()) {
    expect(await read(eventId)).toEqual(whole.slice(index + 1));
  }

  expect(run.deliverables).toEqual([]);
  const files = run.treeDeliverables.map(async ({ session, name, version }) => {
    return `${name} ${version} ${await (await client.sessions.download('deep', session, name, { version })).text()}`;
  });
  expect((await Promise.all(files)).sort()).toEqual(['a.txt 2 new', 'b.txt 1 deep']);
  for (const { run: id, session, ...file } of run.treeDeliverables) {
    expect((await client.runs.get('deep', id)).deliverables).toEqual([file]);
  }
});

test('with more children than are followed at once, ids stay short and a cancel still ends each', async () => {
  bossCalls(
    Array.from({ length: 40 }, () => call('shared', 'Wait.')),
    () => ({ text: slowText().text }),
  );
  const run = await send('wide');
  const { events, done } = collect(client.runs.events('wide', run.id, { tree: true }));
  await expect.poll(() => events.filter(({ type }) => type === 'started').length, POLL).toBe(2);
  await client.runs.cancel('wide', run.id);
  await done;

  expect(events.filter(({ type }) => type === 'ended').map(({ run }) => run.status)).toEqual(
    Array(41).fill('cancelled'),
  );
  expect(Math.max(...events.map(({ eventId }) => JSON.parse(eventId).length))).toBeLessThanOrEqual(1 + 32 + 1);
  const after = events[30].eventId;
  const rest = await Array.fromAsync(client.runs.events('wide', run.id, { tree: true, after }));
  expect(rest.map(place).sort()).toEqual(events.slice(31).map(place).sort());
});

test.each(['302', '[]', '[1,[2]]', '{"length":1}', `${'[0,0,'.repeat(500)}0${']'.repeat(500)}`])(
  'an id that no tree stream gave is refused: %#',
  async (id) => {
    const path = `${runPath({ thread: 'wide', id: 'any' })}/events?tree=true`;
    const { status, body } = await api.call('GET', path, undefined, { 'Last-Event-ID': id });
    expect([status, body.detail]).toEqual([400, expect.stringContaining('Last-Event-ID')]);
  },
);
