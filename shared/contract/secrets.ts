import * as z from 'zod';
import { tooLarge } from './common.ts';
import { LIMITS } from './limits.ts';
import { byteLength } from './text.ts';

const NAME_RULE = 'use 1 to 64 of a-z, A-Z, 0-9, "_" and "-"';

export const SecretName = z.string().regex(/^(?!__proto__$)[\w-]{1,64}$/, NAME_RULE);

const SecretValue = z
  .string()
  .min(1)
  .max(LIMITS.secretCharacters)
  .refine((value) => !/[\p{Cc}\p{Cs}]/u.test(value), 'holds a line break or another control character; remove it');

/** No complaint about these quotes a value. */
export const RunSecrets = z
  .record(SecretName, SecretValue, {
    error: ({ code }) => (code === 'invalid_key' ? `is no name for a secret; ${NAME_RULE}` : undefined),
  })
  .refine((secrets) => Object.keys(secrets).length <= LIMITS.secrets, `must have at most ${LIMITS.secrets} entries`)
  .refine(
    (secrets) => byteLength(Object.values(secrets).join('')) <= LIMITS.secretsBytes,
    tooLarge(`are over ${LIMITS.secretsBytes / 1024} KiB together; send fewer or shorter ones`),
  )
  .meta({
    writeOnly: true,
    maxProperties: LIMITS.secrets,
    description:
      'Values for `{{secrets.name}}` in headers, and for Lambda tools, in this run and all under it. Never shown, and erased when the run ends.',
  });
export type RunSecrets = z.infer<typeof RunSecrets>;

/** Where a header's value takes one of the run's secrets. The one group is the secret's name. */
export const PLACEHOLDER = /\{\{ *secrets\.([\w-]{1,64}) *\}\}/g;

export function secretNamesIn(values: string[]): string[] {
  return [...new Set(values.flatMap((value) => [...value.matchAll(PLACEHOLDER)].map(([, name]) => name as string)))];
}

/** Whether the text holds a placeholder, or something that was surely meant as one. */
export function mentionsSecret(text: string): boolean {
  return /\{\{\s*secrets?\b/i.test(text);
}
