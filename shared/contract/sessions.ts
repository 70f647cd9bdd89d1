import * as z from 'zod';
import { openEnum, Timestamp } from './common.ts';
import { Approver } from './pending.ts';
import { Deliverable, FINAL_STATUSES, FileInfo, Mode, Receipt, Run, RunError, Usage } from './runs.ts';

const session = z.object({
  id: z.string(),
  thread: z.string(),
  mode: Mode,
  parent: z.string().nullable(),
  attachment: z.string().nullable(),
  agent: z.string(),
  parentSession: z.string().nullable().meta({ description: 'The sub-agent session that stands as its parent thread.' }),
  createdAt: Timestamp,
});
export const Session = session.meta({ id: 'Session' });
export type Session = z.infer<typeof Session>;

export const SessionDetail = session
  .extend({
    turns: z.int().meta({ description: 'Turns that it remembers, since the last reset.' }),
    turnsSummarized: z.int(),
    resets: z.int(),
    activeRun: z.string().nullable(),
  })
  .meta({ id: 'SessionDetail' });
export type SessionDetail = z.infer<typeof SessionDetail>;

export const ToolCall = z.object({
  id: z.string(),
  name: z.string(),
  input: z.unknown(),
  waitsFor: openEnum(['approval', 'result']).optional(),
  approver: Approver,
  childRun: z.string().optional(),
  childSession: z.string().optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

const DISCARD_REASONS = ['empty', 'refused', 'broken', 'starved', 'timeout', 'summary', 'probe'] as const;
export type DiscardReason = (typeof DISCARD_REASONS)[number];

const entry = z.object({ seq: z.int(), run: z.string(), at: Timestamp, rewound: Run.shape.rewound });

export const TimelineEntry = z
  .discriminatedUnion('type', [
    entry.extend({ type: z.literal('started'), prompt: z.string(), files: z.array(FileInfo), receipt: Receipt }),
    entry.extend({
      type: z.literal('step'),
      model: z.string(),
      agentVersion: z.int().nullable().meta({ description: 'null: an earlier release took the step.' }),
      text: z.string(),
      reasoning: z.string().nullable(),
      toolCalls: z.array(ToolCall),
      usage: Usage,
      warnings: z.array(z.string()),
    }),
    entry.extend({
      type: z.literal('tool_result'),
      callId: z.string(),
      name: z.string(),
      output: z.string(),
      isError: z.boolean(),
      stopped: z.literal(true).optional().meta({ description: 'The run was stopped before the call had a result.' }),
    }),
    entry
      .extend({
        type: z.literal('answered'),
        callId: z.string(),
        name: z.string(),
        answer: openEnum(['approved', 'denied', 'result']),
        reason: z.string().nullable(),
        keyId: z.string(),
        answeredAt: Timestamp,
        ...ToolCall.pick({ childRun: true, childSession: true }).shape,
      })
      .meta({ description: 'Who answered a call that waited, and when.' }),
    entry.extend({ type: z.literal('deliverable'), ...Deliverable.shape }),
    entry.extend({
      type: z.literal('compacted'),
      method: openEnum(['summarized', 'shortened', 'omitted']),
      summary: z.string().nullable(),
      turns: z.int().meta({ description: 'Turns that this entry summarised or left out.' }),
      detail: z.string(),
      model: z.string().optional(),
      usage: Usage.optional().meta({ description: 'Of the model call that wrote the summary.' }),
    }),
    entry
      .extend({
        type: z.literal('discarded'),
        reason: openEnum(DISCARD_REASONS),
        model: z.string(),
        usage: Usage,
        detail: z.string(),
      })
      .meta({ description: 'A model call that was billed, and whose reply was not kept.' }),
    entry
      .extend({ type: z.literal('withheld'), detail: z.string() })
      .meta({ description: 'Content that a provider refused, and that is no longer sent to the model.' }),
    entry.extend({ type: z.literal('reset') }),
    entry.extend({
      type: z.literal('ended'),
      status: openEnum(FINAL_STATUSES),
      stopReason: z.string(),
      output: z.string().nullable(),
      error: RunError.nullable(),
      warnings: z.array(z.string()),
      receipt: Receipt,
      usage: Usage,
    }),
  ])
  .meta({ id: 'TimelineEntry' });
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const ContextPart = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  FileInfo.extend({ type: z.literal('file') }),
  z.object({ type: z.literal('call'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('result'), id: z.string(), name: z.string(), text: z.string(), isError: z.boolean() }),
]);
export type ContextPart = z.infer<typeof ContextPart>;

export const RunContext = z
  .object({
    run: z.string(),
    receipt: Receipt,
    messages: z.array(z.object({ role: openEnum(['user', 'assistant', 'tool']), content: z.array(ContextPart) })),
  })
  .meta({ id: 'RunContext' });
export type RunContext = z.infer<typeof RunContext>;
