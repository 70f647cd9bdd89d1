import { z } from 'zod';
import { addFile, type Conversation, emptyConversation, textOf } from '../conversation.ts';
import type { Part, TextPart, Tool } from '../types.ts';

const cacheable = { cache_control: z.object({ type: z.literal('ephemeral') }).nullish() };
const text = z.object({ type: z.literal('text'), text: z.string(), ...cacheable });
const file = z.object({
  type: z.enum(['image', 'document']),
  source: z.object({ type: z.enum(['base64', 'text']), media_type: z.string(), data: z.string() }),
  ...cacheable,
});

/** A string stands for one text block. */
const listOf = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value), z.array(item));

const block = z.discriminatedUnion('type', [
  text,
  file,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown(), ...cacheable }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: listOf(z.discriminatedUnion('type', [text, file])).default([]),
    is_error: z.boolean().default(false),
    ...cacheable,
  }),
]);

/** The fields that Bedrock passes on to Claude as they are. */
export const claudeFields = z.object({
  thinking: z.object({ type: z.string(), budget_tokens: z.int().optional() }).optional(),
  output_config: z
    .object({ effort: z.string(), format: z.object({ type: z.literal('json_schema'), schema: z.unknown() }) })
    .partial()
    .optional(),
});

export function claudeSettings(
  { thinking, output_config }: z.infer<typeof claudeFields>,
  maxTokens = Infinity,
): Pick<Conversation, 'effort' | 'outputSchema' | 'violations'> {
  const budget = thinking?.budget_tokens;
  const byType: Record<string, string> = { disabled: 'none', between_tools: 'none', enabled: 'budget' };
  return {
    effort: byType[thinking?.type ?? ''] ?? output_config?.effort,
    outputSchema: output_config?.format?.schema,
    violations: budget !== undefined && (budget < 1024 || budget >= maxTokens) ? [['thinking-budget']] : [],
  };
}

const schema = claudeFields.extend({
  model: z.string(),
  stream: z.boolean().default(false),
  max_tokens: z.int().positive().optional(),
  temperature: z.number().optional(),
  tool_choice: z.object({ type: z.enum(['auto', 'none', 'any', 'tool']) }).optional(),
  tools: z
    .array(z.object({ name: z.string(), description: z.string().default(''), input_schema: z.unknown(), ...cacheable }))
    .default([]),
  system: listOf(text).default([]),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant']), content: listOf(block) })),
  ...cacheable,
});

export function parse(raw: unknown): Conversation {
  const body = schema.parse(raw);
  const conversation = emptyConversation(body.model);
  const mark = (wire: object, target: Tool | Part | undefined) => {
    if ('cache_control' in wire && wire.cache_control) conversation.cachePoints.push(target);
  };

  function toParts(wire: z.infer<typeof block>, inResult: boolean): Part[] {
    switch (wire.type) {
      case 'text':
        return [{ type: 'text', text: wire.text }];
      case 'thinking':
        return [{ type: 'reasoning', text: wire.thinking, signature: wire.signature }];
      case 'tool_use':
        return [{ type: 'call', id: wire.id, name: wire.name, input: wire.input }];
      case 'tool_result': {
        const inner = wire.content.flatMap((item) => toParts(item, true));
        const parts: Part[] = [
          { type: 'result', id: wire.tool_use_id, text: textOf(inner), isError: wire.is_error },
          ...inner.filter(({ type }) => type === 'file'),
        ];
        for (const item of wire.content) mark(item, parts.at(-1));
        return parts;
      }
      default: {
        const { type, media_type: mediaType, data } = wire.source;
        const bytes = Buffer.from(data, type === 'text' ? 'utf8' : 'base64');
        return [addFile(conversation, { mediaType, bytes, inResult })];
      }
    }
  }

  for (const wire of body.tools) {
    const tool = { name: wire.name, description: wire.description, inputSchema: wire.input_schema };
    conversation.tools.push(tool);
    mark(wire, tool);
  }
  for (const wire of body.system) {
    const part: TextPart = { type: 'text', text: wire.text };
    conversation.system.push(part);
    mark(wire, part);
  }
  for (const { role, content } of body.messages) {
    const parts: Part[] = [];
    for (const wire of content) {
      parts.push(...toParts(wire, false));
      mark(wire, parts.at(-1));
    }
    conversation.messages.push({ role, parts });
  }
  // A marker on the request itself stands for one on its last block.
  mark(body, conversation.messages.at(-1)?.parts.at(-1));

  return {
    ...conversation,
    ...claudeSettings(body, body.max_tokens),
    stream: body.stream,
    maxOutputTokens: body.max_tokens,
    temperature: body.temperature,
    forcesTool: body.tool_choice?.type === 'any' || body.tool_choice?.type === 'tool',
  };
}
