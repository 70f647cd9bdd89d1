/** Calls that wait for a person or a program, and the answers to them. */
import * as z from 'zod';
import { openEnum, Timestamp, tooLarge } from './common.ts';
import { LIMITS } from './limits.ts';
import { RunSecrets } from './secrets.ts';
import { byteLength } from './text.ts';

const PENDING_KINDS = ['approval', 'result'] as const;
export type PendingKind = (typeof PENDING_KINDS)[number];

export const PendingCall = z
  .object({
    run: z.string().meta({ description: 'The run that made the call. Answer under this one.' }),
    callId: z.string(),
    kind: openEnum(PENDING_KINDS),
    name: z.string(),
    input: z.unknown().meta({ description: 'Exactly what an approved call is made with.' }),
    expiresAt: Timestamp,
  })
  .meta({ id: 'PendingCall' });
export type PendingCall = z.infer<typeof PendingCall>;

export const AnswerInput = z
  .strictObject({
    approve: z.boolean().meta({ description: 'Answers an `approval`.' }),
    reason: z.string().max(4096).meta({ description: 'With `approve`. The model reads the reason for a denial.' }),
    output: z
      .string()
      .refine((output) => byteLength(output) <= LIMITS.promptBytes, tooLarge('is over 1 MiB; shorten it'))
      .meta({ description: 'Answers a client tool.' }),
    isError: z.boolean().meta({ description: 'With `output`.' }),
    secrets: RunSecrets,
  })
  .partial()
  .refine(
    ({ approve, reason, output, isError }) =>
      approve === undefined ? output !== undefined && reason === undefined : output === undefined && !isError,
    'send either {approve, reason?} or {output, isError?}',
  )
  .meta({ id: 'AnswerInput' });
export type AnswerInput = z.infer<typeof AnswerInput>;
