// A data folder that release 0.1.0 left with runs open. If this fails, mend the code, never the fixture.
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { apiOf } from '../stack/api/service.ts';
import { startProvider } from '../support/providers/index.ts';
import { startTestStack } from '../support/stack.ts';
import { startToolServer } from '../support/tool-server.ts';
import { redirectCallsTo } from './redirect.ts';
import { SUMMARY, TOKEN } from './scenes.ts';

const release = join(import.meta.dirname, '../fixtures/release-0.1.0');
const read = (name: string) => JSON.parse(readFileSync(join(release, name), 'utf8'));
const [answers, noted] = [read('answers.json'), read('noted.json')];
const data = mkdtempSync(join(tmpdir(), 'subthread-'));
cpSync(join(release, 'data'), data, { recursive: true });

// Until a test lets them answer, the model and the tool keep the open runs as the release left them.
const answering = Promise.withResolvers<void>();
const model = await startProvider('anthropic', { reply: () => answering.promise.then(() => 'finished') });
const tools = await startToolServer();
const find = tools.serve(() => answering.promise.then(() => 'a medlar'));
redirectCallsTo(find.url);

// The service's clock goes on from the moment that the release was stopped, or the runs would be out of time.
const behind = Date.now() - noted.at;
const stack = await startTestStack({
  data,
  env: { ...model.env, SUBTHREAD_MODEL: model.model },
  overrides: () => ({ now: () => Date.now() - behind }),
});
afterAll(async () => {
  await stack.stop();
  await model.close();
  tools.close();
  rmSync(data, { recursive: true });
});
const { ok, delegate } = apiOf(stack, noted.key);

const openRuns = (thread: string) => answers[`/v1/threads/${thread}/runs`].items.filter(({ endedAt }) => !endedAt);
const requestFor = (prompt: string) => model.requests.findLast((one) => one.prompt.endsWith(prompt));

async function finish(thread: string) {
  answering.resolve();
  const runs = await Promise.all(openRuns(thread).map(({ id }) => ok('GET', `/threads/${thread}/runs/${id}?wait=25`)));
  for (const run of runs) expect(run).toMatchObject({ status: 'completed', output: 'finished' });
  expect(model.refusals).toEqual([]);
  return runs;
}

test('every answer is what the release gave, but for added fields', async () => {
  expect(stack.key).toBe('fixture-admin-key-is-no-secret');
  for (const [path, before] of Object.entries(answers)) {
    const answer = JSON.parse(JSON.stringify((await stack.call('GET', path)).body).replaceAll(stack.url, ''));
    expect({ [path]: answer }).toMatchObject({ [path]: before });
  }
});

test('a step that was cut off between two results makes only the open call again, with its key and headers', async () => {
  expect(openRuns('tools').map(({ status }) => status)).toEqual(['running', 'queued']);
  const runs = await finish('tools');
  // The run that the release cancelled in mid-reply was no turn then, and is none now.
  expect(runs.map(({ session }) => session.turn)).toEqual([3, 4]);
  expect(find.calls).toMatchObject([
    { body: { query: 'slow' }, headers: { 'x-token': TOKEN, 'idempotency-key': noted.idempotencyKey } },
  ]);
  const { text } = requestFor('This is queued.');
  expect(text).toMatch(/plum.*March, 40 翻译.*a quince.*a medlar/s);
  expect(text).not.toContain('This is cancelled.');
});

test('a waiting parent hears its running and its queued child, and the message behind it follows', async () => {
  expect(openRuns('tree').map(({ status }) => status)).toEqual(['waiting', 'running', 'queued', 'queued']);
  const [, first, second] = await finish('tree');
  expect([first.session.turn, second.session.turn]).toEqual([1, 2]);
  const heard = requestFor('Hand it on.').results.map(({ text }) => JSON.parse(text).output);
  expect(heard).toEqual(['finished', 'finished']);
  expect(requestFor('This is parked.').prompts).toEqual(['Hand it on.', 'This is parked.']);
});

test('a compacted session goes on from its summary', async () => {
  const [{ session }] = await finish('compacted');
  expect(session.turnsSummarized).toBeGreaterThan(0);
  expect(session.turnsSummarized + session.turnsSent).toBe(4);
  expect(requestFor('Take your time, too.').text).toContain(SUMMARY);
});

test('a tree and a summary that the release stored are forked and rewound', async () => {
  await Promise.all(['tree', 'compacted'].map(finish));
  const [parent, , , parked] = openRuns('tree');
  const fork = await ok('POST', '/threads/tree/forks', { before: parked.id });
  await ok('POST', '/threads/tree/rewind', { before: parent.id });
  const ask = async (thread: string, attachment: string) => {
    await delegate(thread, 'And now?', { attachment });
    return requestFor('And now?');
  };
  expect((await ask(fork.id, 'writer')).prompts).toEqual(['Take your time.', 'Then this.', 'And now?']);
  expect((await ask('tree', 'writer')).prompts).toEqual(['And now?']);

  const before = answers['/v1/threads/compacted/runs'].items[1].id;
  const early = await ok('POST', '/threads/compacted/forks', { before });
  await ok('POST', '/threads/compacted/rewind', { before });
  for (const thread of [early.id, 'compacted']) {
    expect((await ask(thread, 'brief')).prompts).toEqual([expect.stringMatching(/^#1 /), 'And now?']);
  }
});

test('a deliverable gets its next version', async () => {
  const edit = { name: 'edit_deliverable', input: { name: 'brief.md', find: '40', replace: '55' } };
  await finish('tools');
  model.reply = ({ results }) => (results.length > 0 ? 'done' : { calls: [edit] });
  const [file] = (await delegate('tools', 'Raise it.', { attachment: 'writer' })).deliverables;
  expect(file.version).toBe(2);
  expect(await ok('GET', file.url.replace(`${stack.url}/v1`, ''))).toBe('March, 55 翻译');
});

test('its threads have no owner, so no owner key finds one until it is given to them', async () => {
  await finish('tree');
  const admin = apiOf(stack);
  const { workspace } = await ok('GET', '/me');
  const { key } = await admin.ok('POST', '/keys', { workspace, scopes: ['run'], owner: 'ann', agents: ['boss'] });
  const ann = apiOf(stack, key);
  model.reply = () => 'ok';
  const chat = { model: 'boss', messages: [{ role: 'user', content: 'Hello.' }], user: 'ann' };
  const options = { key: noted.key, headers: { 'X-Thread-Id': 'tree' } };
  expect((await stack.call('POST', '/openai/v1/chat/completions', chat, options)).status).toBe(200);
  expect((await ok('GET', '/threads/tree')).owner).toBeNull();
  expect(await ann.outcome('GET', '/threads/tree/runs')).toBe('404 thread_not_found');

  await ok('PUT', '/threads/tree', { owner: 'ann' });
  expect((await ann.ok('GET', '/threads')).items).toMatchObject([{ id: 'tree', owner: 'ann' }]);
  const run = await ann.ok('POST', '/threads/tree/messages?wait=25', { agent: 'boss', prompt: 'Mine now.' });
  expect(run).toMatchObject({ status: 'completed', owner: 'ann', session: { resumed: true } });
});
