import { randomBytes } from 'node:crypto';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FUNCTION_NAMES } from '../../infra/aws/bundles.ts';
import { Subthread } from '../../infra/aws/index.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import type { Clients } from '../../shared/runtime/clients.ts';
import { once } from '../../shared/runtime/once.ts';
import { createServices } from '../../shared/runtime/services.ts';
import { readTemplate } from '../infra/template.ts';
import { POLL, scan, startService } from '../stack/api/service.ts';
import { startToolServer } from '../support/tool-server.ts';

// A policy does not depend on the function's code, so nothing needs to be built.
vi.mock('../../infra/aws/bundles.ts', async (original) => ({
  ...(await original()),
  bundleFolder: () => import.meta.dirname,
}));

const company = new Stack(new App(), 'Company');
new Subthread(company, 'Agents');
const template = readTemplate(Template.fromStack(company).toJSON(), 'Agents');
const table = template.one('DynamoDB::Table').arn;
const queue = template.one('SQS::Queue', 'Queue').arn;
const outbox = template.one('SQS::Queue', 'Outbox').arn;
const bucket = template.one('S3::Bucket').arn;

/** The calls that IAM knows by another name. A copy also reads its source, as a HEAD before it has. */
const S3_ACTIONS = { DeleteObjects: 'DeleteObject', HeadObject: 'GetObject', CopyObject: 'PutObject' };

/** What IAM would be asked about a call. */
const PERMISSIONS = {
  dynamodb: (operation, { IndexName }) => `dynamodb:${operation} ${table}${IndexName ? `/index/${IndexName}` : ''}`,
  sqs: (operation, { QueueUrl = '' } = {}) => `sqs:${operation} ${QueueUrl.endsWith('-outbox') ? outbox : queue}`,
  s3: (operation) =>
    operation === 'ListObjectsV2' ? `s3:ListBucket ${bucket}` : `s3:${S3_ACTIONS[operation] ?? operation} ${bucket}/*`,
};

/** Without it, S3 answers 403 and not 404 for an object that has been erased. */
const TO_SEE_404 = `s3:ListBucket ${bucket}`;

/** Lambda's poller makes these calls under the role of the function that it feeds. */
const polling = (arn: string) =>
  ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'].map((call) => `sqs:${call} ${arn}`);

/** A busy process combines its reads. */
const WHEN_BUSY = PERMISSIONS.dynamodb('BatchGetItem', {});

/** What a role needs although its function makes no such call here. */
const UNSEEN = {
  api: [TO_SEE_404],
  stream: [TO_SEE_404],
  worker: [TO_SEE_404, WHEN_BUSY, ...polling(queue)],
  webhooks: [TO_SEE_404, WHEN_BUSY, ...polling(outbox)],
  // After a delete whose reply was lost, the store reads the item to learn whether it is gone.
  janitor: [PERMISSIONS.dynamodb('GetItem', {})],
};

const made: Record<string, Set<string>> = {};

function record(clients: Clients, name: string) {
  made[name] = new Set();
  const watch = (service: string, client) => {
    const note = (next, context) => (args) => {
      made[name].add(PERMISSIONS[service](context.commandName.replace(/Command$/, ''), args.input));
      return next(args);
    };
    client.middlewareStack.add(note);
    return client;
  };
  watch('dynamodb', clients.dynamodb);
  watch('sqs', clients.sqs);
  return { clients: { ...clients, s3: once(async () => watch('s3', await clients.s3())) } };
}

const { stack, api } = await startService({ overrides: record, env: { SUBTHREAD_PURGE_GRACE_SECONDS: '1' } });

// A tour of all that the functions do. Each step must succeed, or it would leave calls unmade.
async function tour() {
  const tenant = await api.as(['read', 'run', 'configure', 'admin'], 'tenant');
  await tenant.hire({
    tools: [
      { type: 'deliverables' },
      { type: 'client', name: 'ask', description: 'Asks.', inputSchema: { type: 'object' } },
    ],
  });
  const tools = await startToolServer();
  onTestFinished(tools.close);
  const hook = tools.serve(({ response }) => void response.writeHead(hook.calls.length === 1 ? 500 : 200).end());
  await tenant.ok('PUT', '/webhooks/app', { url: hook.url });
  const large = randomBytes(40_000).toString('base64');
  const write = '/call write_deliverable {"name": "brief.md", "content": "A brief"}';
  const { id, upload } = await tenant.ok('POST', '/threads/t/files', {
    name: 'brief.md',
    mediaType: 'text/plain',
    size: 2,
  });
  await fetch(upload.url, { ...upload, body: 'Hi' });
  const run = await tenant.delegate('t', `${large}\n${write}`, { stream: true, files: [{ id }] });
  await tenant.ok('POST', '/threads/t/messages?wait=25', { agent: 'boss', prompt: '/call isolated Hello' });

  const chat = { model: 'boss', messages: [{ role: 'user', content: `${large}\n/call shared Hello` }] };
  const options = { key: tenant.minted.key, headers: { 'X-Thread-Id': 'chat' } };
  await tenant.ok('PUT', '/threads/chat', { title: 'A chat' });
  expect((await stack.call('POST', '/openai/v1/chat/completions', chat, options)).status).toBe(200);

  const names = {
    workspace: 'tenant',
    agent: 'boss',
    version: '1',
    model: 'boss',
    attachment: 'shared',
    thread: 't',
    webhook: 'app',
    name: 'brief.md',
  };
  const values = { ...names, run: run.id, session: run.session.id };
  for (const { path, access } of Object.values(ROUTES).filter(
    ({ method, dialect }) => method === 'GET' && dialect !== 'mcp',
  )) {
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => values[name]);
    const { status } = await stack.call('GET', filled, undefined, { key: access === 'root' ? stack.key : options.key });
    expect(status, path).toBe(200);
  }

  // A webhook's event about a thread that has been rewound is the only one that needs the thread's rewinds.
  await tenant.ok('POST', '/threads/t/forks', { thread: 'fork' });
  await tenant.ok('POST', '/threads/fork/rewind', { before: run.id });
  const again = await tenant.delegate('fork', 'Again');
  await expect.poll(() => hook.calls.map(({ body }) => body.data.id), POLL).toContain(again.id);

  // The janitor reads this run's log, part of which is in the bucket, when it erases the thread.
  const asking = await tenant.delegate('paused', `${large}\n/call ask {}`, { wait: 0 });
  await tenant.ok('GET', `/threads/paused/runs/${asking.id}?wait=25&until=pending`);

  await tenant.ok('DELETE', '/agents/boss/attachments/isolated');
  // With no worker, this run's session is found through the index, and the run becomes overdue.
  await stack.poller.pause();
  const overdue = await tenant.delegate('later', 'Later', { wait: 0 });
  await tenant.ok('GET', `/threads/later/sessions/${overdue.session.id}/timeline`);
  const workspace = createServices(stack.settings, { clients: stack.clients }).deployment.workspace('tenant');
  const { runs, outbox: events } = workspace.thread(await workspace.threads.get('later'));
  await runs.postpone(await runs.get(overdue.id), 0);
  await expect.poll(() => made.janitor, POLL).toContain(PERMISSIONS.sqs('SendMessage'));

  // The api announces a run that it cancels. The janitor announces one whose canceller died before it could.
  await tenant.ok('POST', `/threads/later/runs/${overdue.id}/cancel`);
  const untold = await runs.get((await tenant.delegate('later', 'Untold', { wait: 0 })).id);
  await runs.postpone(await runs.cancelQueued(untold.id, await events.receivers('run.ended', untold)), 0);
  await expect.poll(() => hook.calls.map(({ body }) => body.data.id), POLL).toContain(untold.id);

  await api.ok('DELETE', '/workspaces/tenant');
  await expect.poll(async () => JSON.stringify(await scan(stack)), POLL).not.toContain('tenant');
}

const allowed = (name: string) => template.allowed(name).filter((pair) => pair.split(':')[0] in PERMISSIONS);

test("each function's role allows every call that it makes to DynamoDB, SQS and S3, and no other", async () => {
  await tour();
  for (const name of FUNCTION_NAMES) {
    expect.soft(allowed(name).sort(), name).toEqual([...made[name].union(new Set(UNSEEN[name]))].sort());
  }
}, 120_000);
