import { clip, head, isBlank } from '../../../../shared/contract/text.ts';
import { containerOf } from '../formats.ts';
import { type DocumentLimits, ENCRYPTED, type Extraction, mebibytes, UNSUPPORTED } from './types.ts';

/** The name of the stream that holds an encrypted DOCX, XLSX or PPTX, and that of an XLS workbook. */
const ENCRYPTED_STREAM = Buffer.from('EncryptedPackage', 'utf16le');
const WORKBOOK_STREAM = Buffer.from('Workbook', 'utf16le');

/** Each reader is imported only for a file of its kind. */
async function readByKind(bytes: Buffer, limits: DocumentLimits): Promise<Extraction> {
  const container = containerOf(bytes);
  if (container === 'compound') {
    if (bytes.includes(ENCRYPTED_STREAM)) return ENCRYPTED;
    return bytes.includes(WORKBOOK_STREAM) ? (await import('./workbook.ts')).readWorkbook(bytes, limits) : UNSUPPORTED;
  }
  if (container === 'pdf') {
    return (await import('./pdf.ts')).readPdf(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), limits);
  }

  const archive = (await import('./archive.ts')).Archive.open(bytes, limits.unpackedBytes);
  if (!archive) {
    return { fault: 'too_large', detail: `unpacks to more than ${mebibytes(limits.unpackedBytes)}; split it` };
  }
  const has = (pattern: RegExp): boolean => archive.names(pattern).length > 0;
  if (has(/^word\//)) return (await import('./word.ts')).readWord(archive);
  if (has(/^ppt\//)) return (await import('./slides.ts')).readSlides(archive, limits);
  if (has(/^xl\/workbook\.xml$/)) return (await import('./workbook.ts')).readWorkbook(archive.repacked(), limits);
  return UNSUPPORTED;
}

/** The text of a document. It may take any time and any memory, so only the reading process calls it. */
export async function readDocument(bytes: Buffer, limits: DocumentLimits): Promise<Extraction> {
  const read = await readByKind(bytes, limits).catch((error): Extraction => {
    const said = error instanceof Error ? error.message : String(error);
    if (/password-protected/i.test(said)) return ENCRYPTED;
    return { fault: 'corrupt', detail: `is corrupt (${clip(said.replace(/\.$/, ''), 200)}); save it again` };
  });
  if ('fault' in read) return read;
  if (isBlank(read.text)) return { fault: 'no_text', detail: 'holds no text, so it may be empty or scanned' };
  const text = head(read.text, limits.textBytes);
  const cut = `has more than ${mebibytes(limits.textBytes)} of text, and only that much was read`;
  return { ...read, text, notes: text.length < read.text.length ? [...read.notes, cut] : read.notes };
}
