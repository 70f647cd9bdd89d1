import * as z from 'zod';
import { fault } from './faults.ts';
import { LIMITS } from './limits.ts';
import { byteLength, isBlank } from './text.ts';

/** Workspace, agent and attachment ids. */
export const Slug = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,47}$/, 'use 1 to 48 of a-z, 0-9, "_" and "-", starting with a letter or a digit');

export const ThreadId = z
  .string()
  .regex(/^(?!\.\.?$)[A-Za-z0-9._:@=+~|-]{1,256}$/, 'use 1 to 256 of A-Z, a-z, 0-9 and ._:@=+~|- but not "." or ".."');

/** Ids that the service makes: runs, sessions and keys. */
export const OpaqueId = z.string().regex(/^[\w-]{1,128}$/, 'use an id that the API returned');

export const IdempotencyKey = z.string().regex(/^[ -~]{1,255}$/, 'use 1 to 255 printable ASCII characters');

export const FileName = z
  .string()
  .regex(
    /^(?!\.\.?$)[^/\\\p{Cc}\p{Cs}]{1,128}$/u,
    'use 1 to 128 characters without "/", "\\" or control characters, but not "." or ".."',
  )
  .refine((name) => !isBlank(name), fault('blank', 'is blank; give the file a name'));

export const MediaType = z
  .string()
  .max(200)
  .regex(/^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/, 'use a media type such as "text/markdown"');

/** Text with at least one visible character. */
export const Text = z.string().refine((text) => !isBlank(text), fault('blank', 'is blank; send some text'));

/** Makes a failed size check a 413 instead of a 400. */
export function tooLarge(error: string): ReturnType<typeof fault> {
  return fault('too_large', error);
}

export const JsonObject = z.record(z.string(), z.unknown());

export const Metadata = JsonObject.refine(
  (value) => byteLength(JSON.stringify(value)) <= LIMITS.metadataBytes,
  tooLarge(`is over ${LIMITS.metadataBytes / 1024} KiB; keep a reference in it, not the data`),
);

export const OutputSchema = JsonObject.refine(
  (value) => byteLength(JSON.stringify(value)) <= LIMITS.outputSchemaBytes,
  tooLarge(`is over ${LIMITS.outputSchemaBytes / 1024} KiB; shorten it`),
).meta({ description: 'A JSON Schema for the final answer, which a completed run then has as `object`.' });

export const Timestamp = z.iso.datetime();

/** An enum in an answer: later releases may add values. */
export function openEnum<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number]> {
  return z.string().meta({ description: `One of: ${values.join(', ')}. Later releases may add values.` });
}

/** Fields of an answer that a caller may send back, and that are then ignored. */
export function readOnly<const Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  const ignored = z.unknown().optional().meta({ description: 'Read-only: ignored when sent.' });
  return Object.fromEntries(names.map((name) => [name, ignored])) as Record<Name, typeof ignored>;
}

export const PageQuery = z.strictObject({
  cursor: z.string().max(2048).optional().meta({ description: 'The `next` of the previous page.' }),
  limit: z.coerce.number().int().min(1).max(LIMITS.pageItems).default(LIMITS.defaultPageItems),
  order: z.enum(['asc', 'desc']).optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;
export type Order = NonNullable<PageQuery['order']>;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}
