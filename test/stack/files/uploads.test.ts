import { createHash, randomBytes } from 'node:crypto';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { expireStaged } from '../../../infra/local/staging.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { delegation, POLL, scan, startService } from '../api/service.ts';

const MIB = 1024 * 1024;
const PAGE = 'https://app.example';
const { stack, api } = await startService({
  stage: 'prod',
  env: { SUBTHREAD_PURGE_GRACE_SECONDS: '1', SUBTHREAD_BROWSER_ORIGINS: PAGE },
});
await api.hire();
const client = new SubthreadClient({ url: stack.url, key: stack.key });

const announce = (thread: string, size: number, more = {}) =>
  api.ok('POST', `/threads/${thread}/files`, { name: 'notes é.txt', mediaType: 'text/plain', size, ...more });
const send = ({ upload: { url, method, headers } }, body) => fetch(url, { method, headers, body });
const use = (thread: string, files: object[]) =>
  api.call('POST', `/threads/${thread}/delegations?wait=25`, delegation('Read it.', { files }));
const hashOf = async (blob: Blob) =>
  createHash('sha256')
    .update(await blob.bytes())
    .digest('hex');
const objectsOf = async (id: string) => (await scan(stack)).objects.filter((key) => key.includes(id));

afterEach(() => vi.useRealTimers());

describe('an upload', () => {
  test('goes through the base URL with no key, and serves any number of runs', async () => {
    const file = await announce('plain', 5);
    expect(file.upload.url.startsWith(`${stack.url}/`)).toBe(true);
    expect((await send(file, 'hello')).status).toBe(200);

    const first = (await use('plain', [{ id: file.id }])).body;
    expect(first).toMatchObject({ status: 'completed', files: [{ name: 'notes é.txt', size: 5 }] });
    // The URL still takes bytes, but they no longer reach the file.
    expect((await send(file, 'HELLO')).status).toBe(200);
    const second = (await use('plain', [{ id: file.id }])).body;
    const download = await fetch(second.files[0].url, { headers: { Authorization: `Bearer ${stack.key}` } });
    expect(await download.text()).toBe('hello');
    expect((await fetch(second.files[0].url)).status).toBe(401);
    expect(await api.outcome('GET', `/threads/plain/runs/${first.id}/files/other.txt`)).toBe('404 file_not_found');
  });

  test('may be empty', async () => {
    const file = await announce('empty', 0);
    expect((await send(file, '')).status).toBe(200);
    const { body } = await use('empty', [{ id: file.id }]);
    expect(body.status).toBe('completed');
    expect((await client.files.download('empty', body.id, 'notes é.txt')).size).toBe(0);
  });

  test('is bound to its size, its place, its method and its time', async () => {
    const [file, other] = [await announce('bound', 5), await announce('bound', 5)];
    const { url } = file.upload;
    const chunked = { method: 'PUT', body: new Blob(['hello']).stream(), duplex: 'half' } as RequestInit;
    const answers = [
      await send(file, 'hell'),
      await send(file, 'hello!'),
      await fetch(url, chunked),
      await fetch(url),
      await fetch(url.replace(file.id, other.id), { method: 'PUT', body: 'hello' }),
      await fetch(url.replace('X-Amz-Expires=600', 'X-Amz-Expires=6000'), { method: 'PUT', body: 'hello' }),
      await fetch(url.split('?')[0], { method: 'PUT', body: 'hello' }),
    ];
    expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 403));

    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(file.upload.expiresAt) + 2_000 });
    expect(await (await send(file, 'hello')).text()).toContain('has expired');
    vi.useRealTimers();

    const { status, body } = await use('bound', [{ id: file.id }]);
    expect([status, body.detail]).toEqual([400, expect.stringContaining('"notes é.txt" was not uploaded whole')]);
    expect((await api.ok('GET', '/threads/bound/runs')).items).toEqual([]);
  });

  test('is refused when too large, of another thread, or named twice', async () => {
    const sized = (size: unknown) =>
      api.outcome('POST', '/threads/refused/files', { name: 'a', mediaType: 'text/plain', size });
    expect(await Promise.all([100 * MIB, 100 * MIB + 1, -1, 1.5, '5'].map(sized))).toEqual([
      '201',
      '413 too_large',
      ...Array(3).fill('400 invalid_request'),
    ]);
    const file = await announce('refused', 2);
    await send(file, 'hi');
    expect((await use('elsewhere', [{ id: file.id }])).body.detail).toContain('has no upload');
    const inline = { name: 'notes é.txt', mediaType: 'text/plain', data: '' };
    expect((await use('refused', [{ id: file.id }, inline])).body.detail).toContain('holds a name twice');
  });

  test('may come from a page of an allowed origin, and of no other', async () => {
    const { upload } = await announce('browser', 2);
    const ask = (Origin: string) =>
      fetch(upload.url, { method: 'OPTIONS', headers: { Origin, 'Access-Control-Request-Method': 'PUT' } });
    expect((await ask(PAGE)).headers.get('Access-Control-Allow-Methods')).toContain('PUT');
    expect((await ask('https://other.example')).status).toBe(403);
    const put = await fetch(upload.url, { method: 'PUT', headers: { Origin: PAGE }, body: 'hi' });
    expect([put.status, put.headers.get('Access-Control-Allow-Origin')]).toEqual([200, PAGE]);
  });

  test('is erased with its thread, also when it lands afterwards', async () => {
    const [used, unused, late] = [await announce('gone', 2), await announce('gone', 2), await announce('gone', 2)];
    await Promise.all([send(used, 'hi'), send(unused, 'hi')]);
    await use('gone', [{ id: used.id }]);
    expect(await objectsOf(used.id)).toHaveLength(2);
    await api.ok('DELETE', '/threads/gone');
    await expect.poll(async () => JSON.stringify(await scan(stack)), POLL).not.toContain('"gone"');

    await send(late, 'hi');
    const left = JSON.stringify(await scan(stack));
    for (const { id } of [used, unused, late]) expect(left).not.toContain(id);
    expect((await use('gone', [{ id: late.id }])).status).toBe(400);
  });

  test('expires after a day unless a run has named it', async () => {
    const [used, unused] = [await announce('old', 2), await announce('old', 2)];
    await Promise.all([send(used, 'hi'), send(unused, 'hi')]);
    await use('old', [{ id: used.id }]);
    const expireAfter = async (hours: number) =>
      expireStaged(await stack.clients.s3(), stack.settings.bucket, Date.now() + hours * 3_600_000);
    await expireAfter(23);
    expect(await objectsOf(unused.id)).toHaveLength(1);
    await expireAfter(25);
    expect((await use('old', [{ id: unused.id }])).status).toBe(400);
    expect((await use('old', [{ id: used.id }])).body.status).toBe('completed');
  });
});

test('a link needs no key, is saved and not run, and reaches only its own file', async () => {
  const page = new File(['<script>1</script>'], "it's 100% a+b.html", { type: 'text/html' });
  const run = await client.delegate({ thread: 'links', ...delegation('Look.'), files: [page] });
  const { url, expiresAt } = await client.files.link('links', run.id, page.name);
  expect(Date.parse(expiresAt)).toBeGreaterThan(Date.now());
  const answer = await fetch(url);
  expect(await answer.text()).toBe('<script>1</script>');
  expect(answer.headers.get('Content-Type')).toBe('text/html');
  expect(answer.headers.get('Content-Disposition')).toMatch(/^attachment; .*it%27s%20100%25%20a%2Bb\.html$/);
  expect(await (await fetch(url, { headers: { Range: 'bytes=1-6' } })).text()).toBe('script');
  expect((await fetch(url.replace('attachment', 'inline'))).status).toBe(403);
  expect((await fetch(url, { method: 'PUT', body: 'x' })).status).toBe(403);

  await api.ok('PATCH', '/agents/helper', { tools: [{ type: 'deliverables' }] });
  const write = (content: string) => `/call write_deliverable ${JSON.stringify({ name: 'a.md', content })}`;
  const { session, deliverables } = await api.delegate('links', write('one'));
  await api.delegate('links', write('two'));
  const first = await (
    await fetch(`${deliverables[0].url}&link=true`, { headers: { Authorization: `Bearer ${stack.key}` } })
  ).json();
  const latest = await client.sessions.link('links', session.id, 'a.md');
  expect(await Promise.all([first, latest].map(async ({ url }) => (await fetch(url)).text()))).toEqual(['one', 'two']);
});

test('the client uploads what does not fit a request, and a parent passes it on', async () => {
  const large = new File([randomBytes(17 * MIB)], 'large.bin');
  const base64 = {
    name: 'base64.bin',
    mediaType: 'application/octet-stream',
    data: randomBytes(4 * MIB).toString('base64'),
  };
  const prompt = `/call shared ${JSON.stringify({ prompt: 'Take it.', files: [{ name: 'large.bin' }] })}`;
  const message = { thread: 'large', agent: 'boss', prompt, files: [large, base64] };
  const run = await client.sendMessage(message, { idempotencyKey: 'once' });
  expect(run.status).toBe('completed');
  expect((await client.sendMessage(message, { idempotencyKey: 'once' })).id).toBe(run.id);

  const [child] = (await api.ok('GET', `/threads/large/runs?parentRun=${run.id}`)).items;
  expect(await hashOf(await client.files.download('large', child.id, 'large.bin'))).toBe(await hashOf(large));

  const lines = await Array.fromAsync(client.threads.export('large'));
  expect(lines.filter((line) => 'file' in line && line.run === run.id)).toMatchObject([
    { type: 'large_file', file: run.files[0] },
    { type: 'file', file: base64 },
  ]);
});
