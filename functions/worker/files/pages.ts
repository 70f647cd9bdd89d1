import { byteLength } from '../../../shared/contract/text.ts';
import { decode } from '../../../shared/runtime/encoding.ts';
import type { FileRef } from '../../../shared/session/entries.ts';
import type { Blobs } from '../../../shared/store/blobs.ts';

/** Stored bytes that are text: a text file, or the text that was taken from a document. */
export interface StoredText {
  file: FileRef;
  encoding: string;
}

export interface TextPage {
  /** Undefined if these bytes are not valid in the text's encoding. */
  text: string | undefined;
  /** The byte at which the next page starts. Undefined at the end. */
  next?: number;
}

/** A character takes at most four bytes, so a cut between two of them is at most three from any place. */
const MOST_SLACK = 3;

/** The text between two places, each moved back to the edge of a character, and where it ends. */
function wholeCharacters(
  bytes: Buffer,
  encoding: string,
  { start, end, isLast }: { start: number; end: number; isLast: boolean },
): { text: string; end: number } | undefined {
  const unit = encoding.startsWith('utf-16') ? 2 : 1;
  for (let from = start; from >= 0; from -= unit) {
    for (let to = end; to >= (isLast ? end : Math.max(from + 1, end - MOST_SLACK)); to--) {
      const text = decode(bytes.subarray(from, to), encoding);
      if (text !== undefined) return { text, end: to };
    }
  }
  return undefined;
}

/** The text from the byte `offset` on, as far as it fits in `room` bytes of UTF-8. Only that range is fetched. */
export async function readPage(
  blobs: Blobs,
  { file, encoding }: StoredText,
  { offset, room }: { offset: number; room: number },
): Promise<TextPage> {
  if (offset >= file.size) return { text: '' };
  const unit = encoding.startsWith('utf-16') ? 2 : 1;
  const aligned = offset - (offset % unit);
  const first = Math.max(0, aligned - MOST_SLACK);
  const bytes = await blobs.getRange(file, { start: first, end: aligned + room * unit });
  const start = aligned - first;
  const nextAt = (end: number): number | undefined => (first + end < file.size ? first + end : undefined);

  for (let end = bytes.length; ; ) {
    const page = wholeCharacters(bytes, encoding, { start, end, isLast: nextAt(end) === undefined });
    if (!page) return { text: undefined, next: nextAt(end) };
    const length = byteLength(page.text);
    if (length <= room) return { text: page.text, next: nextAt(page.end) };
    // Most encodings take fewer bytes than UTF-8 for some characters.
    end = start + Math.floor(((page.end - start) * room) / length);
  }
}
