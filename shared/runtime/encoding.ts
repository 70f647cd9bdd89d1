import { getBOMEncoding, normalizeEncoding, TextDecoder as StandardDecoder } from '@exodus/bytes/encoding-lite.js';

export function isEastAsian(encoding: string): boolean {
  return /^(gb|big5|euc-|shift_jis|iso-2022-jp)/.test(encoding);
}

/** The encoding that bytes say they have: that of their byte order mark, else the declared charset, else UTF-8. */
export function encodingOf(start: Uint8Array, mediaType = ''): string {
  const declared = /;\s*charset\s*=\s*"?([^\s";]+)/i.exec(mediaType)?.[1] ?? 'utf-8';
  return getBOMEncoding(start) ?? normalizeEncoding(declared) ?? declared;
}

/** The text, without a byte order mark. Undefined if the bytes are not valid in that encoding, or it is unknown. */
export function decode(bytes: Uint8Array, encoding: string): string | undefined {
  // Some supported versions of Node read Windows-1252 as Latin-1, so a library decodes. Its East Asian tables would
  // slow every cold start, and Node has its own.
  const Decoder = isEastAsian(encoding) ? TextDecoder : StandardDecoder;
  try {
    return new Decoder(encoding, { fatal: true }).decode(bytes);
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
