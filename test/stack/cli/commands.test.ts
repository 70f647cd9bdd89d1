import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/temp-folder.ts';
import { startProxy } from '../client/proxy.ts';
import { POLL, startSetting, write } from '../client/setting.ts';
import { subthread } from './command.ts';

const { stack, model, client, fresh, holdModel } = await startSetting();
const env = { SUBTHREAD_URL: stack.url, SUBTHREAD_KEY: stack.key };
const cli = (args: string[], input?: string) => subthread(args, { env, input });

test('delegate prints the output alone, continues a thread, and finds a run by its key', async () => {
  model.reply = ({ prompts }) => `Heard ${prompts.join(' + ')}`;
  const first = await subthread(['delegate', 'boss', 'shared', 'plum', '--url', stack.url, '--data', stack.data]);
  expect(first).toMatchObject({ code: 0, stdout: 'Heard plum\n' });
  const [, thread] = /--thread (\S+)\n· shared session, turn 1, first call\n$/.exec(first.stderr);

  const again = ['delegate', 'boss', 'shared', '-t', thread, '--idempotency-key', 'k'];
  const [plain, json] = await Promise.all([cli(again, 'Grüße'), cli([...again, '--json'], 'Grüße')]);
  expect(plain).toEqual({ code: 0, stdout: 'Heard plum + Grüße\n', stderr: expect.stringContaining('remembers 1') });
  expect(JSON.parse(json.stdout)).toMatchObject({ output: 'Heard plum + Grüße', session: { turn: 2 } });
  expect([json.stderr, model.requests.length]).toEqual(['', 2]);
});

test("chat takes a message a line, sends a file once, and keeps two sessions' files apart", async () => {
  model.reply = ({ tools, results, prompt }) => {
    if (results.length > 0) return 'Done.';
    const isBoss = tools.some(({ name }) => name === 'isolated');
    return { calls: [isBoss ? { name: 'isolated', input: { prompt: prompt.slice(-3) } } : write('a.txt', prompt)] };
  };
  const [folder, { thread }] = [tempFolder(), fresh()];
  const [file, out] = [join(folder, 'notes.md'), join(folder, 'out')];
  writeFileSync(file, 'damson');

  const { code, stdout, stderr } = await cli(
    ['chat', 'boss', '-t', thread, '--file', file, '--out', out],
    'one\n\ntwo',
  );

  expect([code, stdout]).toEqual([0, 'Done.\nDone.\n']);
  expect(stderr).toContain('→ isolated: two\n← isolated: [a.txt v1] Done.\n');
  const saved = readdirSync(out).map((name) => [name, readFileSync(join(out, name), 'utf8')]);
  expect(Object.fromEntries(saved)).toEqual({ 'a.txt': 'one', 'a-2.txt': 'two' });
  const messages = (await client.runs.list(thread).all()).filter(({ kind }) => kind === 'message');
  expect(messages.map(({ files }) => files)).toMatchObject([
    [{ name: 'notes.md', mediaType: 'text/markdown', size: 6 }],
    [],
  ]);
});

test('progress shows while the run works, and Ctrl-C cancels it', async () => {
  holdModel();
  const { thread } = fresh();
  const command = cli(['delegate', 'boss', 'shared', 'Slow.', '-t', thread]);
  await expect.poll(() => command.output.stderr, POLL).toContain('turn 1');
  command.child.kill('SIGINT');
  expect(await command).toMatchObject({ code: 130, stdout: '' });
  await expect.poll(() => client.runs.list(thread).all(), POLL).toMatchObject([{ status: 'cancelled' }]);
});

test("timeline shows every entry, and no model's control characters", async () => {
  model.reply = ({ results }) => (results.length > 0 ? 'Saved.\u001b[2J' : { calls: [write('a.txt', 'a')] });
  const asked = fresh('Write.');
  await client.delegate(asked);
  await client.delegate({ ...asked, attachment: 'isolated' });

  const [text, json] = await Promise.all([
    cli(['timeline', asked.thread, 'shared']),
    cli(['timeline', asked.thread, '--json']),
  ]);

  expect(text.stdout).toMatch(/^boss\/shared → helper \(shared session /);
  const labels = [...text.stdout.matchAll(/^ {2}(\w+)/gm)].map(([, label]) => label);
  expect(labels.toSorted().join(' ')).toBe('call ended file prompt reply result started');
  expect(text.stdout).toContain('Saved.\ufffd[2J');
  expect(JSON.parse(json.stdout).sessions.map(({ entries }) => entries.length)).toEqual([6, 6]);
});

test('a discarded reply, withheld content and each warning are shown once', async () => {
  const { thread } = fresh();
  model.reply = ({ text, prompt }) => {
    if (model.requests.length === 1) return '';
    return text.includes('POISON') ? { fault: 'content-filter' } : prompt === 'one' ? 'POISON' : 'ok';
  };
  const delegate = (...args: string[]) => cli(['delegate', 'boss', 'shared', '-t', thread, ...args]);
  expect((await delegate('one')).stderr).toContain('· a reply was not kept: The reply had no text');
  expect((await delegate('two')).stderr.match(/^! .*/gm)).toEqual([
    expect.stringContaining('An earlier turn is withheld'),
  ]);
  expect(await delegate('three', '-q')).toEqual({
    code: 0,
    stdout: 'ok\n',
    stderr: expect.stringMatching(/^! .*withheld.*\n$/),
  });

  const { stdout } = await cli(['timeline', thread]);
  expect(stdout).toMatch(/^ {2}discarded The reply had no text.* tokens in/m);
  expect(stdout.match(/^ {2}(withheld|warning)/gm)).toEqual(['  withheld', '  warning']);
});

test('--output-schema prints only the checked JSON', async () => {
  const file = join(tempFolder(), 'schema.json');
  writeFileSync(file, '{"type": "object", "required": ["n"]}');
  model.reply = () => (model.requests.length === 1 ? '{}' : 'Here: {"n": 7}');
  const { code, stdout } = await cli(['delegate', 'boss', 'shared', 'Count.', '--output-schema', file]);
  expect([code, stdout]).toEqual([0, '{"n":7}\n']);
});

test('each kind of failure has its exit code and one line that names the cause', async () => {
  model.reply = () => ({ fault: 'auth' });
  const cases = [
    [['deploy'], 1, '"deploy" is no command'],
    [['timeline', 't', '--jsno'], 1, "Unknown option '--jsno'"],
    [['chat', 'boss', '--key', 'wrong'], 1, 'unknown or revoked'],
    [['delegate', 'boss', 'shared', 'Hi', '--file', 'absent.txt'], 1, 'absent.txt cannot be read'],
    [['delegate', 'boss', 'shared', 'Hi', '-q'], 2, 'ended failed'],
    [['timeline', 't', '--url', (await startProxy(stack.url, () => 'drop')).url], 3, 'Check the URL'],
  ];
  const ended = await Promise.all(cases.map(([args]) => cli(args)));
  expect(ended).toEqual(
    cases.map(([, code, cause]) => ({
      code,
      stdout: '',
      stderr: expect.stringMatching(`^subthread: .*${cause}.*\n$`),
    })),
  );

  const { code, stdout } = await cli(['delegate', 'boss', 'nope', 'Hi', '--json']);
  expect([code, JSON.parse(stdout).error.code]).toEqual([1, 'attachment_not_found']);
});

test('help needs no service, and does nothing else', async () => {
  const [all, one] = await Promise.all([subthread([]), subthread(['delegate', 'boss', 'shared', 'Hi', '--help'])]);
  expect(all).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ {2}verify /m) });
  expect(one).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Usage: subthread delegate .*--json/s) });
});

test('verify passes, and leaves nothing', async () => {
  const { key } = await client.keys.create({ scopes: ['run', 'configure', 'admin'], workspace: 'verified' });
  model.reply = ({ prompt, results }) => {
    const [, name, input] = /^\/call (\S+) (.*)/m.exec(prompt) ?? [];
    return name && results.length === 0 ? { calls: [{ name, input }] } : '{"answer": "OK"}';
  };
  const { code, stdout } = await cli(['verify', '--key', key]);

  expect([code, stdout.match(/^ok /gm)?.length], stdout).toEqual([0, 23]);
  expect(model.requests).toHaveLength(25);
  for (const path of ['/v1/agents', '/v1/threads', '/v1/webhooks']) {
    expect((await stack.call('GET', path, undefined, { key })).body.items).toEqual([]);
  }
  expect(await client.keys.list({ workspace: 'verified' }).all()).toHaveLength(1);
});

test('verify fails on a model that refuses tools, or passes over them', async () => {
  model.reply = ({ tools, prompt }) =>
    tools.length > 0 && prompt.includes('write_deliverable')
      ? { fault: 'worded', status: 400, message: 'No tools here.' }
      : 'OK';
  const { code, stdout } = await cli(['verify', '--json']);
  expect(code).toBe(2);
  expect(JSON.parse(stdout).checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { name: 'schema', detail: expect.stringContaining('output_invalid') },
    { name: 'tool', detail: expect.stringContaining('No tools here.') },
    { name: 'sub-agent', detail: expect.stringContaining('did not call isolated') },
    { name: 'tree', status: 'skipped' },
    { name: 'pause', status: 'skipped' },
  ]);
});

test('verify says what failed and where to look, and still cleans up', async () => {
  const proxy = await startProxy(stack.url, ({ headers }) => void delete headers['idempotency-key']);
  const stripped = await cli(['verify', '--url', proxy.url, '--model', 'offline/echo', '--json']);
  expect(stripped.code).toBe(2);
  expect(JSON.parse(stripped.stdout).checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { name: 'retry', detail: expect.stringContaining('One key made'), look: expect.stringContaining('proxy') },
  ]);

  model.reply = () => ({ fault: 'auth' });
  const { code, stdout } = await cli(['verify']);
  expect(code).toBe(2);
  expect(stdout).toMatch(/FAILED +shared .*ended failed.*\n +Look at: .*model's key.*\nskipped +isolated/);
  expect((await client.agents.list().all()).map(({ id }) => id)).toEqual(['boss', 'helper']);
});

test('fork and rewind keep one branch and undo the other', async () => {
  model.reply = ({ prompts }) => prompts.join(' + ');
  const { thread } = fresh();
  const say = (to: string, prompt: string) =>
    client.delegate({ thread: to, parent: 'boss', attachment: 'shared', prompt });
  await say(thread, 'a');
  const wrong = await say(thread, 'b');
  const fork = await cli(['fork', thread]);
  const [undone, neither] = await Promise.all([cli(['rewind', thread, '--last']), cli(['rewind', thread])]);
  expect(undone).toMatchObject({ code: 0, stdout: `${thread} is as it was before the run ${wrong.id}.\n` });
  expect(neither).toMatchObject({ code: 1, stderr: expect.stringContaining('--last') });
  expect([(await say(fork.stdout.trim(), 'c')).output, (await say(thread, 'c')).output]).toEqual([
    'a + b + c',
    'a + c',
  ]);
  expect((await cli(['timeline', thread])).stdout.match(/run \S+ \(undone\)/g)).toEqual([`run ${wrong.id} (undone)`]);
});

test("a repeated delegate says that its run is undone, and saves that run's files", async () => {
  model.reply = ({ results, prompt }) => (results.length > 0 ? 'Done.' : { calls: [write('a.txt', prompt)] });
  const [out, { thread }] = [tempFolder(), fresh()];
  const asked = { thread, parent: 'boss', attachment: 'shared', files: [] };
  const { id } = await client.delegate({ ...asked, prompt: 'old' }, { idempotencyKey: 'k' });
  await client.threads.rewind(thread, { before: id });
  await client.delegate({ ...asked, prompt: 'new' });

  const again = await cli(['delegate', 'boss', 'shared', 'old', '-t', thread, '--idempotency-key', 'k', '--out', out]);
  expect(readFileSync(join(out, 'a.txt'), 'utf8')).toBe('old');
  expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining(`a rewind has undone the run ${id}`) });
});
