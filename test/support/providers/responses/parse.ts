import { z } from 'zod';
import { type Conversation, emptyConversation, textOf } from '../conversation.ts';
import { addDataUrl, dataUrl, parsedOrRaw } from '../openai/parse.ts';
import type { Message, Part } from '../types.ts';

const piece = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
  z.object({ type: z.literal('input_image'), image_url: dataUrl }),
  z.object({ type: z.literal('input_file'), filename: z.string(), file_data: dataUrl }),
]);
const content = z.preprocess(
  (value) => (typeof value === 'string' ? [{ type: 'input_text', text: value }] : value),
  z.array(piece),
);
const id = z.string().optional();

const item = z.preprocess(
  (value) => ({ type: 'message', ...(value as object) }),
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('message'), id, role: z.enum(['system', 'developer', 'user', 'assistant']), content }),
    z.object({ type: z.literal('function_call'), id, call_id: z.string(), name: z.string(), arguments: z.string() }),
    z.object({ type: z.literal('function_call_output'), id, call_id: z.string(), output: content }),
    z.object({
      type: z.literal('reasoning'),
      id,
      encrypted_content: z.string().nullish(),
      summary: z.array(z.object({ type: z.literal('summary_text'), text: z.string() })),
    }),
    z.object({ type: z.literal('item_reference'), id }),
  ]),
);

const tool = z.object({
  type: z.literal('function'),
  name: z.string(),
  description: z.string().default(''),
  parameters: z.unknown(),
  // Left out, this means true, and the model would then fill in every optional field.
  strict: z.literal(false),
});

/** Unknown fields are refused. The stand-in stores nothing, so it takes only requests that ask for no storage. */
const schema = z.strictObject({
  model: z.string(),
  stream: z.boolean().default(false),
  store: z.literal(false),
  include: z.array(z.literal('reasoning.encrypted_content')).default([]),
  max_output_tokens: z.int().min(16).optional(),
  temperature: z.number().min(0).max(2).optional(),
  reasoning: z.object({ effort: z.string().optional() }).optional(),
  text: z.object({ format: z.object({ name: z.string(), schema: z.unknown(), strict: z.boolean() }) }).optional(),
  prompt_cache_key: z.string().max(64).optional(),
  tool_choice: z.unknown().optional(),
  tools: z.array(tool).default([]),
  input: z.array(item),
});

export function parse(raw: unknown): Conversation {
  const body = schema.parse(raw);
  const conversation = emptyConversation(body.model);
  const { messages, system, violations } = conversation;

  const toParts = (pieces: z.infer<typeof content>): Part[] =>
    pieces.map((wire) =>
      'text' in wire
        ? { type: 'text', text: wire.text }
        : addDataUrl(conversation, wire.type === 'input_file' ? wire.file_data : wire.image_url, false),
    );
  /** The items of one reply make one message, and so do the results of its calls. */
  function add(role: Message['role'], parts: Part[], joins: boolean) {
    const last = messages.at(-1);
    if (joins && last?.role === role) last.parts.push(...parts);
    else messages.push({ role, parts });
  }

  for (const [index, wire] of body.input.entries()) {
    const at = `input.${index}`;
    const hasReasoned = messages.at(-1)?.parts.some(({ type }) => type === 'reasoning');
    if (wire.type === 'item_reference') {
      violations.push(['stored-item', at, wire.id]);
    } else if (wire.type === 'reasoning') {
      const next = body.input[index + 1];
      if (!wire.encrypted_content) violations.push(['stored-item', at, wire.id]);
      if (!next || (next.type === 'message' && next.role !== 'assistant')) {
        violations.push(['reasoning-without-item', at, wire.id]);
      }
      const text = wire.summary.map((summary) => summary.text).join('');
      add('assistant', [{ type: 'reasoning', text, signature: wire.encrypted_content ?? '' }], true);
    } else if (wire.type === 'function_call_output') {
      const result: Part = { type: 'result', id: wire.call_id, text: textOf(toParts(wire.output)), isError: false };
      add('user', [result], true);
    } else if (wire.type === 'function_call' || wire.role === 'assistant') {
      if (wire.id && !hasReasoned) violations.push(['item-without-reasoning', at, wire.id]);
      const parts: Part[] =
        wire.type === 'function_call'
          ? [{ type: 'call', id: wire.call_id, name: wire.name, input: parsedOrRaw(wire.arguments) }]
          : toParts(wire.content);
      add('assistant', parts, true);
    } else if (wire.role === 'user') {
      add('user', toParts(wire.content), false);
    } else {
      system.push({ type: 'text', text: textOf(toParts(wire.content)) });
    }
  }

  return {
    ...conversation,
    tools: body.tools.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters })),
    stream: body.stream,
    maxOutputTokens: body.max_output_tokens,
    temperature: body.temperature,
    effort: body.reasoning?.effort,
    outputSchema: body.text?.format.schema,
    strictOutput: body.text?.format.strict,
    wantsEncryptedReasoning: body.include.length > 0,
  };
}
