// The guard of the stored format. If this fails, deployed data would be misread: mend the code, never the fixture.
import { readFileSync } from 'node:fs';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createContext } from '../../../infra/local/lambda.ts';
import { openHeaders } from '../../../shared/runtime/sealing.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { fold } from '../../../shared/session/fold.ts';
import { EMPTY_SESSION } from '../../../shared/session/state.ts';
import { all } from '../../../shared/store/listing.ts';
import { REPEATED, SEALED } from '../../fixtures/scenes.ts';
import { type Fixture, kindsOf, readItems, restore } from '../../fixtures/stored.ts';
import { startProvider } from '../../support/providers/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { apiOf, scan, startService } from './service.ts';

const fixture: Fixture = JSON.parse(readFileSync(new URL('../../fixtures/format-1.json', import.meta.url), 'utf8'));

// The service's clock goes on from the moment that the fixture was made.
let behind = Date.now() - fixture.at;
const now = () => Date.now() - behind;

const model = await startProvider('anthropic');
afterAll(() => model.close());
const { stack, api: root } = await startService({
  env: { ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_ENCRYPTION_KEY: fixture.encryptionKey },
  overrides: () => ({ now }),
});
await stack.janitor.pause();
await restore(stack, fixture);
const { ok, call, delegate } = apiOf(stack, fixture.key);
const services = createServices(stack.settings, { clients: stack.clients, now });
const workspace = services.deployment.workspace('default');

test('the fixture has every kind of item and entry, each with its format', () => {
  const items = 'workspaces keys agents attachments threads rate run session budget cache live'.split(' ');
  const entries = [
    ...['started', 'step', 'result', 'parked', 'dropped'],
    ...['summarized', 'omitted', 'forgotten', 'shortened'].map((method) => `compacted ${method}`),
    ...['completed', 'incomplete', 'failed', 'cancelled'].map((status) => `ended ${status}`),
  ];
  expect(new Set(fixture.items.flatMap(kindsOf))).toEqual(
    new Set([
      ...items,
      ...['workspaces, deleted', 'threads, deleted', 'threads, deleted and reused'],
      ...['json', 'br', 'blob'].map((packing) => `packed as ${packing}`),
      ...entries.map((entry) => `entry ${entry}`),
    ]),
  );
  expect(new Set(fixture.items.map(({ v }) => v.N))).toEqual(new Set(['1']));
});

test('every answer is what it was, but for added fields', async () => {
  for (const [path, before] of Object.entries(fixture.answers)) {
    const answer = JSON.parse(JSON.stringify(await root.ok('GET', path)).replaceAll(stack.url, ''));
    expect({ [path]: answer }).toMatchObject({ [path]: before });
  }
});

test('each log folds to the same state from its first entry as from its last snapshot', async () => {
  // The release's snapshots do not say which model a run's tokens went to.
  const withoutModels = ({ last, ...state }) => ({ ...state, last: { ...last, spent: undefined } });
  const store = workspace.thread(await workspace.threads.get('kept'));
  for (const { id } of await all(store.sessions.everything())) {
    const entries = await Array.fromAsync(store.log(id).entries());
    expect(withoutModels(await store.log(id).load())).toEqual(withoutModels(entries.reduce(fold, EMPTY_SESSION)));
  }
});

test('sealed headers open, and an idempotency key finds its run', async () => {
  const { tools } = await workspace.agents.get('writer');
  expect(await openHeaders(services, { workspace: 'default', agent: 'writer' }, tools[1])).toEqual(SEALED.headers);
  const { headers, body } = await call('POST', '/threads/kept/delegations', REPEATED.body, REPEATED.headers);
  expect([headers.get('Idempotent-Replayed'), body.status]).toEqual(['true', 'completed']);
});

test('a shared session carries on, with its turns, files and deliverables', async () => {
  const edit = { name: 'edit_deliverable', input: { name: 'brief.md', find: 'March', replace: 'May' } };
  model.reply = ({ results }) => (results.length > 0 ? 'done' : { calls: [edit] });
  const run = await delegate('kept', 'Move the date.', { attachment: 'writer' });
  expect(run).toMatchObject({ status: 'completed', session: { turn: 5, turnsSent: 4 } });
  const { text, messages } = model.requests.at(-1);
  expect(text).toMatch(/plum.*quince.*翻译 🙂.*Raise the budget.*cut short.*Move the date/s);
  expect(text).not.toMatch(/is forgotten|is refused/);
  expect(messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'file')).toHaveLength(1);
  expect(await ok('GET', run.deliverables[0].url.replace(`${stack.url}/v1`, ''))).toBe('May, 55');
  expect(model.refusals).toEqual([]);
});

test('a compacted session carries on from its summary, and reaches its nested one', async () => {
  const below = { calls: [{ name: 'nested', input: { prompt: 'Again.' } }] };
  model.reply = ({ prompt, results }) => (prompt.endsWith('Ask again.') && results.length === 0 ? below : 'figs');
  const run = await delegate('kept', 'Ask again.', { attachment: 'brief' });
  expect(run).toMatchObject({ status: 'completed', session: { turn: 7 } });
  expect(model.requests.some(({ text }) => text.includes('The early turns were about figs.'))).toBe(true);
  expect((await ok('GET', `/threads/kept/runs?parentRun=${run.id}`)).items).toMatchObject([{ session: { turn: 2 } }]);
  expect(model.refusals).toEqual([]);
});

test("an endpoint agent's session carries on", async () => {
  const tools = await startToolServer();
  onTestFinished(tools.close);
  const { url, calls } = tools.serve(() => ({ output: 'drawn again' }));
  await ok('PATCH', '/agents/painter', { endpoint: { url } });
  expect((await delegate('kept', 'Again.', { attachment: 'painter' })).session.turn).toBe(5);
  expect(calls[0].body.history.at(-1)).toEqual({ prompt: expect.stringMatching(/^#4/), output: 'drawn' });
  expect(calls[0].body.deliverables).toMatchObject([{ name: 'dot.png', version: 4, data: btoa('dot') }]);
});

test("the queue's messages finish the runs that were under way", async () => {
  model.reply = () => 'ok';
  for (const [index, MessageBody] of fixture.messages.entries()) {
    const group = { MessageGroupId: JSON.parse(MessageBody).session, MessageDeduplicationId: `${index}` };
    await stack.clients.sqs.send(new SendMessageCommand({ QueueUrl: stack.settings.queueUrl, MessageBody, ...group }));
  }
  const open = fixture.answers['/threads/busy/runs'].items.filter(({ endedAt }) => !endedAt);
  expect(open.map(({ status }) => status)).toEqual(['waiting', 'running', 'queued']);
  for (const { id } of open) expect((await ok('GET', `/threads/busy/runs/${id}?wait=25`)).status).toBe('completed');
  expect(model.refusals).toEqual([]);
});

test('the janitor finds what was deleted and what expires, and then all else that is deleted', async () => {
  const janitor = createJanitorHandler(services);
  const afterThreeDays = async () => {
    for (const _ of [1, 2, 3]) {
      behind -= 86_400_000;
      await janitor({}, createContext('janitor', 60));
    }
  };
  await afterThreeDays();
  expect((await ok('GET', '/threads')).items.map(({ id }) => id)).toEqual(['busy', 'kept']);
  for (const thread of ['busy', 'kept']) await ok('DELETE', `/threads/${thread}`);
  await afterThreeDays();
  const left = (await readItems(stack)).map(({ pk, sk }) => (pk.S === 'workspaces' ? sk.S : pk.S));
  const configuration = ['keys', 'agents', 'versions', 'attachments', 'rate'].map((kind) => `${kind}#default`);
  const butUsage = left.filter((partition) => !/^(usage|totals)#/.test(partition));
  expect(new Set(butUsage)).toEqual(new Set(['default', ...configuration]));
  expect((await scan(stack)).objects).toEqual([]);
});
