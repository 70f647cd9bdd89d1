/** As much of OpenAI's Chat Completions and Models as the service speaks. A field that is not named here is ignored. */
import * as z from 'zod';
import { OutputSchema, openEnum } from './common.ts';
import { PendingCall } from './pending.ts';

const OWN_TOOLS = 'an agent calls its own tools and attachments on the server, never the caller';

const ChatPart = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    z.object({ type: z.literal('image_url'), image_url: z.object({ url: z.string() }) }),
    z.object({ type: z.literal('file'), file: z.object({ filename: z.string().optional(), file_data: z.string() }) }),
  ],
  'use "text", "image_url" or "file"',
);
export type ChatPart = z.infer<typeof ChatPart>;

const ChatMessage = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: z
    .union([z.string(), z.array(ChatPart)], 'use a string, or parts of the types "text", "image_url" and "file"')
    .nullish(),
});
export type ChatMessage = z.infer<typeof ChatMessage>;

const NoTools = z.array(z.unknown()).max(0, `${OWN_TOOLS}; remove them, or add them to the agent`).nullish();

const ResponseFormat = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('text') }),
    z.object({ type: z.literal('json_object') }),
    z.object({ type: z.literal('json_schema'), json_schema: z.object({ schema: OutputSchema.optional() }) }),
  ],
  'use "text", "json_object" or "json_schema"',
);

export const ChatInput = z
  .object({
    model: z.string().max(256).meta({ description: 'The id of an agent.' }),
    messages: z.array(ChatMessage).min(1),
    stream: z.boolean().nullish(),
    stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
    tools: NoTools,
    functions: NoTools,
    response_format: ResponseFormat.nullish(),
    user: z.unknown().optional().meta({
      description: 'The owner of a thread that this request creates. One that breaks the rule for ids is ignored.',
    }),
  })
  .meta({ id: 'ChatInput', description: 'Other fields, such as those for sampling, are ignored.' });
export type ChatInput = z.infer<typeof ChatInput>;

export const ChatCompletion = z
  .object({
    id: z.string(),
    object: z.literal('chat.completion'),
    created: z.int(),
    model: z.string(),
    choices: z.array(
      z.object({
        index: z.int(),
        message: z.object({ role: z.literal('assistant'), content: z.string(), refusal: z.null() }),
        logprobs: z.null(),
        finish_reason: openEnum(['stop', 'length']),
      }),
    ),
    usage: z.object({
      prompt_tokens: z.int(),
      completion_tokens: z.int(),
      total_tokens: z.int(),
      prompt_tokens_details: z.object({ cached_tokens: z.int() }),
      completion_tokens_details: z.object({ reasoning_tokens: z.int() }),
    }),
    pending: z
      .array(PendingCall)
      .optional()
      .meta({ description: 'Present if the content only says what the run waits for.' }),
    blockedBy: PendingCall.optional(),
  })
  .meta({ id: 'ChatCompletion' });
export type ChatCompletion = z.infer<typeof ChatCompletion>;

export const ChatModel = z
  .object({ id: z.string(), object: z.literal('model'), created: z.int(), owned_by: z.string() })
  .meta({ id: 'ChatModel' });
export type ChatModel = z.infer<typeof ChatModel>;

export const ChatModels = z.object({ object: z.literal('list'), data: z.array(ChatModel) });
