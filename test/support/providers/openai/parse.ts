import { z } from 'zod';
import { addFile, type Conversation, emptyConversation, textOf } from '../conversation.ts';
import { traitsOf } from '../models.ts';
import type { Part } from '../types.ts';

const DATA_URL = /^data:([^;,]+);base64,/;
export const dataUrl = z.string().regex(DATA_URL);

const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image_url'), image_url: z.object({ url: dataUrl }) }),
  z.object({ type: z.literal('file'), file: z.object({ file_data: dataUrl }) }),
]);
const content = z.preprocess(
  (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
  z.array(item),
);
const call = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const tool = z.object({
  name: z.string(),
  description: z.string().default(''),
  parameters: z.unknown().default({ type: 'object' }),
});

const schema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  temperature: z.number().min(0).max(2).optional(),
  reasoning_effort: z.string().optional(),
  response_format: z
    .object({ json_schema: z.object({ name: z.string(), schema: z.unknown(), strict: z.boolean().default(false) }) })
    .optional(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  prompt_cache_key: z.string().max(64).nullish(),
  tools: z
    .array(z.object({ function: tool }))
    .min(1)
    .optional(),
  messages: z.array(
    z.discriminatedUnion('role', [
      z.object({ role: z.enum(['system', 'developer', 'user']), content }),
      z.object({ role: z.literal('tool'), tool_call_id: z.string(), content }),
      z.object({
        role: z.literal('assistant'),
        content: content.nullish(),
        reasoning_content: z.string().nullish(),
        tool_calls: z.array(call).min(1).optional(),
      }),
    ]),
  ),
});

export function addDataUrl(conversation: Conversation, url: string, inResult: boolean): Part {
  const [head = '', mediaType = ''] = DATA_URL.exec(url) ?? [];
  return addFile(conversation, { mediaType, bytes: Buffer.from(url.slice(head.length), 'base64'), inResult });
}

export function parse(raw: unknown): Conversation {
  const body = schema.parse(raw);
  const conversation = emptyConversation(body.model);
  const { messages, system } = conversation;

  function toPart(wire: z.infer<typeof item>, inResult: boolean): Part {
    if (wire.type === 'text') return wire;
    return addDataUrl(conversation, wire.type === 'file' ? wire.file.file_data : wire.image_url.url, inResult);
  }

  for (const [index, wire] of body.messages.entries()) {
    const parts = (wire.content ?? []).map((item) => toPart(item, wire.role === 'tool'));
    if (wire.role === 'assistant') {
      if (wire.reasoning_content) parts.unshift({ type: 'reasoning', text: wire.reasoning_content, signature: '' });
      for (const { id, function: called } of wire.tool_calls ?? []) {
        parts.push({ type: 'call', id, name: called.name, input: parsedOrRaw(called.arguments) });
      }
      messages.push({ role: 'assistant', parts });
    } else if (wire.role === 'tool') {
      if (body.messages[index - 1]?.role !== 'tool') messages.push({ role: 'user', parts: [] });
      const result: Part = { type: 'result', id: wire.tool_call_id, text: textOf(parts), isError: false };
      messages.at(-1)?.parts.push(result, ...parts.filter(({ type }) => type === 'file'));
    } else if (wire.role === 'user') {
      messages.push({ role: 'user', parts });
    } else {
      system.push({ type: 'text', text: textOf(parts) });
    }
  }

  return {
    ...conversation,
    tools: (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
      name,
      description,
      inputSchema: parameters,
    })),
    maxOutputTokens: body.max_completion_tokens ?? body.max_tokens ?? undefined,
    stream: body.stream,
    temperature: body.temperature,
    effort: body.reasoning_effort,
    outputSchema: body.response_format?.json_schema.schema,
    strictOutput: body.response_format?.json_schema.strict,
    violations: body.max_tokens && traitsOf(body.model).prefersResponses ? [['max-tokens-name']] : [],
    wantsUsage: body.stream_options?.include_usage === true,
  };
}

/** To OpenAI, the arguments of an earlier call are any string. */
export function parsedOrRaw(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
