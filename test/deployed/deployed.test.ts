import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONSOLE_PATHS } from '../../functions/console/routes.ts';
import { BUNDLE_NAMES, FUNCTION_NAMES } from '../../infra/aws/bundles.ts';
import { type Integration, startGateway } from '../../infra/local/gateway.ts';
import { listen } from '../../infra/local/loopback.ts';
import { startPoller } from '../../infra/local/poller.ts';
import { openQueue } from '../../infra/local/queue.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { gatewayPathOf } from '../../shared/http/grouped-routes.ts';
import { type Json, type Reader, ROOT, readTemplate, run } from '../infra/template.ts';
import { subthread } from '../stack/cli/command.ts';
import { createCaller } from '../support/call.ts';
import { PROVIDERS, type Provider, startProvider } from '../support/providers/index.ts';
import { startTestStack, type TestStack } from '../support/stack.ts';
import { startToolServer } from '../support/tool-server.ts';
import { startAccount } from './account.ts';
import { type Lambda, startLambda } from './lambda.ts';

const cleanups: (() => unknown)[] = [];
function keep<Part extends { close(): unknown }>(part: Part): Part {
  cleanups.unshift(() => part.close());
  return part;
}
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

let out: string;
let template: Reader;
let proxyUrl: string;
let connections = 0;
const exported: { key: unknown; body: Buffer }[] = [];

// The CDK sends all its traffic through HTTPS_PROXY, so that is where any would show.
function synth(...flags: string[]) {
  const env = { ...process.env, HTTPS_PROXY: proxyUrl, https_proxy: proxyUrl, NO_PROXY: '', no_proxy: '' };
  return run('npm', ['run', '--silent', '--no-update-notifier', 'synth', '--', ...flags], { cwd: ROOT, env });
}

const assetOf = (name: string) => join(out, `asset.${template.lambda(name).Code.S3Key.replace('.zip', '')}`);

beforeAll(async () => {
  out = await mkdtemp(join(tmpdir(), 'subthread-synth-'));
  keep({ close: () => rm(out, { recursive: true }) });
  const proxy = createServer().on('connection', (socket) => {
    connections++;
    socket.destroy();
  });
  proxyUrl = keep(await listen(proxy, { port: 0 })).url;

  const context = ['bedrock=true', 'anthropicSecret=keys/anthropic', 'openaiSecret=keys/openai'];
  const collector = createServer(async (request, response) => {
    exported.push({ key: request.headers['x-key'], body: await buffer(request) });
    response.end();
  });
  context.push(`otlpEndpoint=${keep(await listen(collector)).url}`, 'otlpHeadersSecret=keys/otlp');
  await synth('--quiet', '--strict', '--output', out, ...context.flatMap((setting) => ['-c', setting]));
  template = readTemplate(JSON.parse(await readFile(join(out, 'Subthread.template.json'), 'utf8')));
}, 120_000);

describe('npm run synth', () => {
  test('calls nobody, although it has credentials', () => {
    expect(process.env.AWS_ACCESS_KEY_ID).toBeDefined();
    expect(connections).toBe(0);
  });

  test("keeps the logical ids of the app's state", () => {
    expect(template.stateIds()).toEqual([
      'TableCD117FA1',
      'Bucket83908E77',
      'DeadLetterQueue9F481546',
      'Queue4A7E3555',
      'Outbox27BBF20A',
      'RootKeyEC9149F6',
      'HeaderKey37CBA606',
      'Gateway43CB3636',
    ]);
  });

  test('fails on a wrong setting with its name and the remedy, and no stack trace', async () => {
    const flags = ['--build', '', '--output', join(out, 'refused'), '-c', 'model=anthropic/large'];
    const { code, stderr } = await synth(...flags).catch((error) => error);
    expect(code).toBe(1);
    expect(stderr).toContain('model: the provider of "anthropic/large" is not set up; set anthropicSecret\n');
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test.each(FUNCTION_NAMES)('%s ships the licences of what is bundled into it', async (name) => {
    const notices = await readFile(join(assetOf(name), 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    expect(notices).toMatch(/^@aws-sdk\/client-dynamodb [\d.]+ \(Apache-2\.0\)\s+Apache License/m);
    expect(notices).toMatch(/^zod [\d.]+ \(MIT\)\s+MIT License/m);
  });
});

// These build on each other: the last ones look back at all that the functions did.
describe("the synthesised bundles, under AWS's runtime client and the variables of the template", () => {
  const ROOT_KEY = randomBytes(24).toString('hex');
  const lambdas: Record<string, Lambda> = {};
  const providers: Record<string, Provider> = {};
  let stack: TestStack;
  let account: Awaited<ReturnType<typeof startAccount>>;
  let url: string;
  let call: ReturnType<typeof createCaller>;

  async function ok(...request: Parameters<typeof call>): Promise<Json> {
    const { status, body, text } = await call(...request);
    expect(status, `${request[0]} ${request[1]}: ${text}`).toBeLessThan(300);
    return body;
  }
  async function attach(id: string, agent: object) {
    await ok('PUT', `/v1/agents/${id}`, agent);
    await ok('PUT', `/v1/agents/planner/attachments/${id}`, { target: id, description: id, sessionMode: 'shared' });
  }
  const delegate = (attachment: string, prompt: string, wait = 25) =>
    ok('POST', `/v1/threads/t/delegations?wait=${wait}`, { parent: 'planner', attachment, prompt });
  const objects = async () =>
    (await (await stack.clients.s3()).send(new ListObjectsV2Command({ Bucket: stack.settings.bucket }))).KeyCount;

  async function startLambdas() {
    const { table, bucket, queueUrl, outboxUrl, endpoints } = stack.settings;
    account = keep(
      await startAccount(template, endpoints, {
        [template.one('SecretsManager::Secret', 'RootKey').ref]: ROOT_KEY,
        [template.one('SecretsManager::Secret', 'HeaderKey').ref]: randomBytes(24).toString('hex'),
        'keys/anthropic': providers.anthropic.env.ANTHROPIC_API_KEY,
        'keys/openai': providers.openai.env.OPENAI_API_KEY,
        'keys/otlp': 'X-Key=damson',
      }),
    );
    const onLoopback = {
      SUBTHREAD_TABLE: table,
      SUBTHREAD_BUCKET: bucket,
      SUBTHREAD_QUEUE_URL: queueUrl,
      SUBTHREAD_OUTBOX_URL: outboxUrl,
      SUBTHREAD_DYNAMODB_URL: account.url,
      SUBTHREAD_SQS_URL: account.url,
      SUBTHREAD_S3_URL: account.url,
      AWS_ENDPOINT_URL: account.url,
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: providers.bedrock.url,
      ANTHROPIC_BASE_URL: providers.anthropic.env.ANTHROPIC_BASE_URL,
      OPENAI_BASE_URL: providers.openai.env.OPENAI_BASE_URL,
      SUBTHREAD_TOOL_LOOPBACK: 'on',
      SUBTHREAD_PURGE_GRACE_SECONDS: '1',
    };
    const start = async (name: string) => {
      const resource = template.lambda(name);
      const env = { ...process.env, ...resource.Environment?.Variables, ...onLoopback, AWS_ACCESS_KEY_ID: name };
      lambdas[name] = keep(await startLambda(resource, assetOf(name), env));
    };
    await Promise.all(BUNDLE_NAMES.map(start));
  }

  beforeAll(async () => {
    // Only its emulators are used.
    stack = await startTestStack();
    keep({ close: stack.stop });
    await Promise.all([stack.poller.pause(), stack.outbox.pause(), stack.janitor.pause()]);
    for (const name of PROVIDERS) providers[name] = keep(await startProvider(name, { reply: () => `from ${name}` }));
    await startLambdas();

    const streamed = (name: string): Integration => ({ name, streaming: lambdas[name].stream });
    const integrations = { api: { name: 'api', buffered: lambdas.api.invoke }, stream: streamed('stream') };
    const gateway = keep(await startGateway({ port: 0, stage: 'prod', log: console }));
    gateway.serve([
      ...Object.values(ROUTES).map((route) => ({
        ...route,
        path: gatewayPathOf(route),
        integration: integrations[route.via],
      })),
      ...CONSOLE_PATHS.map((path) => ({ method: 'GET', path, integration: streamed('console') })),
    ]);
    const { queue } = stack;
    const workers = template.one('Lambda::EventSourceMapping', 'Worker').ScalingConfig.MaximumConcurrency;
    const poller = startPoller({ queue, handler: lambdas.worker.invoke, workers, timeoutSeconds: 900, log: console });
    keep({ close: poller.pause });
    const outbox = openQueue(stack.clients.sqs, { url: stack.settings.outboxUrl, arn: '' });
    const sending = { queue: outbox, handler: lambdas.webhooks.invoke, workers: 1, timeoutSeconds: 30, log: console };
    keep({ close: startPoller(sending).pause });
    url = gateway.url;
    call = createCaller(url, ROOT_KEY);
    await ok('PUT', '/v1/agents/planner', {});
  });

  test('a webhook is told of an end, signed', async () => {
    const { url, calls } = keep(await startToolServer()).serve(() => 'ok');
    const { secret } = await ok('PUT', '/v1/webhooks/app', { url, agents: ['told'] });
    await attach('told', {});
    const run = await delegate('told', 'Hello');
    await expect.poll(() => calls, { timeout: 30_000 }).toHaveLength(1);
    expect(new Webhook(secret).verify(calls[0].raw, calls[0].headers)).toMatchObject({ data: run });
  });

  test('the console is served under the stage, with its assets', async () => {
    const assets = [...(await ok('GET', '')).matchAll(/"\/prod(\/assets\/[^"]+)"/g)].map(([, path]) => path);
    expect(assets).not.toEqual([]);
    for (const path of assets) await ok('GET', path);
  });

  test("the gateway's catch-all gets a 404 problem", async () => {
    expect(await call('GET', '/nowhere')).toMatchObject({ status: 404, body: { code: 'route_not_found' } });
  });

  test('a shared session remembers a prompt that went through S3', async () => {
    await attach('echo', {});
    const prompt = `plum ${randomBytes(150_000).toString('base64')}`;
    expect(await delegate('echo', prompt)).toMatchObject({ status: 'completed', session: { turn: 1 } });
    expect(await objects()).toBeGreaterThan(0);
    expect(await delegate('echo', 'Which word?')).toMatchObject({
      status: 'completed',
      output: expect.stringContaining('plum'),
      session: { turn: 2, resumed: true },
    });
  });

  test.each(PROVIDERS)('the worker loads %s and is let in', async (name) => {
    await attach(name, { model: providers[name].model });
    expect(await delegate(name, 'Hello')).toMatchObject({ status: 'completed', output: `from ${name}` });
  });

  test("the worker opens a tool's header that the api sealed, and writes a deliverable", async () => {
    const tool = createServer((request, response) => response.end(`got ${request.headers['x-token']}`));
    const target = { url: keep(await listen(tool, { port: 0 })).url, headers: { 'X-Token': 'pear' } };
    const look = { type: 'http', name: 'look', description: 'Looks', inputSchema: {}, ...target };
    await attach('writer', { model: providers.openai.model, tools: [look, { type: 'deliverables' }] });
    const calls = [
      { name: 'look', input: {} },
      { name: 'write_deliverable', input: { name: 'brief.md', content: 'A brief' } },
    ];
    providers.openai.reply = ({ results }) => results[0]?.text ?? { calls };
    const files = [{ name: 'brief.md', mediaType: 'text/markdown', data: btoa('A draft') }];
    const asked = { parent: 'planner', attachment: 'writer', prompt: 'Write', files };
    expect(await ok('POST', '/v1/threads/t/delegations?wait=25', asked)).toMatchObject({
      output: 'got pear',
      deliverables: [{ name: 'brief.md' }],
    });
  });

  test("the OpenAI door answers, and the worker's MCP client calls the MCP door", async () => {
    const door = { url: `${url}/v1/agents/planner/mcp?thread=t`, headers: { Authorization: `Bearer ${ROOT_KEY}` } };
    await ok('PUT', '/v1/agents/guest', { tools: [{ type: 'mcp', ...door }] });
    const messages = [{ role: 'user', content: '/call anthropic Hello' }];
    const headers = { 'X-Thread-Id': 't' };
    const { choices } = await ok('POST', '/openai/v1/chat/completions', { model: 'guest', messages }, { headers });
    expect(choices[0].message.content).toContain('from anthropic');
  });

  test('a hosted orchestrator delegates, a run is cancelled and a session is reset', async () => {
    await ok('PATCH', '/v1/agents/planner', { model: providers.anthropic.model });
    providers.anthropic.reply = ({ results }) =>
      results.length > 0 ? 'done' : { calls: [{ name: 'bedrock', input: { prompt: 'Again' } }] };
    const message = await ok('POST', '/v1/threads/t/messages?wait=25', {
      agent: 'planner',
      prompt: 'Go',
      stream: true,
    });
    expect(message).toMatchObject({ status: 'completed', output: 'done' });

    providers.bedrock.reply = () => new Promise(() => {});
    const { id, session } = await delegate('bedrock', 'Take your time', 0);
    expect(await ok('POST', `/v1/threads/t/runs/${id}/cancel?wait=25`)).toMatchObject({ status: 'cancelled' });
    expect(await ok('POST', `/v1/threads/t/sessions/${session.id}/reset?wait=25`)).toMatchObject({
      status: 'completed',
    });
  });

  test('verify passes, and the spans of its runs reach the collector', async () => {
    let isOver = false;
    const verifying = subthread(['verify', '--url', url, '--key', ROOT_KEY]).finally(() => {
      isOver = true;
    });
    while (!isOver) await Promise.all([lambdas.janitor.invoke({ source: 'aws.events' }), sleep(500)]);
    const { code, stdout } = await verifying;
    expect(code, stdout).toBe(0);
    expect(exported.find(({ body }) => body.includes('execute_tool ask_person'))?.key).toBe('damson');
  }, 180_000);

  test('every GET route answers', async () => {
    const [{ id: run, session }] = (await ok('GET', '/v1/threads/t/runs?attachment=writer')).items;
    const parameters = { workspace: 'default', agent: 'planner', attachment: 'echo', thread: 't', name: 'brief.md' };
    const values = { ...parameters, run, session: session.id, model: 'echo', webhook: 'app', version: '1' };
    for (const { path } of Object.values(ROUTES).filter(
      ({ method, statuses }) => method === 'GET' && statuses[0] === 200,
    )) {
      await ok(
        'GET',
        path.replace(/\{(\w+)\}/g, (_, name) => values[name]),
      );
    }
  });

  test('the janitor erases a deleted thread and a deleted workspace', async () => {
    const { id } = await ok('POST', '/v1/keys', { scopes: ['read'] });
    await ok('DELETE', `/v1/keys/${id}`);
    await ok('DELETE', '/v1/agents/planner/attachments/echo');
    await ok('DELETE', '/v1/agents/echo');
    const { key } = await ok('POST', '/v1/keys', { scopes: ['configure', 'run'], workspace: 'tenant' });
    await ok('PUT', '/v1/agents/solo', {}, { key });
    await ok('POST', '/v1/threads/t/messages?wait=25', { agent: 'solo', prompt: 'Hello' }, { key });
    await ok('DELETE', '/v1/workspaces/tenant');
    await ok('DELETE', '/v1/threads/t');

    const afterOnePass = async () => {
      await lambdas.janitor.invoke({ source: 'aws.events' });
      return { objects: await objects(), workspace: (await call('GET', '/v1/workspaces/tenant')).status };
    };
    await expect.poll(afterOnePass, { timeout: 30_000, interval: 250 }).toEqual({ objects: 0, workspace: 404 });
  });

  test.each(FUNCTION_NAMES)("every call that %s made is allowed by its role's policy", (name) => {
    // A secret that is imported by name is asked for by name.
    const allowed = template.allowed(name).map((pair) => pair.replace(/arn:.*:secret:(.+)-\?{6}$/, '$1'));
    expect(account.needed[name].size).toBeGreaterThan(1);
    expect([...account.needed[name]].filter((pair) => !allowed.includes(pair))).toEqual([]);
  });

  test('logs are JSON lines that follow a run by its ids, and hold no prompt, header or key', () => {
    const output = FUNCTION_NAMES.map((name) => lambdas[name].output()).join('');
    const lines = output.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
    const { workspace, thread, session, run } = lines.find(({ message }) => message === 'run accepted');
    expect([workspace, thread, session, run]).toEqual(['default', 't', expect.any(String), expect.any(String)]);
    expect(lines).toContainEqual(expect.objectContaining({ message: 'run ended', workspace, thread, session, run }));
    expect(lines.filter(({ level }) => level === 'ERROR')).toEqual([]);
    for (const secret of ['plum ', '"pear"', 'A brief', ROOT_KEY]) expect(output).not.toContain(secret);
  });

  test("the worker writes the metrics that the template's alarms read", () => {
    const lines = lambdas.worker.output().split('\n');
    const { _aws, service } = JSON.parse(lines.find((line) => line.includes('"RunsCompleted"')));
    const [{ Namespace, Dimensions }] = _aws.CloudWatchMetrics;
    const read = template.one('CloudWatch::Alarm', 'AlarmsFailedRuns').Metrics.map((each) => each.MetricStat?.Metric);
    expect(Dimensions).toEqual([['service']]);
    expect(read).toContainEqual({
      Namespace,
      MetricName: 'RunsCompleted',
      Dimensions: [{ Name: 'service', Value: service }],
    });
  });
});
