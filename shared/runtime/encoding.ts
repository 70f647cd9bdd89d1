// Node's own TextDecoder reads Windows-1252 as Latin-1 in some of the versions that the package supports.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';

/** The encoding that bytes say they have: that of their byte order mark, else the declared charset, else UTF-8. */
export function encodingOf(start: Uint8Array, mediaType = ''): string {
  const declared = /;\s*charset\s*=\s*"?([^\s";]+)/i.exec(mediaType)?.[1] ?? 'utf-8';
  return getBOMEncoding(start) ?? normalizeEncoding(declared) ?? declared;
}

/** The text, without a byte order mark. Undefined if the bytes are not valid in that encoding, or it is unknown. */
export function decode(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Why `decode` gave nothing, and the remedy. It reads on from the name of a file or a reply. */
export function whyUndecodable(encoding: string): string {
  return normalizeEncoding(encoding)
    ? `is not valid ${encoding.toUpperCase()}; send it as UTF-8, or declare its real encoding in its media type, as in "; charset=windows-1252"`
    : `declares the charset ${JSON.stringify(encoding.slice(0, 40))}, which is unknown; send it as UTF-8`;
}
