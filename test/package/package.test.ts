import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { SubthreadClient } from '../../shared/client/index.ts';
import { PROVIDERS, startProvider } from '../support/providers/index.ts';
import { example, INSTALLERS_NODE, install, ROOT, run } from './install.ts';

const { app, installed, add } = await install();
const providers = await Promise.all(PROVIDERS.map((name) => startProvider(name)));
const env = Object.assign(
  { PATH: dirname(INSTALLERS_NODE) + delimiter + process.env.PATH },
  ...providers.map((provider) => provider.env),
);

const dev = spawn(join(app, 'node_modules/.bin/subthread'), ['dev', '--port', '0'], {
  cwd: app,
  env: { ...process.env, ...env },
});
const exited = once(dev, 'close');
let printed = '';
for (const stream of [dev.stdout, dev.stderr]) {
  stream.on('data', (text) => {
    printed += text;
  });
}

let client: SubthreadClient;
beforeAll(async () => {
  await vi.waitFor(() => expect(printed).toMatch(/^ {2}Model /m), 60_000);
  const [, url, key] = /^ {2}URL +(\S+)\n {2}Key +(\S+)/m.exec(printed);
  Object.assign(env, { SUBTHREAD_URL: url, SUBTHREAD_KEY: key });
  client = new SubthreadClient({ url, key });
}, 90_000);

afterAll(async () => {
  dev.kill();
  await Promise.all([exited, ...providers.map((provider) => provider.close())]);
  await rm(app, { recursive: true, force: true });
  expect(providers.flatMap(({ refusals }) => refusals)).toEqual([]);
}, 60_000);

const inApp = async (program: string, ...args: string[]) => (await run(program, args, { cwd: app, env })).stdout;
const ask = (attachment: string, prompt: string) =>
  client.delegate({ thread: 'installed', parent: 'planner', attachment, prompt });

// A fault of bundling shows only where a chunk is loaded, so each part that is loaded late is used once.
describe('with no peer installed', () => {
  test('the service starts with no warning, and passes verify', async () => {
    expect(printed).not.toMatch(/warning/i);
    expect(await inApp('npx', 'subthread', 'verify')).toContain('works.');
  });

  test('it calls an HTTP tool, an endpoint agent and an MCP server', async () => {
    expect((await ask('research', '/call search_companies robots')).output).toMatch(/returned:\n> .*robot/is);
    expect(await ask('images', 'A cat.')).toMatchObject({ error: null, deliverables: [{ name: 'picture.svg' }] });

    const url = `${client.url}/v1/agents/hello/mcp`;
    const headers = { Authorization: `Bearer ${env.SUBTHREAD_KEY}` };
    await client.agents.put('mcp-user', { tools: [{ type: 'mcp', url, headers }] });
    const outer = await client.sendMessage({ thread: 'outer', agent: 'mcp-user', prompt: '/call shared Hi' });
    const steps = JSON.stringify(await client.sessions.timeline('outer', outer.session.id).all());
    expect(outer.output, steps).toContain('shared returned:\n> [offline/echo');
  });

  test("it keeps a number's digits, also on a Node that has no raw JSON of its own", async () => {
    const body = '{"metadata":{"id":1311768467463790321}}';
    const headers = { Authorization: `Bearer ${env.SUBTHREAD_KEY}` };
    const answer = await fetch(`${client.url}/v1/threads/digits`, { method: 'PUT', headers, body });
    expect(await answer.text()).toContain('1311768467463790321');
  });

  test("it hands a sub-agent's files to a hosted parent, then forks and rewinds the thread", async () => {
    const message = { thread: 'hosted', agent: 'planner', prompt: '/call images A cat.' };
    const first = await client.sendMessage(message);
    expect(first).toMatchObject({ error: null, treeDeliverables: [{ name: 'picture.svg' }] });

    const fork = await client.threads.fork('hosted');
    await client.threads.rewind('hosted', { before: first.id });
    expect((await client.sendMessage({ ...message, thread: fork.id })).session.turn).toBe(2);
    expect((await client.sendMessage(message)).session.turn).toBe(1);
    expect(await inApp('npx', 'subthread', 'runs')).toContain(first.id);
    expect(await inApp('npx', 'subthread', 'usage')).toMatch(/^\d{4}-\d\d-\d\d +[1-9]/m);
  });

  test.each(PROVIDERS)('it calls %s', async (name) => {
    await client.agents.put(name, { model: providers[PROVIDERS.indexOf(name)].model });
    const answer = await client.sendMessage({ thread: name, agent: name, prompt: 'Hi' });
    expect(answer).toMatchObject({ error: null, output: 'ok' });
  });

  test('it takes an upload from the command, and reads each kind of document', async () => {
    const provider = providers[PROVIDERS.indexOf('anthropic')];
    await client.agents.put('reader', { model: provider.model, contextTokens: 3_000 });
    await client.agents.put('desk', {});
    await client.attachments.put('desk', 'reader', { target: 'reader', description: 'Reads.' });
    await writeFile(join(app, 'large.csv'), Buffer.alloc(5_000_000, 'cr\xe8me \x80\n', 'latin1'));
    const samples = ['report.pdf', 'report.docx', 'sales.xlsx', 'talk.pptx'];
    const files = [
      ...samples.map((name) => join(ROOT, 'test/stack/files/samples', name)),
      'large.csv;charset=windows-1252',
    ];
    await inApp(
      'npx',
      'subthread',
      'delegate',
      'desk',
      'reader',
      'Read.',
      ...files.flatMap((file) => ['--file', file]),
    );
    expect(provider.requests.at(-1).prompt).toMatch(/\[Page 1\].*# Dairy report.*2024-02-01.*Dairy plan.*crème €/s);
  });

  test('it serves the console and the OpenAPI document', async () => {
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(client.url)).text());
    expect((await fetch(new URL(script, client.url))).headers.get('Content-Type')).toContain('javascript');
    expect(await client.openApi()).toHaveProperty('openapi');
  });

  test("the command's page works as printed", async () => {
    await writeFile(join(app, 'agents.yaml'), await example('reference/cli.md', 'apply', 'yaml'));
    const output = await inApp('bash', '-ec', await example('reference/cli.md', 'The `subthread` command', 'sh'));
    expect(output).toMatch(/3 changes made.*shared session, turn 2, remembers 1 turn/s);
  });

  test('the client loads as an ES module and through require', async () => {
    await writeFile(join(app, 'client.mjs'), await example('guides/integrations.md', 'The client', 'js'));
    expect(await inApp('node', 'client.mjs')).toMatch(/^completed resumed .*started\nstep\nended\n$/s);
    expect(await inApp('node', '-p', "require('subthread/client').SubthreadClient.name")).toBe('SubthreadClient\n');
  });

  test('every bundle has the licences of what it holds', async () => {
    const notices = (folder: string) => readFile(join(installed, 'dist', folder, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    const functions = (await readdir(join(installed, 'dist/functions'))).map((name) => `functions/${name}`);
    for (const folder of ['cdk', ...functions]) expect(await notices(folder)).toContain('This bundle holds');
    expect(await notices('client')).toMatch(/^eventsource-parser .*Permission is hereby granted/ms);
    expect(await notices('cli')).toMatch(/^fauxqs 2/m);
    expect(await notices('cli')).toMatch(/^@middy\/core .*\n\n.*\n\n.*Copyright/m);
    expect(existsSync(join(installed, 'LICENSE'))).toBe(true);
  });
});

describe('with its peers', () => {
  const EXAMPLES = [
    ['AI SDK', 'ai-sdk', 'Robots, found.'],
    ['LangChain', 'langchain', 'Robots, found.'],
    ['OpenAI', 'openai', 'Who makes robots?'],
    ['MCP', 'mcp', 'Who makes robots?'],
  ];
  const CDK_APP = `
    import { App, Stack } from 'aws-cdk-lib';
    import { Subthread } from 'subthread/cdk';
    const app = new App({ outdir: 'cdk.out' });
    new Subthread(new Stack(app, 'Company'), 'Agents', { retentionDays: 90 });
    app.synth();`;

  beforeAll(async () => {
    await add('ai', '@ai-sdk/anthropic', 'langchain', '@langchain/core', '@langchain/openai', 'openai');
    await add('@modelcontextprotocol/client', 'aws-cdk-lib', 'constructs', '@types/node');
    for (const [heading, name] of EXAMPLES) {
      await writeFile(join(app, `${name}.mjs`), await example('guides/integrations.md', heading, 'js'));
    }
    for (const provider of providers) {
      provider.reply = ({ results }) =>
        results.length > 0 ? 'Robots, found.' : { calls: [{ name: 'research', input: { prompt: 'Robots?' } }] };
    }
  });

  test.each(EXAMPLES)('the example for %s works as printed', async (_, name, output) => {
    const guard = join(ROOT, 'test/stack/client/loopback-only.ts');
    expect(await inApp(process.execPath, '--import', guard, `${name}.mjs`)).toContain(output);
    expect(await client.runs.list(`${name}-1`).all()).toMatchObject([{ status: 'completed' }]);
  });

  test('the example for events works as printed', async () => {
    const output = await inApp('bash', '-ec', await example('guides/integrations.md', 'Events', 'sh'));
    expect(output).toMatch(/event: started\n.*event: step\n.*event: ended\n/s);
  });

  test('the examples and a CommonJS CDK app fit the types, and a mistake does not', async () => {
    await writeFile(join(app, 'cdk.cts'), CDK_APP);
    const mistakes = `
      import { Subthread } from 'subthread/cdk';
      import { SubthreadClient } from 'subthread/client';
      // @ts-expect-error
      new SubthreadClient({ url: '' }).delegate({ thread: 't', parent: 'p', prompt: 'No attachment.' });
      // @ts-expect-error
      new Subthread(null as never, 'Agents', { retentionDays: 'many' });`;
    await writeFile(join(app, 'mistakes.mts'), mistakes);
    const files = ['cdk.cts', 'mistakes.mts', 'client.mjs', ...EXAMPLES.map(([, name]) => `${name}.mjs`)];
    const options = '--noEmit --strict --checkJs --skipLibCheck --module node16 --types node'.split(' ');
    expect(await inApp(process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'), ...options, ...files)).toBe('');
  });

  test("the construct synthesises in the installer's app, with no other program in reach", async () => {
    await run(INSTALLERS_NODE, ['--input-type=module', '--eval', CDK_APP], { cwd: app, env: { PATH: '' } });
    const { Resources } = JSON.parse(await readFile(join(app, 'cdk.out/Company.template.json'), 'utf8'));
    const functions = Object.values(Resources).filter(({ Type }) => Type === 'AWS::Lambda::Function');
    const bundles = functions.map(({ Properties }) => `asset.${Properties.Code.S3Key.replace('.zip', '')}/index.mjs`);
    expect(new Set(bundles).size).toBe(6);
    expect(bundles.filter((bundle) => !existsSync(join(app, 'cdk.out', bundle)))).toEqual([]);
  });
});
