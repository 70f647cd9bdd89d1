// The guard of format 2. If this fails, deployed data would be misread: mend the code, never the fixture.
import { readFileSync } from 'node:fs';
import { Webhook } from 'standardwebhooks';
import { afterAll, expect, test } from 'vitest';
import { createJanitorHandler } from '../../functions/janitor/handler.ts';
import { createContext } from '../../infra/local/lambda.ts';
import { createServices } from '../../shared/runtime/services.ts';
import { fold } from '../../shared/session/fold.ts';
import { EMPTY_SESSION } from '../../shared/session/state.ts';
import { all } from '../../shared/store/listing.ts';
import { TOKEN } from '../fixtures/scenes-2.ts';
import { type Fixture, kindsOf, restore } from '../fixtures/stored.ts';
import { apiOf, POLL, startService } from '../stack/api/service.ts';
import { startProvider } from '../support/providers/index.ts';
import { startToolServer } from '../support/tool-server.ts';
import { redirectCallsTo } from './redirect.ts';

const fixture: Fixture = JSON.parse(readFileSync(new URL('../fixtures/format-2.json', import.meta.url), 'utf8'));

// The service's clock goes on from the moment that the fixture was made.
let behind = Date.now() - fixture.at;
const now = () => Date.now() - behind;

const [model, tools] = await Promise.all([startProvider('anthropic'), startToolServer()]);
afterAll(() => Promise.all([model.close(), tools.close()]));
const outside = tools.serve(() => 'refunded');
redirectCallsTo(outside.url);
const { stack, api: root } = await startService({
  env: { ...model.env, SUBTHREAD_MODEL: model.model, SUBTHREAD_ENCRYPTION_KEY: fixture.encryptionKey },
  overrides: () => ({ now }),
});
await stack.janitor.pause();
await restore(stack, fixture);
const { ok, delegate } = apiOf(stack, fixture.key);
const services = createServices(stack.settings, { clients: stack.clients, now });

test('the fixture has each kind of item and entry that format 1 would misread or did not have', () => {
  const kinds = (items) => [...new Set(items.flatMap(kindsOf))];
  const entries = [
    'step',
    'discarded',
    'withheld',
    'answered',
    'paused',
    'resumed',
    'rewound',
    'compacted summarizing',
  ];
  expect(kinds(fixture.items.filter(({ v }) => v.N === '2'))).toEqual(
    expect.arrayContaining([
      ...['agents', 'attachments', 'run'],
      ...[...entries, 'ended completed', 'ended cancelled'].map((entry) => `entry ${entry}`),
    ]),
  );
  expect(kinds(fixture.items)).toEqual(expect.arrayContaining(['webhooks', 'versions', 'owners', 'usage']));
});

test('every answer is what it was, but for added fields', async () => {
  for (const [path, before] of Object.entries(fixture.answers)) {
    const answer = JSON.parse(JSON.stringify(await root.ok('GET', path)).replaceAll(stack.url, ''));
    expect({ [path]: answer }).toMatchObject({ [path]: before });
  }
});

test('each log folds to the same state from its first entry as from its last snapshot', async () => {
  const workspace = services.deployment.workspace('default');
  const store = workspace.thread(await workspace.threads.get('kept'));
  for (const { id } of await all(store.sessions.everything())) {
    const entries = await Array.fromAsync(store.log(id).entries());
    expect(await store.log(id).load()).toEqual(entries.reduce(fold, EMPTY_SESSION));
  }
});

test('a session carries on with its upload and its stopped turn, and without what was withheld', async () => {
  const run = await delegate('kept', 'And now?', { attachment: 'writer' });
  expect(run).toMatchObject({ status: 'completed', session: { turn: 5, turnsSent: 4 } });
  expect(run.warnings).toEqual([expect.stringContaining('withheld')]);
  const { text } = model.requests.at(-1);
  expect(text).toMatch(/plum.*Look it up.*About 7.*"total".*Order 7731 is/s);
  expect(text).not.toContain('foul');
  expect(model.refusals).toEqual([]);
});

test('a rewound thread goes on without what was undone, and its fork with it', async () => {
  const remembered = async (thread) => {
    await delegate(thread, 'And now?', { attachment: 'writer' });
    return model.requests.at(-1).text.match(/Lyon|May|budget is \d+/g);
  };
  expect(await remembered('edited')).toEqual(['Lyon', 'budget is 100']);
  expect(await remembered('forked')).toEqual(['Lyon', 'budget is 1000']);
});

test("an owner's key finds their threads alone", async () => {
  const { items } = await apiOf(stack, fixture.noted.ownerKey).ok('GET', '/threads');
  expect(items.map(({ id }) => id).sort()).toEqual(['edited', 'forked']);
});

test("an approval resumes a paused tree, whose call carries the tree's secret, and the run behind it follows", async () => {
  const [top, , queued] = fixture.answers['/threads/paused/runs'].items;
  const [{ run, callId }] = top.pending;
  model.reply = () => '{"total": 40}';
  await ok('POST', `/threads/paused/runs/${run}/calls/${callId}`, { approve: true });
  expect((await ok('GET', `/threads/paused/runs/${top.id}?wait=25`)).status).toBe('completed');
  expect((await ok('GET', `/threads/paused/runs/${queued.id}?wait=25`)).object).toEqual({ total: 40 });
  const refunds = outside.calls.filter(({ body }) => body.query);
  expect(refunds).toMatchObject([{ body: { query: '40 euros' }, headers: { authorization: `Bearer ${TOKEN}` } }]);
  expect(model.refusals).toEqual([]);
});

test("the janitor finds the refused delivery, and it is signed with the webhook's secret", async () => {
  behind -= 6 * 3_600_000;
  await createJanitorHandler(services)({}, createContext('janitor', 60));
  const delivered = () => outside.calls.find(({ body }) => body.data?.prompt === 'Tell the app.');
  await expect.poll(delivered, POLL).toBeDefined();
  const { raw, headers } = delivered();
  const sentAt = new Date(Number(headers['webhook-timestamp']) * 1000);
  const signature = new Webhook(fixture.noted.webhookSecret).sign(headers['webhook-id'], sentAt, raw);
  expect(headers['webhook-signature']).toBe(signature);
});

test("an owner's usage has the four stored runs, undone or not, and the two since", async () => {
  await createJanitorHandler(services)({}, createContext('janitor', 60));
  expect((await ok('GET', '/usage?owner=customer-1')).items).toMatchObject([{ runs: 6 }]);
});
