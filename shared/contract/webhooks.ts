import * as z from 'zod';
import { openEnum, readOnly, Slug, Timestamp } from './common.ts';
import { fault } from './faults.ts';
import { Run } from './runs.ts';

export const EVENT_TYPES = ['run.ended', 'run.pending'] as const;
export type EventType = (typeof EVENT_TYPES)[number];

const HOUR_SECONDS = 3_600;
const DAY_SECONDS = 24 * HOUR_SECONDS;

export const WEBHOOK_LIMITS = {
  perWorkspace: 64,
  agents: 100,
  bodyBytes: 256 * 1024,
  /** How long a receiver has for its status line. */
  attemptSeconds: 15,
  /** Requests to one webhook at once. */
  slots: 16,
  retrySeconds: DAY_SECONDS,
  /** How long a delivery can be sent again once its retries have ended. */
  keptSeconds: 14 * DAY_SECONDS,
  /** Secrets that sign at once, during rotations. */
  secrets: 5,
} as const;

const ReceiverUrl = z
  .url({ protocol: /^https?$/, error: 'use an http or https URL', abort: true })
  .max(2048)
  .refine(
    (url) => {
      const { username, password } = new URL(url);
      return !username && !password;
    },
    fault('credentials_in_url', 'holds a user name or password, which would be shown; check the signature instead'),
  );

export const WebhookInput = z
  .strictObject({
    url: ReceiverUrl,
    events: z
      .array(z.enum(EVENT_TYPES))
      .min(1, 'is empty; leave it out for every event')
      .optional()
      .meta({ description: `Default: ${EVENT_TYPES.join(' and ')}.` }),
    agents: z
      .array(Slug)
      .min(1, 'is empty; leave it out for every agent')
      .max(WEBHOOK_LIMITS.agents)
      .nullish()
      .meta({ description: 'Only runs whose `agent` or `parent` is one of these. Default: all.' }),
    ...readOnly('id', 'etag', 'createdAt', 'updatedAt'),
  })
  .meta({ id: 'WebhookInput' });
export type WebhookInput = z.infer<typeof WebhookInput>;

export const Webhook = z
  .object({
    id: z.string(),
    url: z.string(),
    events: z.array(openEnum(EVENT_TYPES)),
    agents: z.array(z.string()).nullable(),
    secret: z.string().optional().meta({ description: 'Shown once: when the webhook is created or rotated.' }),
    etag: z.string(),
    createdAt: Timestamp,
    updatedAt: Timestamp,
  })
  .meta({ id: 'Webhook' });
export type Webhook = z.infer<typeof Webhook>;

export const RotationInput = z
  .strictObject({
    overlapSeconds: z
      .int()
      .min(0)
      .max(7 * DAY_SECONDS)
      .default(DAY_SECONDS)
      .meta({ description: 'How long earlier secrets go on signing beside the new one, at most.' }),
  })
  .meta({ id: 'RotationInput' });
export type RotationInput = z.input<typeof RotationInput>;

export const Delivery = z
  .object({
    id: z.string().meta({ description: 'The `webhook-id` of every attempt.' }),
    type: openEnum(EVENT_TYPES),
    thread: z.string(),
    run: z.string(),
    status: openEnum(['retrying', 'failed']),
    attempts: z.int().meta({ description: 'Failed attempts since it was made, or last sent again.' }),
    responseStatus: z.int().nullable().meta({ description: "The receiver's last HTTP status; null if it gave none." }),
    error: z.string(),
    createdAt: Timestamp,
    lastAttemptAt: Timestamp,
    nextAttemptAt: Timestamp.nullable(),
  })
  .meta({ id: 'Delivery', description: 'An event that its webhook has not accepted yet.' });
export type Delivery = z.infer<typeof Delivery>;

export const WebhookEvent = z.object({ type: openEnum(EVENT_TYPES), timestamp: Timestamp, data: Run }).meta({
  id: 'WebhookEvent',
  description: 'What a webhook is sent. For `run.pending`, the call that it announces is the first of `data.pending`.',
});
export type WebhookEvent = z.infer<typeof WebhookEvent>;
