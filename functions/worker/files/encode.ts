import { isEastAsian } from '../../../shared/runtime/encoding.ts';

/** The bytes of a text in an encoding. It throws if the encoding lacks one of the characters. */
export async function encode(text: string, encoding: string): Promise<Uint8Array> {
  if (encoding === 'utf-8') return Buffer.from(text);
  if (encoding === 'utf-16le') return Buffer.from(text, 'utf16le');
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  if (isEastAsian(encoding)) {
    return (await import('@exodus/bytes/multi-byte.js')).createMultibyteEncoder(encoding)(text);
  }
  return (await import('@exodus/bytes/single-byte.js')).createSinglebyteEncoder(encoding)(text);
}
