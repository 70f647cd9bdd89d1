import * as z from 'zod';
import { FileName, MediaType, Timestamp, tooLarge } from './common.ts';
import { LIMITS } from './limits.ts';

export const UploadInput = z
  .strictObject({
    name: FileName,
    mediaType: MediaType,
    size: z
      .number()
      .refine((size) => size <= LIMITS.uploadBytes, tooLarge('is over 100 MiB; split the file'))
      .int()
      .min(0)
      .meta({ description: 'In bytes, exactly.', maximum: LIMITS.uploadBytes }),
  })
  .meta({ id: 'UploadInput' });
export type UploadInput = z.infer<typeof UploadInput>;

export const Upload = z
  .object({
    id: z.string().meta({ description: 'Once the bytes are sent, `files: [{id}]` names the file.' }),
    upload: z
      .object({
        url: z.string(),
        method: z.literal('PUT'),
        headers: z.record(z.string(), z.string()),
        expiresAt: Timestamp,
      })
      .meta({ description: 'The request that takes the bytes. It needs a Content-Length, and no API key.' }),
  })
  .meta({ id: 'Upload' });
export type Upload = z.infer<typeof Upload>;

export const Link = z
  .object({ url: z.string(), expiresAt: Timestamp })
  .meta({ id: 'Link', description: 'A short-lived address of a file, which needs no key.' });
export type Link = z.infer<typeof Link>;

export const LinkQuery = z.strictObject({
  link: z.enum(['true', 'false']).optional().meta({ description: '`true`: answer with a `Link`, and not the bytes.' }),
});

/** The Content-Disposition that makes a browser save a file under its name, and never run it. */
export function asAttachment(name: string): string {
  const plain = name.replace(/[^\w .()-]/g, '_');
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${plain}"; filename*=UTF-8''${encoded}`;
}
