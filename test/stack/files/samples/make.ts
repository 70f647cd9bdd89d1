/** Has LibreOffice save the sample documents in this folder. Run it by hand, with `soffice` on the PATH. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const PREFIXES = {
  ...{ office: 'office', text: 'text', table: 'table', style: 'style', draw: 'drawing', presentation: 'presentation' },
  ...{ number: 'datastyle', svg: 'svg-compatible' },
};
const NAMESPACES = Object.entries(PREFIXES)
  .map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`)
  .join(' ');

/** A document in OpenDocument's flat XML form. */
const flat = (kind: string, body: string, styles = '', masters = '') => `<?xml version="1.0" encoding="UTF-8"?>
<office:document ${NAMESPACES} xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2" xmlns:xlink="http://www.w3.org/1999/xlink"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.${kind}">
<office:styles><style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph" style:default-outline-level="1"/></office:styles>
<office:automatic-styles>${styles}</office:automatic-styles><office:master-styles>${masters}</office:master-styles>
<office:body><office:${kind}>${body}</office:${kind}></office:body></office:document>`;

const p = (text: string) => `<text:p>${text}</text:p>`;
const cell = (text: string, more = '') =>
  `<table:table-cell office:value-type="string" ${more}>${p(text)}</table:table-cell>`;
const row = (cells: string[], more = '') => `<table:table-row ${more}>${cells.join('')}</table:table-row>`;
const table = (name: string, columns: number, rows: string[], more = '') =>
  `<table:table table:name="${name}" ${more}><table:table-column table:number-columns-repeated="${columns}"/>${rows.join('')}</table:table>`;
const [EMPTY, COVERED] = ['<table:table-cell/>', '<table:covered-table-cell/>'];
const PRICES = table('Prices', 3, [
  row([cell('Shop'), cell('Item'), cell('Price')]),
  row([cell('North', 'table:number-rows-spanned="2"'), cell('Crème'), cell('£4')]),
  row([COVERED, cell('Tea'), cell('£2')]),
]);

const report = flat(
  'text',
  `<text:h text:style-name="Heading_20_1" text:outline-level="1">Dairy report</text:h>
   ${p(`Sales of crème rose.<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>${p('Since March.')}</text:note-body></text:note>`)}
   <text:list text:style-name="Bullets"><text:list-item>${p('Order more milk')}</text:list-item></text:list>
   ${PRICES}${p('See <text:a xlink:href="https://example.com/terms">the terms</text:a>.')}`,
  '<text:list-style style:name="Bullets"><text:list-level-style-bullet text:level="1" text:bullet-char="•"/></text:list-style><style:page-layout style:name="Page"/>',
  `<style:master-page style:name="Standard" style:page-layout-name="Page"><style:header>${p('Internal')}</style:header></style:master-page>`,
);

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const scan = flat(
  'text',
  p(
    `<draw:frame svg:width="9cm" svg:height="9cm"><draw:image><office:binary-data>${PIXEL}</office:binary-data></draw:image></draw:frame>`,
  ),
);

const digits = (places: number) =>
  `<number:number number:decimal-places="${places}" number:min-decimal-places="${places}" number:min-integer-digits="1"/>`;
const between = (text: string) => `<number:text>${text}</number:text>`;
const FORMATS = {
  Day: ['date', `<number:day/>${between('/')}<number:month/>${between('/')}<number:year/>`],
  Clock: ['time', `<number:hours/>${between(':')}<number:minutes number:style="long"/>`],
  Share: ['percentage', digits(0) + between('%')],
  Pounds: ['number', between('£') + digits(2)],
  Code: ['number', '<number:number number:decimal-places="0" number:min-integer-digits="5"/>'],
};
const number = (value: number, style = 'Default') =>
  `<table:table-cell table:style-name="${style}" office:value-type="float" office:value="${value}"/>`;
const day = (date: string) =>
  `<table:table-cell table:style-name="Day" office:value-type="date" office:date-value="${date}"/>`;
const formula = (text: string, style = 'Default') =>
  `<table:table-cell table:style-name="${style}" table:formula="of:=${text}"/>`;
const sales = flat(
  'spreadsheet',
  table('Sales', 5, [
    row([cell('First quarter', 'table:number-columns-spanned="3"'), COVERED, COVERED]),
    row([EMPTY], 'table:number-rows-repeated="2"'),
    row(['Shop', 'Day', 'Amount', 'Share', 'Code'].map((text) => cell(text))),
    row([
      cell('North', 'table:number-rows-spanned="2"'),
      day('2024-02-01'),
      number(4, 'Pounds'),
      number(0.25, 'Share'),
      number(42, 'Code'),
    ]),
    row([COVERED, day('2024-03-02T14:30:00'), number(-1.005, 'Pounds'), number(0.125, 'Share'), number(4006381333931)]),
    row([cell('Void'), EMPTY, number(0, 'Pounds')], 'table:visibility="collapse"'),
    row([cell('Total'), number(0.375, 'Clock'), formula('[.C5]*2', 'Pounds'), formula('1/0'), formula('0.1+0.2')]),
  ]) + table('Rates', 2, [row([cell('Crème | brûlée'), formula('TRUE()')])], 'table:style-name="Hidden"'),
  Object.entries(FORMATS)
    .map(
      ([name, [kind, parts]]) => `<number:${kind}-style style:name="${name}Format">${parts}</number:${kind}-style>
        <style:style style:name="${name}" style:family="table-cell" style:data-style-name="${name}Format"/>`,
    )
    .join('') +
    '<style:style style:name="Hidden" style:family="table"><style:table-properties table:display="false"/></style:style>',
);

const frame = (content: string, more = '') =>
  `<draw:frame svg:width="20cm" svg:height="4cm" ${more}>${content}</draw:frame>`;
const box = (text: string, more = '') => frame(`<draw:text-box>${p(text)}</draw:text-box>`, more);
const talk = flat(
  'presentation',
  `<draw:page>${box('Dairy plan')}<presentation:notes>${box('Speak slowly.', 'presentation:class="notes"')}</presentation:notes></draw:page>
   <draw:page draw:style-name="Hidden">${frame(PRICES)}</draw:page>`,
  '<style:style style:name="Hidden" style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>',
);

const work = mkdtempSync(join(tmpdir(), 'samples-'));
const office = (...args: string[]) =>
  execFileSync('soffice', [`-env:UserInstallation=${pathToFileURL(join(work, 'profile'))}`, '--headless', ...args]);

function save(source: string, xml: string, ...formats: string[]): void {
  writeFileSync(join(work, source), xml);
  for (const format of formats) office('--convert-to', format, '--outdir', import.meta.dirname, join(work, source));
}

save('report.fodt', report, 'docx', 'pdf');
save('scan.fodt', scan, 'pdf');
save('sales.fods', sales, 'xlsx', 'xls');
save('talk.fodp', talk, 'pptx');
const password = {
  EncryptFile: { type: 'boolean', value: true },
  DocumentOpenPassword: { type: 'string', value: 'sample' },
};
save('locked.fodt', flat('text', p('Locked.')), `pdf:writer_pdf_Export:${JSON.stringify(password)}`);

// The command line cannot set an Office file's password, but a macro can.
writeFileSync(
  join(work, 'profile/user/basic/Standard/Module1.xba'),
  `<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub SaveLocked
  Dim options(1) As New com.sun.star.beans.PropertyValue
  options(0).Name = "FilterName" : options(0).Value = "MS Word 2007 XML"
  Dim secret(1) As New com.sun.star.beans.NamedValue
  secret(0).Name = "OOXPassword" : secret(0).Value = "sample"
  secret(1).Name = "CryptoType" : secret(1).Value = "Standard"
  options(1).Name = "EncryptionData" : options(1).Value = secret()
  opened = StarDesktop.loadComponentFromURL("${pathToFileURL(join(work, 'locked.fodt'))}", "_blank", 0, Array())
  opened.storeToURL("${new URL('locked.docx', import.meta.url)}", options())
  opened.close(True)
End Sub</script:module>`,
);
office('macro:///Standard.Module1.SaveLocked');
rmSync(work, { recursive: true });
