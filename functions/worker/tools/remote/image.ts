import type { FileRef } from '../../../../shared/session/entries.ts';
import { imageTypeOf } from '../../files/formats.ts';

/** The file under its true media type if its bytes are an image that models take, whatever its server called it. */
export function asImage(file: FileRef, bytes: Uint8Array): FileRef[] {
  const mediaType = imageTypeOf(bytes);
  return mediaType ? [{ ...file, mediaType }] : [];
}
