/** Calls that wait for a person or a program, and the answers to them. */
import * as z from 'zod';
import { openEnum, Timestamp, tooLarge } from './common.ts';
import { LIMITS } from './limits.ts';
import { RunSecrets } from './secrets.ts';
import { byteLength } from './text.ts';

const PENDING_KINDS = ['approval', 'result'] as const;
export type PendingKind = (typeof PENDING_KINDS)[number];

export const Approver = openEnum(['owner'])
  .optional()
  .meta({ description: "`owner`: the thread's owner may approve it with their own key." });

export const PendingCall = z
  .object({
    run: z.string().meta({ description: 'The run that made the call. Answer under this one.' }),
    callId: z.string(),
    kind: openEnum(PENDING_KINDS),
    approver: Approver,
    name: z.string(),
    input: z.unknown().meta({
      description:
        'Exactly what an approved call is made with. Null if it is too large for this answer, or hidden from this key.',
    }),
    expiresAt: Timestamp,
  })
  .meta({ id: 'PendingCall' });
export type PendingCall = z.infer<typeof PendingCall>;

const Verdict = z.strictObject({
  approve: z.boolean(),
  reason: z.string().max(4096).optional().meta({ description: 'The model reads the reason for a denial.' }),
  secrets: RunSecrets.optional(),
});

const ClientResult = z.strictObject({
  output: z
    .string()
    .refine((output) => byteLength(output) <= LIMITS.promptBytes, tooLarge('is over 1 MiB; shorten it')),
  isError: z.boolean().optional(),
  secrets: RunSecrets.optional(),
});

export const AnswerInput = z
  .union([Verdict, ClientResult], 'send {approve, reason?} for an approval, or {output, isError?} with text as output')
  .meta({ id: 'AnswerInput' });
export type AnswerInput = z.infer<typeof AnswerInput>;
