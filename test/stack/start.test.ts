import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateTableCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it, onTestFinished } from 'vitest';
import { TABLE_DEFINITION } from '../../infra/local/table-definition.ts';
import { type DevOptions, spawnCommand, spawnDev, startDev } from '../support/process.ts';
import { startProvider } from '../support/providers/index.ts';
import { startTestStack } from '../support/stack.ts';
import { tempFolder } from '../support/temp-folder.ts';

async function start(options: DevOptions) {
  const dev = await startDev(options);
  onTestFinished(async () => void (await dev.kill()));
  return dev;
}

async function startInProcess(options = {}) {
  const stack = await startTestStack(options);
  onTestFinished(stack.stop);
  return stack;
}

async function attachResearcher({ call }) {
  await call('PUT', '/v1/agents/planner', {});
  await call('PUT', '/v1/agents/researcher', {});
  const attachment = { target: 'researcher', description: 'Researches.', sessionMode: 'shared' };
  expect((await call('PUT', '/v1/agents/planner/attachments/research', attachment)).status).toBe(201);
}

const delegate = ({ call }, thread: string, prompt: string, query = '') =>
  call('POST', `/v1/threads/${thread}/delegations${query}`, { parent: 'planner', attachment: 'research', prompt });

async function expectRefusal(command, cause: RegExp) {
  onTestFinished(async () => void (await command.kill()));
  const { code, stdout, stderr } = await command.exited;
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^subthread: .*\n$/);
  expect(stderr).toMatch(cause);
}

describe('subthread dev', () => {
  it('prints its URL and a key that it keeps, sets up no provider by itself, and stops on a signal', async () => {
    const data = tempFolder();
    const first = await start({ data });
    expect(first.key).toBe(readFileSync(join(data, 'admin-key'), 'utf8').trim());
    expect((await first.call('GET', '/v1/providers')).body.providers).toMatchObject([{ id: 'offline' }]);
    const [, code] = /^ {2}Console +\S+#code=(\w+)$/m.exec(first.output.stdout);
    const redeem = async () => (await fetch(`${first.url}/sign-in`, { method: 'POST', body: code })).json();
    expect([await redeem(), await redeem()]).toMatchObject([{ key: first.key }, { code: 'unauthorized' }]);
    expect(await first.kill('SIGINT')).toMatchObject({ code: 0, stderr: '' });

    const second = await start({ data });
    expect(second.key).toBe(first.key);
    expect(await second.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  });

  it('finishes accepted runs in order after kill -9, on another port', async () => {
    const provider = await startProvider('openai', { reply: () => new Promise(() => {}) });
    onTestFinished(provider.close);
    const env = { ...provider.env, SUBTHREAD_MODEL: provider.model, SUBTHREAD_LEASE_SECONDS: '2' };
    const options = { data: tempFolder(), env };
    const first = await start(options);
    await attachResearcher(first);
    const runs = [];
    for (const thread of ['a', 'b']) {
      for (const prompt of ['one', 'two', 'three']) runs.push((await delegate(first, thread, prompt)).body);
    }
    await first.until(() => provider.requests.length === 2);
    await first.kill('SIGKILL');

    provider.reply = ({ prompts }) => prompts.join(' ');
    const second = await start(options);
    const outputs = [];
    for (const { thread, id } of runs) {
      outputs.push((await second.call('GET', `/v1/threads/${thread}/runs/${id}?wait=20`)).body.output);
    }
    const inOrder = ['one', 'one two', 'one two three'];
    expect(outputs).toEqual([...inOrder, ...inOrder]);
    expect(provider.refusals).toEqual([]);
  });

  it('refuses a port or a data folder in use, and harms neither', async () => {
    const running = await startInProcess();
    await attachResearcher(running);
    const port = Number(new URL(running.url).port);
    const unused = join(tempFolder(), 'unused');

    await expectRefusal(spawnDev({ data: unused, port }), new RegExp(`Port ${port} is in use.*--port`));
    await expectRefusal(spawnDev({ data: running.data }), /data folder .* is in use.*--data/);
    expect(existsSync(unused)).toBe(false);
    expect((await delegate(running, 't', 'Still there?', '?wait=20')).body.status).toBe('completed');
  });

  it.each([
    [[], { SUBTHREAD_MODEL: 'anthropic/claude' }, /SUBTHREAD_MODEL: .*not set up.*ANTHROPIC_API_KEY/],
    [[], { SUBTHREAD_LEASE_SECONDS: 'soon' }, /SUBTHREAD_LEASE_SECONDS: must be a number/],
    [['--port', '70000'], {}, /--port must be a whole number/],
    [['--colour'], {}, /Unknown option '--colour'; --help/],
  ])('refuses %j with %j in one line, and writes nothing', async (flags, env, cause) => {
    const data = join(tempFolder(), 'unused');
    await expectRefusal(spawnCommand(['dev', '--port', '0', '--data', data, ...flags], env), cause);
    expect(existsSync(data)).toBe(false);
  });

  it('explains itself', async () => {
    expect(await spawnCommand(['--help']).exited).toMatchObject({ code: 0, stdout: expect.stringContaining('dev') });
    expect((await spawnCommand(['dev', '--help']).exited).stdout).toContain('--no-examples');
  });
});

describe('the embedded stack', () => {
  it('serves the API, but not /health, until it is prepared', async () => {
    const during = [];
    const stack = await startInProcess({
      async prepare({ url }) {
        for (const path of ['/health', '/v1/openapi.json']) during.push((await fetch(url + path)).status);
      },
    });
    expect([...during, (await stack.call('GET', '/health')).status]).toEqual([503, 200, 200]);
  });

  it("creates its table, queues and bucket on the operator's servers, apart from another stack's", async () => {
    const host = await startInProcess();
    const { dynamodb, sqs, s3 } = host.settings.endpoints;
    const servers = { SUBTHREAD_DYNAMODB_URL: dynamodb, SUBTHREAD_SQS_URL: sqs, SUBTHREAD_S3_URL: s3 };
    const guest = await startInProcess({ env: { ...servers, SUBTHREAD_TABLE: 'guest', SUBTHREAD_BUCKET: 'guest' } });
    await attachResearcher(guest);

    expect((await delegate(guest, 't', randomBytes(30_000).toString('base64'), '?wait=20')).body.status).toBe(
      'completed',
    );
    expect((await host.call('GET', '/v1/agents')).body.items).toEqual([]);
    for (const folder of ['dynamodb', 'sqs-s3']) expect(existsSync(join(guest.data, folder))).toBe(false);
  });

  it('names a server that does not do its job, and frees the data folder', async () => {
    const host = await startInProcess();
    const { dynamodb, sqs } = host.settings.endpoints;
    const data = tempFolder();
    await expect(startTestStack({ data, env: { SUBTHREAD_DYNAMODB_URL: sqs } })).rejects.toThrow(
      /^Cannot create the table .*SUBTHREAD_DYNAMODB_URL\.$/,
    );

    const older = { ...TABLE_DEFINITION, GlobalSecondaryIndexes: TABLE_DEFINITION.GlobalSecondaryIndexes.slice(0, 1) };
    await host.clients.dynamodb.send(
      new CreateTableCommand({ ...older, TableName: 'older', BillingMode: 'PAY_PER_REQUEST' }),
    );
    const env = { SUBTHREAD_DYNAMODB_URL: dynamodb, SUBTHREAD_TABLE: 'older' };
    await expect(startTestStack({ data, env })).rejects.toThrow(
      'an earlier release made it, and the server cannot add',
    );
    expect((await (await startInProcess({ data })).call('GET', '/health')).status).toBe(200);
  });
});
