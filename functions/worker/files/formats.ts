import { extname } from 'node:path';

/** The first bytes of each kind of image that providers take, read as Latin-1. */
const IMAGES: Record<string, RegExp> = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

const DOCUMENT_TYPE = /^application\/(pdf|vnd\.openxmlformats-officedocument\.|vnd\.ms-\w+\..*macroenabled)/i;
const DOCUMENT_EXTENSION = /^\.(pdf|(doc|xls|ppt)[xm])$/i;

/** How much of a file's start the functions here need. */
export const SIGNATURE_BYTES = 16;

function signatureOf(start: Uint8Array): string {
  return String.fromCharCode(...start.subarray(0, SIGNATURE_BYTES));
}

/** The media type of a PNG, JPEG, GIF or WebP image, by its content. Undefined for anything else. */
export function imageTypeOf(start: Uint8Array): string | undefined {
  const signature = signatureOf(start);
  return Object.keys(IMAGES).find((type) => IMAGES[type]?.test(signature));
}

/** The kind of container that a document comes in. `compound` is that of old Office files and of encrypted new ones. */
export function containerOf(start: Uint8Array): 'pdf' | 'zip' | 'compound' | undefined {
  const signature = signatureOf(start);
  if (/^(\xef\xbb\xbf)?\s*%PDF-/.test(signature)) return 'pdf';
  if (signature.startsWith('PK\x03\x04')) return 'zip';
  return signature.startsWith('\xd0\xcf\x11\xe0') ? 'compound' : undefined;
}

/** Whether the sender called the file a PDF, a Word document, a workbook or a presentation. */
export function isLabelledDocument({ name, mediaType }: { name: string; mediaType: string }): boolean {
  return DOCUMENT_TYPE.test(mediaType) || DOCUMENT_EXTENSION.test(extname(name));
}
