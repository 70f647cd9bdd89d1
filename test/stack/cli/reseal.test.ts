import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTestStack } from '../../support/stack.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { apiOf } from '../api/service.ts';
import { subthread } from './command.ts';

test('an operator rotates the key in the data folder, and the headers of every workspace are still sent', async () => {
  const [data, tools] = [tempFolder(), await startToolServer()];
  const file = join(data, 'encryption-key');
  let stack = await startTestStack({ data });
  onTestFinished(() => stack.stop().then(tools.close));
  const restartWith = async (keys: string[]) => {
    await stack.stop();
    writeFileSync(file, JSON.stringify(keys));
    stack = await startTestStack({ data });
  };
  const reseal = () => subthread(['reseal', '--url', stack.url, '--data', data]);

  const { url, calls } = tools.serve(() => ({ output: 'ok' }));
  const keys = [stack.key, (await apiOf(stack).as(['run', 'configure'], 'acme')).minted.key];
  for (const key of keys) await apiOf(stack, key).hire({ endpoint: { url, headers: { 'X-Key': 'plum-token' } } });
  const old = readFileSync(file, 'utf8').trim();

  await restartWith(['new']);
  expect(await reseal()).toMatchObject({ code: 2, stderr: expect.stringContaining('headers of acme/helper') });
  await restartWith(['new', old]);
  expect(await reseal()).toEqual({ code: 0, stdout: '2 agents resealed.\n', stderr: '' });
  await restartWith(['new']);
  for (const key of keys) await apiOf(stack, key).delegate('t', 'Hello');
  expect(calls.map(({ headers }) => headers['x-key'])).toEqual(['plum-token', 'plum-token']);
}, 90_000);
