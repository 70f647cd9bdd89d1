import { describe, expect, test } from 'vitest';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { startProvider } from '../../support/providers/index.ts';
import { delegation } from '../api/service.ts';
import { call, POLL, startWorld } from '../worker/world.ts';
import { makePdf, pageOf, sample } from './samples.ts';

const MIB = 1024 * 1024;
const BINARY = 'application/octet-stream';
const textOnly = await startProvider('openai', { media: false });
const { stack, model, tools, hire } = await startWorld({ env: textOnly.env });

const file = (name: string, mediaType: string, bytes: Uint8Array | string) => ({
  name,
  mediaType,
  data: Buffer.from(bytes).toString('base64'),
});
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const LINE = 'crème;£4';
const WINDOWS = Buffer.from('cr\xe8me;\xa34 \x80', 'latin1');
/** The same line as people's programs save it: [its media type, its bytes]. */
const SAVED = [
  ['text/csv', Buffer.from(`\uFEFF${LINE}`)],
  ['text/csv', utf16(LINE)],
  ['application/vnd.ms-excel', utf16(LINE).swap16()],
  ['text/csv; charset=utf-8', utf16(LINE)],
  ['text/csv; Charset="Windows-1252"', WINDOWS],
  ['text/csv;charset=utf-16le', utf16(LINE).subarray(2)],
] as const;

/** Has the model make these calls, one at each step, and collects their results. */
function script(...calls) {
  const results: string[] = [];
  model.reply = (request) => {
    results.push(...request.results.map(({ text }) => text));
    return calls.length > 0 ? { calls: [calls.shift()] } : 'Done.';
  };
  return results;
}

/** Has the model follow every marker, and collects the pages that it is shown. */
function pageThrough() {
  const pages: string[] = [];
  model.reply = ({ prompt, results }) => {
    const shown = results[0]?.text ?? prompt.replace(/^\[Attached file.*\n/, '');
    const [, page, marker] = /^(.*?)\n\[(?:Cut here.*?(\{.*?\})\.|End.*?)\]/s.exec(shown);
    pages.push(page);
    return marker ? { calls: [call('read_more', JSON.parse(marker))] } : 'Done.';
  };
  return pages;
}

describe('encodings', () => {
  test('a file is read by its byte order mark or its declared charset', async () => {
    const files = SAVED.map(([type, bytes], at) => file(`${at}.csv`, type, bytes));
    const run = await (await hire()).delegate('t', 'Read.', { files });
    const { prompt } = model.requests[0];
    expect([prompt.split(`]\n${LINE}`).length - 1, run.warnings]).toEqual([SAVED.length, []]);
    expect(prompt).toContain('£4 €');
  });

  test("so is a tool's reply, its error, and an endpoint's answer", async () => {
    const answering =
      (type: string, bytes: Buffer, status = 200) =>
      ({ response }) =>
        void response.writeHead(status, { 'content-type': type }).end(bytes);
    const replies = [...SAVED, ['text/html; charset=iso-8859-1', WINDOWS, 404] as const];
    const configs = replies.map(
      ([type, bytes, status], at) => tools.tool(`t${at}`, answering(type, bytes, status)).config,
    );
    const results = script(...configs.map(({ name }) => call(name)));
    await (await hire({ tools: configs })).delegate('t', 'Fetch.');
    expect(results).toEqual(replies.map(() => expect.stringContaining(LINE)));

    const ask = async (type: string, bytes: Buffer) =>
      (await hire({ endpoint: { url: tools.serve(answering(type, bytes)).url } })).delegate('t', 'Hi.');
    const latin1 = Buffer.from(`{"output":"${LINE}"}`, 'latin1');
    expect((await ask('application/json', utf16(`{"output":"${LINE}"}`))).output).toBe(LINE);
    expect((await ask('application/json; charset=windows-1252', latin1)).output).toBe(LINE);
    expect((await ask('application/json', latin1)).error.detail).toContain('is not valid UTF-8');
  });

  test('so is a request', async () => {
    const api = await hire();
    const send = (bytes: Buffer, type: string) => api.call('PUT', '/threads/t', bytes, { 'Content-Type': type });
    const json = `{"title":"${LINE}"}`;
    expect((await send(utf16(json), 'application/json')).body.title).toBe(LINE);
    expect((await send(Buffer.from(json, 'latin1'), 'application/json; charset=iso-8859-1')).body.title).toBe(LINE);
    const { status, body } = await send(Buffer.from(json, 'latin1'), 'application/json');
    expect([status, body.detail]).toEqual([400, expect.stringContaining('is not valid UTF-8')]);
  });

  test('bytes that do not decode are never shown garbled, and a warning names the file and the encoding', async () => {
    const lookup = tools.tool(
      'lookup',
      ({ response }) => void response.writeHead(200, { 'content-type': 'text/csv' }).end(WINDOWS),
    );
    const api = await hire({ tools: [lookup.config, { type: 'deliverables' }] });
    const results = script(call('lookup'), call('edit_deliverable', { name: 'a.csv', find: 'me', replace: 'x' }));
    const files = [file('a.csv', 'application/vnd.ms-excel', WINDOWS), file('b.csv', 'text/csv; charset=klingon', 'a')];
    const run = await api.delegate('t', 'Read.', { files });
    expect(run.warnings).toEqual([
      expect.stringMatching(/"a.csv" was not shown.*not valid UTF-8/),
      expect.stringMatching(/"b.csv" was not shown.*"klingon"/),
      expect.stringMatching(/"lookup.csv" is not valid UTF-8/),
      expect.stringMatching(/"a.csv" is not valid UTF-8/),
    ]);
    expect([results.length, run.deliverables.map(({ name }) => name)]).toEqual([2, ['lookup.csv']]);
    expect(model.requests.at(-1).text).not.toContain('\uFFFD');
  });

  test('an edit changes only its target, and a new text is labelled as what it is', async () => {
    const api = await hire({ tools: [{ type: 'deliverables' }] });
    const client = new SubthreadClient({ url: stack.url, key: api.minted.key });
    const japanese = ['text/plain; charset=shift_jis', Buffer.from('93fa967b34', 'hex')] as const;
    const saved = [...SAVED, japanese];
    const edit = (at: number, replace: string) => call('edit_deliverable', { name: `${at}.csv`, find: '4', replace });
    const results = script(
      edit(4, '翻'),
      ...saved.map((_, at) => edit(at, '5')),
      call('write_deliverable', { name: '4.csv', content: 'é' }),
    );
    const run = await api.delegate('t', 'Edit.', {
      files: saved.map(([type, bytes], at) => file(`${at}.csv`, type, bytes)),
    });

    expect(results[0]).toContain('WINDOWS-1252, which cannot hold this edit');
    for (const [at, [, bytes]] of saved.entries()) {
      const edited = await client.sessions.download('t', run.session.id, `${at}.csv`, { version: 1 });
      expect(Buffer.from(await edited.arrayBuffer())).toEqual(
        Buffer.from(bytes.map((byte) => (byte === 0x34 ? 0x35 : byte))),
      );
    }
    expect(run.deliverables.find(({ name }) => name === '4.csv').mediaType).toBe('text/csv; Charset=utf-8');
  });

  test.each([
    ['utf-8', (text: string) => Buffer.from(text), 'é翻🙂 a\r\n'],
    ['utf-16', utf16, '🙂翻🙂a'],
    ['windows-1252', (text: string) => Buffer.from(text, 'latin1'), 'crème £'],
    ['shift_jis', (text: string) => Buffer.from(text.replaceAll('日', '\x93\xfa'), 'latin1'), '日日a'],
  ])('paging through %s loses and repeats nothing', async (charset, encode, piece) => {
    const text = piece.repeat(1_000);
    const pages = pageThrough();
    const files = [file('long.txt', `text/plain; charset=${charset}`, encode(text))];
    const run = await (await hire({ contextTokens: 4_000 })).delegate('t', 'Read.', { files });
    expect([pages.length > 1, pages.join('')]).toEqual([true, text]);
    expect(run.warnings).toContainEqual(expect.stringContaining('"long.txt" was cut'));
  });
});

describe('labels', () => {
  test('a file is read for what it holds, however it is labelled', async () => {
    const png = Buffer.from('89504e470d0a1a0a00000000', 'hex');
    const files = [
      file('run.sh', 'application/x-sh', 'echo one'),
      file('Dockerfile', BINARY, 'FROM two'),
      file('main.ts', 'video/mp2t', 'const three'),
      file('download', BINARY, sample('report.docx')),
      file('photo.jpg', 'image/jpeg', png),
      file('page.pdf', 'application/pdf', '<h1>Sign in</h1>'),
      file('song.mp3', 'audio/mpeg', Buffer.from([73, 68, 51, 4, 0, 0])),
    ];
    const run = await (await hire()).delegate('t', 'Read.', { files });
    const [{ text, messages }] = model.requests;
    for (const words of ['echo one', 'FROM two', 'const three', '# Dairy report', 'Sign in'])
      expect(text).toContain(words);
    expect(messages[0].parts.filter(({ type }) => type === 'file')).toMatchObject([{ mediaType: 'image/png' }]);
    expect(run.warnings).toEqual([
      expect.stringMatching(/"page.pdf" is corrupt, or is not the kind/),
      expect.stringMatching(/"song.mp3" was not shown.*format that is not read/),
    ]);
  });

  test('so is a file that a tool returns', async () => {
    const returning = (name: string, bytes: Buffer | string) =>
      tools.tool(name, ({ response }) => void response.writeHead(200, { 'content-type': BINARY }).end(bytes)).config;
    const results = script(call('script'), call('sheet'));
    await (await hire({ tools: [returning('script', 'echo one'), returning('sheet', sample('sales.xlsx'))] })).delegate(
      't',
      'Go.',
    );
    expect(results).toEqual([expect.stringMatching(/^Saved .*echo one$/s), expect.stringContaining('| 2024-02-01 |')]);
  });
});

describe('documents', () => {
  const sentFiles = ({ messages }) => messages.flatMap(({ parts }) => parts.filter(({ type }) => type === 'file'));

  test('one that cannot be read gets a warning with the cause, and the run goes on', async () => {
    const files = [
      file('locked.pdf', 'application/pdf', sample('locked.pdf')),
      file('scan.pdf', BINARY, sample('scan.pdf')),
      file('half.docx', BINARY, sample('report.docx').subarray(0, 900)),
    ];
    const run = await (await hire()).delegate('t', 'Read.', { files });
    expect(run.status).toBe('completed');
    expect(run.warnings).toEqual([
      expect.stringMatching(/"locked.pdf" was not shown.*encrypted/),
      expect.stringMatching(/"scan.pdf" was sent as it is.*scanned/),
      expect.stringMatching(/"half.docx" was not shown.*corrupt/),
    ]);
    expect(sentFiles(model.requests[0])).toMatchObject([
      { mediaType: 'application/pdf', size: sample('scan.pdf').length },
    ]);
  });

  test('a PDF goes as it is, and as its text to a provider that refuses it', async () => {
    const files = [file('report.pdf', 'application/pdf', sample('report.pdf'))];
    expect((await (await hire()).delegate('t', 'Read.', { files })).warnings).toEqual([]);
    expect([sentFiles(model.requests[0]).length, model.requests[0].text.includes('Dairy')]).toEqual([1, false]);

    const run = await (await hire({ model: textOnly.model })).delegate('t', 'Read.', { files });
    expect(textOnly.requests.at(-1).text).toContain('Sales of crème rose.');
    expect(run.warnings).toContainEqual(expect.stringMatching(/"report.pdf" could not be sent as it is.* its text/));
    await textOnly.close();
  });

  test('a cancel ends their reading, and no model is called', async () => {
    const api = await hire();
    const files = Array.from({ length: 20 }, (_, at) =>
      file(`${at}.pdf`, BINARY, makePdf([pageOf(`${at}`), ...Array(200).fill('')])),
    );
    const run = await api.delegate('t', 'Read.', { files, wait: 0 });
    await expect.poll(async () => (await api.read(run)).status, POLL).toBe('running');
    await api.cancel(run);
    expect(await api.ended(run)).toMatchObject({ status: 'cancelled', warnings: [] });
    expect(model.requests).toEqual([]);
  });

  test('a PDF of too many pages goes as its text, which the model pages through', async () => {
    const numbers = Array.from({ length: 120 }, (_, at) => at + 1);
    const pdf = makePdf(numbers.map((number) => pageOf(`Clause ${number} is about the delivery of milk.`)));
    const pages = pageThrough();
    const run = await (await hire({ contextTokens: 4_000 })).delegate('t', 'Read.', {
      files: [file('terms.pdf', BINARY, pdf)],
    });
    expect(
      pages
        .join('')
        .match(/(?<=Clause )\d+/g)
        .map(Number),
    ).toEqual(numbers);
    expect(run.warnings[0]).toMatch(/"terms.pdf" is too large to send as it is/);
  });
});

describe('a large upload', () => {
  const data = Buffer.from(`${'line of a log\n'.repeat(MIB)}the last line`);
  const send = (api) =>
    new SubthreadClient({ url: stack.url, key: api.minted.key }).delegate({
      thread: 't',
      ...delegation('Read.'),
      files: [{ name: 'big.log', data }],
    });

  test('is read at any place, and is not edited', async () => {
    const results = script(
      call('read_more', { id: 'big.log', offset: data.length - 9 }),
      call('read_more', { id: 'big.log', offset: data.length + 9 }),
      call('edit_deliverable', { name: 'big.log', find: 'last', replace: 'final' }),
    );
    const run = await send(await hire({ tools: [{ type: 'deliverables' }] }));
    expect(results).toEqual(['last line\n[End.]', '\n[End.]', expect.stringContaining('cannot be edited')]);
    expect(run.warnings).toEqual([expect.stringContaining('"big.log" was cut')]);
  });

  test('reaches an endpoint agent as a link', async () => {
    const { url } = tools.serve(async ({ body: { files } }) => ({
      output: `${files[0].data} ${(await (await fetch(files[0].url)).arrayBuffer()).byteLength}`,
    }));
    const run = await send(await hire({ endpoint: { url } }));
    expect([run.output, run.warnings]).toEqual([
      `undefined ${data.length}`,
      [expect.stringMatching(/"big.log".* its url/)],
    ]);
  });
});
