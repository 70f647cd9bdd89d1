import { describe, expect, test } from 'vitest';
import { extractText } from '../../../functions/worker/files/documents/extract.ts';
import { DOCUMENT_LIMITS } from '../../../functions/worker/files/documents/types.ts';
import { makePdf, pageOf, sample, withPart } from './samples.ts';

const MIB = 1024 * 1024;
const SHEET = 'xl/worksheets/sheet1.xml';

// biome-ignore lint/suspicious/noExplicitAny: a test reads either outcome's fields.
const read = (bytes: Buffer, limits = {}, signal?: AbortSignal): Promise<any> =>
  extractText({ size: bytes.length, parts: [bytes] }, { limits: { ...DOCUMENT_LIMITS, ...limits }, signal });
const lines = async (bytes: Buffer) => (await read(bytes)).text.trim().split('\n');

describe('what LibreOffice saves', () => {
  test('a Word file keeps its header, headings, notes, lists, tables and links', async () => {
    expect(await lines(sample('report.docx'))).toEqual([
      '[Header: Internal]',
      '# Dairy report',
      'Sales of crème rose. [Note: Since March.]',
      '- Order more milk',
      '| Shop | Item | Price |',
      '| North | Crème | £4 |',
      '| North | Tea | £2 |',
      'See the terms (https://example.com/terms).',
    ]);
  });

  test.each(['sales.xlsx', 'sales.xls'])(
    '%s keeps its dates, units, results, places and hidden parts',
    async (name) => {
      expect(await lines(sample(name))).toEqual([
        '[Sheet "Sales"]',
        'Merged cells: A1:C1, A5:A6',
        '| Row | A | B | C | D | E |',
        '| 1 | First quarter |  |  |  |  |',
        '| 4 | Shop | Day | Amount | Share | Code |',
        '| 5 | North | 2024-02-01 | £4.00 | 25% | 00042 |',
        '| 6 | North | 2024-03-02 14:30:00 | -£1.00 (-1.005) | 13% (12.5%) | 4006381333931 |',
        '| 7 (hidden) | Void |  | £0.00 |  |  |',
        '| 8 | Total | 09:00:00 | £8.00 | #DIV/0! | 0.3 |',
        '',
        '[Sheet "Rates", hidden]',
        '| Row | A | B |',
        '| 1 | Crème \\| brûlée | TRUE |',
      ]);
    },
  );

  test('a presentation keeps its notes, tables and hidden slides', async () => {
    expect((await lines(sample('talk.pptx'))).slice(0, 7)).toEqual([
      '[Slide 1]',
      'Dairy plan',
      '[Speaker notes: Speak slowly.]',
      '',
      '[Slide 2, hidden]',
      '| Shop | Item | Price |',
      '| North | Crème | £4 |',
    ]);
  });

  test.each([
    ['locked.pdf', 'encrypted'],
    ['locked.docx', 'encrypted'],
    ['scan.pdf', 'no_text'],
  ])('%s is known as %s', async (name, fault) => {
    expect(await read(sample(name))).toMatchObject({ fault });
  });

  test.each(['report.pdf', 'report.docx'])('the start of %s alone is corrupt', async (name) => {
    expect(await read(sample(name).subarray(0, 900))).toMatchObject({ fault: 'corrupt' });
  });
});

describe('what other programs save', () => {
  test('dates are counted from 1904 where the workbook says so', async () => {
    const book = withPart('sales.xlsx', 'xl/workbook.xml', (xml) =>
      xml.replace(/<workbookPr[^>]*>/, '<workbookPr date1904="1"/>'),
    );
    expect((await read(book)).text).toContain('| 2028-02-02 |');
  });

  test('a formula without a stored result is shown, and noted', async () => {
    const book = withPart('sales.xlsx', SHEET, (xml) => xml.replace('C5*2</f><v>8</v>', 'C5*2</f><v></v>'));
    const { text, notes } = await read(book);
    expect([text, notes]).toEqual([expect.stringContaining('| =C5*2 |'), [expect.stringContaining('without results')]]);
  });

  test('a cell in the far corner costs one row and one column', async () => {
    const corner = '<row r="1048576"><c r="XFD1048576" t="inlineStr"><is><t>Far</t></is></c></row></sheetData>';
    const { text } = await read(withPart('sales.xlsx', SHEET, (xml) => xml.replace('</sheetData>', corner)));
    expect(text).toContain('| 1048576 |  |  |  |  |  | Far |');
  });
});

describe('limits', () => {
  const pages = makePdf([pageOf('One'), '', pageOf('Three'), pageOf('Four')]);

  test('pages past the limit, and pages without text, are noted', async () => {
    expect(await read(pages, { pages: 3 })).toEqual({
      text: '[Page 1]\nOne\n\n[Page 3]\nThree',
      notes: ['has 4 pages, and only the first 3 were read', 'has no text on page 2, which may be scanned'],
      pages: 4,
    });
  });

  test('text past the limit is cut, and noted', async () => {
    const { text, notes } = await read(sample('sales.xlsx'), { textBytes: 40 });
    expect([text.length, notes]).toEqual([40, [expect.stringContaining('only that much was read')]]);
  });

  test('an archive is not unpacked past the limit', async () => {
    const padded = withPart('report.docx', 'word/document.xml', (xml) => xml + ' '.repeat(2 * MIB));
    expect(await read(padded, { unpackedBytes: MIB })).toMatchObject({
      detail: 'unpacks to more than 1 MiB; split it',
    });
  });

  test('nor is one that understates its sizes', async () => {
    const lying = withPart('report.docx', 'word/document.xml', (xml) =>
      xml.replace('Dairy', `${' '.repeat(2 * MIB)}Hidden`),
    );
    // The last mention of a part's name is in the archive's directory, 22 bytes after its unpacked size.
    lying.writeUInt32LE(500, lying.lastIndexOf('word/document.xml') - 22);
    expect(await read(lying, { unpackedBytes: MIB })).toMatchObject({ fault: 'corrupt' });
  });

  test('a reader that takes too much memory or time, or is no longer wanted, is ended, and the next one works', async () => {
    const inflating = makePdf([Buffer.alloc(150 * MIB, ' ')]);
    expect(await read(inflating, { memoryBytes: 200 * MIB })).toMatchObject({ fault: 'too_large' });
    expect(await read(inflating, { seconds: 0.05 })).toMatchObject({ fault: 'too_slow' });
    await expect(read(inflating, {}, AbortSignal.timeout(50))).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(await read(pages)).toMatchObject({ pages: 4 });
  });

  test('a failure to fetch the bytes is not blamed on the document', async () => {
    async function* parts() {
      yield pages.subarray(0, 10);
      throw new Error('S3 is down');
    }
    await expect(extractText({ size: pages.length, parts: parts() })).rejects.toThrow('S3 is down');
  });
});
