import { expect, test } from 'vitest';
import { startSetting } from '../client/setting.ts';
import { subthread } from './command.ts';

const { stack, client } = await startSetting();
const cli = (line: string, key = stack.key) =>
  subthread(line.split(' '), { env: { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: key } });

test('an owner gets a key, chats with it, is given a thread, and is erased', async () => {
  const made = await cli(
    'keys create --owner ann --agent boss --expires 600 --daily-tokens 900000 --traces --name web',
  );
  const [chat, given, keys] = await Promise.all([
    cli('chat boss Hello', made.stdout.trim()),
    cli('delegate boss shared Hello -t given --owner ann'),
    cli('keys --owner ann'),
  ]);
  expect([chat, given]).toMatchObject([0, 1].map(() => ({ code: 0, stdout: 'ok\n' })));
  expect(keys.stdout).toMatch(
    /^\S+ {2}read, run {2}web {2}owner ann, with boss {2}traces {2}900000 tokens a day {2}until/,
  );

  const threads = JSON.parse((await cli('owners threads ann --json')).stdout).map(({ id }) => id);
  expect(threads.toSorted()).toEqual(['given', /--thread (\S+)/.exec(chat.stderr)[1]]);
  expect((await cli('owners erase ann')).code).toBe(0);
  expect([await client.threads.list().all(), await client.keys.list().all()]).toEqual([[], []]);
});

test('a key is revoked, and a flag that does not fit is named', async () => {
  const { id } = await client.keys.create({ scopes: ['read'] });
  const [revoked, stray, odd] = await Promise.all(
    [`keys delete ${id}`, 'keys --traces', 'keys create --expires 1h'].map((line) => cli(line)),
  );
  expect([revoked.code, await client.keys.list().all()]).toEqual([0, []]);
  expect(stray).toMatchObject({ code: 1, stderr: expect.stringContaining('--traces does not go with "list"') });
  expect(odd).toMatchObject({ code: 1, stderr: expect.stringContaining('--expires takes a whole number') });
});
