import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { strToU8, unzipSync, zipSync } from 'fflate';

/** A document that LibreOffice saved: see `samples/make.ts`. */
export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url));

/** An Office file with one of its parts rewritten. */
export function withPart(name: string, part: string, rewrite: (xml: string) => string): Buffer {
  const parts = unzipSync(sample(name));
  return Buffer.from(zipSync({ ...parts, [part]: strToU8(rewrite(Buffer.from(parts[part]).toString())) }));
}

/** A PDF with a page for each content stream. `padding` is stored and never drawn, as a large picture nearly is. */
export function makePdf(streams: (string | Buffer)[], padding: Buffer = Buffer.alloc(0)): Buffer {
  const stream = (bytes: Buffer, filter = '') =>
    `<</Length ${bytes.length}${filter}>>\nstream\n${bytes.toString('latin1')}\nendstream`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${streams.length}/Kids[${streams.map((_, at) => `${5 + 2 * at} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    stream(padding),
    ...streams.flatMap((content, at) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents ${6 + 2 * at} 0 R>>`,
      stream(deflateSync(content), '/Filter/FlateDecode'),
    ]),
  ];
  let pdf = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(pdf.length).padStart(10, '0')} 00000 n \n`;
    pdf += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${pdf.length}\n%%EOF\n`;
  return Buffer.from(pdf + table + trailer, 'latin1');
}

/** The content stream of a page with these lines. */
export const pageOf = (...lines: string[]) =>
  `BT /F 10 Tf 12 TL 40 800 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`;
