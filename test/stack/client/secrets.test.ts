import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import * as aiSdk from '../../../shared/client/ai-sdk.ts';
import * as langChain from '../../../shared/client/langchain.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { subthread } from '../cli/command.ts';
import { startSetting } from './setting.ts';

const { stack, client } = await startSetting();
const server = await startToolServer();
afterAll(server.close);
const { url, calls } = server.serve(() => ({ output: 'ok' }));
await client.agents.put('helper', { endpoint: { url, headers: { 'X-Token': '{{secrets.token}}' } } });

const sent = () => calls.map(({ headers }) => headers['x-token']);
beforeEach(() => void calls.splice(0));

test("the AI SDK's tools ask for secrets at each call, replay with a newer one, and take none from the model", async () => {
  let asked = 0;
  const secrets = async ({ thread, attachment }) => ({ token: `${thread} ${attachment} ${++asked}` });
  const { shared } = await aiSdk.subthreadTools(client, { parent: 'boss', thread: 'ai', secrets });
  const execute = (toolCallId: string) =>
    shared.execute({ prompt: 'Go.', secrets: { token: 'own' } }, { toolCallId, messages: [] });
  expect(await execute('one')).toEqual(await execute('one'));
  await execute('two');
  expect(sent()).toEqual(['ai shared 1', 'ai shared 3']);
});

test("LangChain's tools send secrets, which are in neither the tool nor its message", async () => {
  const tools = await langChain.subthreadTools(client, {
    parent: 'boss',
    thread: 'lc',
    secrets: { token: 'plum-token' },
  });
  const message = await tools[0].invoke({ type: 'tool_call', id: 'one', name: tools[0].name, args: { prompt: 'Go.' } });
  expect(sent()).toEqual(['plum-token']);
  expect(JSON.stringify([tools, message])).not.toContain('plum');
});

test('the command reads secrets from variables and files, and refuses a value without repeating it', async () => {
  const file = join(tempFolder(), 'token');
  writeFileSync(file, 'from-file\r\n');
  const env = { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: stack.key, token: 'from-own', OTHER: 'from-other' };
  const delegate = (secret: string) => subthread(['delegate', 'boss', 'shared', 'Go.', '--secret', secret], { env });
  const [typed, unset, ...good] = await Promise.all([
    delegate('token=plum'),
    delegate('missing'),
    delegate('token'),
    delegate(`token=file:${file}`),
    subthread(['chat', 'helper', '--secret', 'token=env:OTHER'], { env, input: 'one\ntwo' }),
  ]);
  expect(good.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(sent().sort()).toEqual(['from-file', 'from-other', 'from-other', 'from-own']);
  expect(typed).toMatchObject({ code: 1, stderr: expect.stringMatching(/^(?!.*plum).*--secret takes no value/) });
  expect(unset).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--secret missing: its variable is not set'),
  });
}, 90_000);
