import { GetCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createContext } from '../../../infra/local/lambda.ts';
import { openHeaders } from '../../../shared/runtime/sealing.ts';
import { type Aws, mockAws } from '../store/aws.ts';
import { apiOf, ROOT } from './invoke.ts';

const deploy = mockAws();
const MESSAGE = { thread: 't', body: { agent: 'a', prompt: 'hello' }, headers: { 'Idempotency-Key': 'once' } };

async function withAgents(...ids: string[]) {
  const aws = await deploy(ROOT);
  const api = apiOf(aws.services);
  for (const agent of ids) await api('putAgent', { agent });
  return { aws, api };
}

/** Lets `meanwhile` happen after the next put's checks have passed, and before it is written. */
function beforeNextPut(aws: Aws, meanwhile: () => Promise<unknown>) {
  let pending: typeof meanwhile | undefined = meanwhile;
  aws.table.on(PutCommand).callsFake(async (input) => {
    const now = pending;
    pending = undefined;
    await now?.();
    return aws.real(new PutCommand(input));
  });
}

describe('when SQS fails after the run was stored', () => {
  async function refused() {
    const { aws, api } = await withAgents('a');
    aws.queue.down = true;
    const { status, body } = await api('sendMessage', MESSAGE);
    expect({ status, code: body.code }).toEqual({ status: 500, code: 'internal_error' });
    expect(body.detail).toMatch(/same Idempotency-Key/);
    expect(body.detail).not.toMatch(/SQS/);
    aws.queue.down = false;
    return { aws, api };
  }

  test("the caller's retry wakes that run", async () => {
    const { aws, api } = await refused();
    const { status, headers, body } = await api('sendMessage', MESSAGE);
    expect(status).toBe(202);
    expect(headers.Location).toBe(`https://api.example/prod/v1/threads/t/runs/${body.id}`);
    expect(aws.queue.wakes).toMatchObject([{ run: body.id, group: body.session.id }]);
    expect((await api('listRuns', { thread: 't' })).body.items).toHaveLength(1);
  });

  test('with no retry, the janitor wakes it once it is overdue', async () => {
    const { aws, api } = await refused();
    const pass = () => createJanitorHandler(aws.services)({}, createContext('janitor', 60));
    await pass();
    expect(aws.queue.wakes).toEqual([]);
    aws.clock.now += aws.services.settings.overdueSeconds * 1000;
    await pass();
    expect(aws.queue.wakes).toMatchObject([{ run: (await api('listRuns', { thread: 't' })).body.items[0].id }]);
  });
});

describe('requests that overlap', () => {
  const link = (agent: string, target: string, more = {}) => ({
    agent,
    attachment: 'link',
    body: { target, description: 'd', ...more },
  });

  test('two halves of a cycle do not both stand', async () => {
    const { aws, api } = await withAgents('a', 'b');
    beforeNextPut(aws, () => api('putAttachment', link('b', 'a')));
    expect((await api('putAttachment', link('a', 'b'))).body.code).toBe('attachment_cycle');
    expect(await aws.workspace.allAttachments()).toMatchObject([{ parent: 'b' }]);
  });

  test('an attachment that could not be moved keeps its target and its sessions', async () => {
    const { aws, api } = await withAgents('a', 'b', 'c');
    await api('putAttachment', link('a', 'c', { sessionMode: 'shared' }));
    const body = { parent: 'a', attachment: 'link', prompt: 'hello' };
    const session = async () => (await api('delegate', { thread: 't', body })).body.session.id;
    const before = await session();
    beforeNextPut(aws, () => api('putAttachment', link('b', 'a')));
    expect((await api('patchAttachment', link('a', 'b'))).body.code).toBe('attachment_cycle');
    expect(await session()).toBe(before);
  });

  test.each(['a', 'b'])('no attachment outlives the agent %s, deleted as it was being made', async (agent) => {
    const { aws, api } = await withAgents('a', 'b');
    beforeNextPut(aws, () => api('deleteAgent', { agent }));
    expect((await api('putAttachment', link('a', 'b'))).body.code).toBe('agent_not_found');
    expect(await aws.workspace.allAttachments()).toEqual([]);
  });

  test('a patch keeps what another changed meanwhile, and If-Match notices it', async () => {
    const { aws, api } = await withAgents('a');
    const rename = (name: string) => () => api('patchAgent', { agent: 'a', body: { name } });
    beforeNextPut(aws, rename('Theirs'));
    const { body } = await api('patchAgent', { agent: 'a', body: { instructions: 'Mine' } });
    expect(body).toMatchObject({ name: 'Theirs', instructions: 'Mine' });
    beforeNextPut(aws, rename('Again'));
    expect((await api('putAgent', { agent: 'a', headers: { 'If-Match': body.etag } })).status).toBe(412);
  });

  test('two first uses of a thread with one key make one run', async () => {
    const { aws, api } = await withAgents('a');
    beforeNextPut(aws, () => api('sendMessage', MESSAGE));
    expect((await api('sendMessage', MESSAGE)).headers['Idempotent-Replayed']).toBe('true');
    expect((await api('listRuns', { thread: 't' })).body.items).toHaveLength(1);
  });
});

describe('secrets in Secrets Manager', () => {
  const ARNS = { SUBTHREAD_ADMIN_KEY_SECRET: 'arn:root', SUBTHREAD_ENCRYPTION_KEY_SECRET: 'arn:headers' };

  test('the root key is fetched once, a failure is not remembered, and a rotation takes effect', async () => {
    const aws = await deploy(ARNS);
    const api = apiOf(aws.services);
    const status = async (key: string) => (await api('getMe', { key })).status;
    expect(await status('old')).toBe(500);

    aws.secrets.values.set('arn:root', 'old\n');
    aws.secrets.resetHistory();
    expect(await Promise.all(['old', 'new', 'arn:root'].map(status))).toEqual([200, 401, 401]);
    expect(aws.secrets.calls()).toHaveLength(1);

    aws.secrets.values.set('arn:root', 'new');
    const now = performance.now.bind(performance);
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 61_000);
    onTestFinished(() => later.mockRestore());
    await expect.poll(() => Promise.all(['old', 'new'].map(status))).toEqual([401, 200]);
  });

  test('headers are sealed under the deployment key, for one workspace, agent and origin', async () => {
    const aws = await deploy({ ...ARNS, ...ROOT });
    aws.secrets.values.set('arn:headers', 'one key');
    const headers = { Authorization: 'Bearer plum' };
    await apiOf(aws.services)('putAgent', { agent: 'a', body: { endpoint: { url: 'https://a.example/x', headers } } });
    expect(JSON.stringify(await aws.items())).not.toContain('plum');

    const { endpoint } = await aws.workspace.agents.get('a');
    const open = (other = {}, url = 'https://a.example/y') =>
      openHeaders(aws.coldServices(), { workspace: 'default', agent: 'a', ...other }, { ...endpoint, url });
    expect(await open()).toEqual(headers);
    expect(await open({ workspace: 'b' })).toBeUndefined();
    expect(await open({ agent: 'b' })).toBeUndefined();
    expect(await open({}, 'https://a.example:8443/x')).toBeUndefined();
    aws.secrets.values.set('arn:headers', 'another key');
    expect(await open()).toBeUndefined();
  });
});

test('a table that fails is a 500, never a 404 or a healthy service', async () => {
  const { aws, api } = await withAgents('a');
  aws.table.on(GetCommand).rejects(new Error('ThrottlingException'));
  expect((await api('getAgent', { agent: 'a' })).status).toBe(500);
  expect((await api('health')).status).toBe(500);
});
