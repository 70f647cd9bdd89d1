import * as z from 'zod';
import {
  FileName,
  JsonObject,
  MediaType,
  Metadata,
  OpaqueId,
  OutputSchema,
  openEnum,
  Slug,
  Text,
  Timestamp,
  tooLarge,
} from './common.ts';
import { LIMITS } from './limits.ts';
import { PendingCall } from './pending.ts';
import { RunSecrets } from './secrets.ts';
import { byteLength } from './text.ts';
import { OwnerId } from './threads.ts';

export const FINAL_STATUSES = ['completed', 'incomplete', 'failed', 'cancelled'] as const;
export const RUN_STATUSES = ['queued', 'running', 'waiting', ...FINAL_STATUSES] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];
export type FinalStatus = (typeof FINAL_STATUSES)[number];

export function isFinal(status: RunStatus): status is FinalStatus {
  return (FINAL_STATUSES as readonly string[]).includes(status);
}

export const Prompt = Text.refine(
  (prompt) => byteLength(prompt) <= LIMITS.promptBytes,
  tooLarge('is over 1 MiB; shorten it, or send the bulk in "files"'),
);

export const InlineFile = z.strictObject({
  name: FileName,
  mediaType: MediaType,
  data: z.base64('use base64, with its padding and no line breaks'),
});
export type InlineFile = z.infer<typeof InlineFile>;

export const FileReference = z.strictObject({ session: OpaqueId, name: FileName, version: z.int().min(1).optional() });
export type FileReference = z.infer<typeof FileReference>;

const UploadedFile = z.strictObject({ id: OpaqueId });

export const FileInput = z.union([InlineFile, FileReference, UploadedFile], {
  error: 'use {name, mediaType, data} with base64 data, {id} of an upload, or {session, name, version?}',
});
export type FileInput = z.infer<typeof FileInput>;

const runInput = {
  prompt: Prompt,
  files: z.array(FileInput).max(LIMITS.files).optional(),
  metadata: Metadata.optional(),
  owner: OwnerId.optional(),
  secrets: RunSecrets.optional(),
  outputSchema: OutputSchema.optional(),
  stream: z.boolean().optional().meta({ description: 'Keep text deltas from the first token, for `/events`.' }),
};

export const DelegationInput = z
  .strictObject({ parent: Slug, attachment: Slug, ...runInput })
  .meta({ id: 'DelegationInput' });
export type DelegationInput = z.infer<typeof DelegationInput>;

export const MessageInput = z.strictObject({ agent: Slug, ...runInput }).meta({ id: 'MessageInput' });
export type MessageInput = z.infer<typeof MessageInput>;

export const Usage = z
  .object({
    inputTokens: z.int(),
    cachedInputTokens: z.int(),
    cacheWriteTokens: z.int(),
    outputTokens: z.int(),
    reasoningTokens: z.int(),
  })
  .meta({
    id: 'Usage',
    description: '`inputTokens` includes those read from and written to the cache, and `outputTokens` the reasoning.',
  });
export type Usage = z.infer<typeof Usage>;

export const RunError = z
  .object({ code: z.string(), detail: z.string(), retryable: z.boolean() })
  .meta({ id: 'RunError' });
export type RunError = z.infer<typeof RunError>;

const REASONS = ['resumed', 'first_call', 'switched_on', 'isolated', 'reset'] as const;
export type Reason = (typeof REASONS)[number];

export const Mode = openEnum(['shared', 'isolated', 'root']);
export type Mode = z.infer<typeof Mode>;

export const Receipt = z
  .object({
    id: z.string(),
    mode: Mode,
    turn: z.int().nullable(),
    resumed: z.boolean().nullable(),
    reason: openEnum(REASONS).nullable(),
    turnsSent: z.int().nullable().meta({ description: 'Earlier turns that the first step was sent word for word.' }),
    turnsSummarized: z.int().nullable().meta({ description: 'Earlier turns that it was sent as a summary.' }),
    turnsOmitted: z.int().optional().meta({ description: 'Earlier turns that it was not sent. Absent when none.' }),
    remembered: z
      .boolean()
      .nullable()
      .meta({ description: 'Whether later runs will know of this one. Null until it ends.' }),
  })
  .meta({
    id: 'Receipt',
    description: 'What the run remembered, and why. Only `id` and `mode` are known while queued.',
  });
export type Receipt = z.infer<typeof Receipt>;

export const FileInfo = z.object({ name: z.string(), mediaType: z.string(), size: z.int() });

export const RunFile = FileInfo.extend({ url: z.string() }).meta({ id: 'RunFile' });
export type RunFile = z.infer<typeof RunFile>;

export const Deliverable = FileInfo.extend({ version: z.int(), url: z.string() }).meta({ id: 'Deliverable' });
export type Deliverable = z.infer<typeof Deliverable>;

export const TreeDeliverable = Deliverable.extend({ run: z.string(), session: z.string() }).meta({
  id: 'TreeDeliverable',
});
export type TreeDeliverable = z.infer<typeof TreeDeliverable>;

const RUN_KINDS = ['delegation', 'message', 'reset'] as const;
export type RunKind = (typeof RUN_KINDS)[number];

export const Run = z
  .object({
    id: z.string(),
    kind: openEnum(RUN_KINDS),
    thread: z.string(),
    owner: z.string().nullable(),
    parent: z.string().nullable(),
    attachment: z.string().nullable(),
    agent: z.string(),
    parentRun: z.string().nullable(),
    prompt: z.string(),
    files: z.array(RunFile),
    metadata: JsonObject,
    status: openEnum(RUN_STATUSES),
    rewound: z.literal(true).optional().meta({ description: 'A rewind has undone it: no session remembers it.' }),
    stopReason: z.string().nullable().meta({ description: '`end`, `cancelled`, `error`, or the name of a limit.' }),
    output: z.string().nullable(),
    object: z.unknown().optional().meta({ description: 'With an `outputSchema`, once completed: the valid answer.' }),
    truncated: z
      .array(
        openEnum([
          'prompt',
          'output',
          'object',
          'pending',
          'blockedBy',
          'deliverables',
          'treeDeliverables',
          'warnings',
        ]),
      )
      .optional()
      .meta({ description: 'Fields that were cut to fit this answer; the timeline has them whole. Absent when none.' }),
    error: RunError.nullable(),
    retrying: z.object({ code: z.string(), since: Timestamp }).optional().meta({
      description: 'Only while a step whose model call has failed is tried again. `code` is that of a `RunError`.',
    }),
    warnings: z.array(z.string()).meta({ description: 'What was cut, withheld or could not be read.' }),
    pending: z
      .array(PendingCall)
      .meta({ description: 'The calls of this run, and of all under it, that wait for an answer.' }),
    blockedBy: PendingCall.optional().meta({
      description: 'Only with `until=blocked`: a call of an earlier, paused run that this one waits behind.',
    }),
    session: Receipt,
    deliverables: z.array(Deliverable),
    treeDeliverables: z
      .array(TreeDeliverable)
      .optional()
      .meta({ description: 'With children: its own deliverables, and the latest version of each of theirs.' }),
    usage: Usage,
    treeUsage: Usage.optional().meta({ description: 'With children: its own usage and all of theirs.' }),
    createdAt: Timestamp,
    startedAt: Timestamp.nullable(),
    endedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

export const WaitQuery = z.strictObject({
  wait: z.coerce
    .number()
    .min(0)
    .max(LIMITS.waitSeconds)
    .default(0)
    .meta({ description: 'Seconds to wait for the end.' }),
  until: z.enum(['end', 'pending', 'blocked']).optional().meta({
    description:
      '`pending`: also answer once a call waits. `blocked`: that, or once the run waits behind a paused one.',
  }),
});
