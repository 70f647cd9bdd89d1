import { encodingOf } from '../../../shared/runtime/encoding.ts';
import type { FileRef } from '../../../shared/session/entries.ts';
import { isMedia, isText } from '../../../shared/session/files.ts';
import type { Blobs } from '../../../shared/store/blobs.ts';
import { extractText } from './documents/extract.ts';
import type { DocumentFault } from './documents/types.ts';
import { containerOf, imageTypeOf, isLabelledDocument } from './formats.ts';
import type { StoredText } from './pages.ts';

/** Enough of a file's start to hold its signature, and a NUL byte if it is not text. */
const START_BYTES = 4_096;

/** The name under which a document's extraction is kept. Change it when the same bytes should give other text. */
const EXTRACTION = 'extraction-1';

const BINARY = 'is in a format that is not read, as it holds NUL bytes; send it as PDF, DOCX, XLSX, PPTX or UTF-8 text';

/** What a file holds. Its bytes decide that, and its name and media type count only where the bytes say nothing. */
export type Content =
  | { kind: 'image'; mediaType: string }
  | { kind: 'document'; isPdf: boolean }
  | { kind: 'text'; text: StoredText; notes: string[] }
  | { kind: 'unreadable'; detail: string };

/** A document's text, as kept in the bucket. */
export type KeptText = { text: StoredText; notes: string[]; pages?: number };

export async function contentOf(blobs: Blobs, file: FileRef): Promise<Content> {
  const start = await blobs.getRange(file, { start: 0, end: START_BYTES });
  const imageType = imageTypeOf(start);
  if (imageType) return { kind: 'image', mediaType: imageType };
  const container = containerOf(start);
  if (container) return { kind: 'document', isPdf: container === 'pdf' };
  if (isMedia(file.mediaType) && /^image/i.test(file.mediaType)) return { kind: 'image', mediaType: file.mediaType };

  const encoding = encodingOf(start, file.mediaType);
  const text = { file, encoding };
  const hasNul = !encoding.startsWith('utf-16') && start.includes(0);
  if (isLabelledDocument(file)) {
    const detail = 'is corrupt, or is not the kind of document that its name or media type says';
    return hasNul
      ? { kind: 'unreadable', detail }
      : { kind: 'text', text, notes: [`${detail}, so it is read as text`] };
  }
  if (!hasNul) return { kind: 'text', text, notes: [] };
  if (!isText(file.mediaType)) return { kind: 'unreadable', detail: BINARY };
  const doubt = `was read as ${encoding.toUpperCase()} and holds NUL characters; if it is UTF-16, declare that charset`;
  return { kind: 'text', text, notes: [doubt] };
}

/** Reads the document the first time, and keeps the outcome for every later run and `read_more` of the thread. */
export async function documentText(
  blobs: Blobs,
  file: FileRef,
  signal?: AbortSignal,
): Promise<KeptText | DocumentFault> {
  const kept = await blobs.getDerived<KeptText | DocumentFault>(file, EXTRACTION);
  if (kept) return kept;
  const read = await extractText({ size: file.size, parts: blobs.parts(file) }, { signal });
  // A machine that was busy this time may be quick enough the next.
  if ('fault' in read && read.fault === 'too_slow') return read;
  const outcome =
    'fault' in read
      ? read
      : {
          ...read,
          text: { file: await blobs.putFile('text', 'text/plain', Buffer.from(read.text)), encoding: 'utf-8' },
        };
  await blobs.putDerived(file, EXTRACTION, outcome);
  return outcome;
}

/** The text of a file of any kind, or why it has none. */
export async function textOf(
  blobs: Blobs,
  file: FileRef,
  signal?: AbortSignal,
): Promise<KeptText | { detail: string }> {
  const content = await contentOf(blobs, file);
  if (content.kind === 'image') return { detail: 'is not text' };
  return content.kind === 'document' ? documentText(blobs, file, signal) : content;
}

/** A run's warning about a file. `detail` reads on from its name. */
export function fileWarning({ name }: Pick<FileRef, 'name'>, detail: string): string {
  return `The file ${JSON.stringify(name)} ${detail}.`;
}
