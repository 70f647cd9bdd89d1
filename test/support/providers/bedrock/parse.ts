import { z } from 'zod';
import { claudeFields, claudeSettings } from '../anthropic/parse.ts';
import { addFile, type Conversation, emptyConversation, textOf } from '../conversation.ts';
import type { Part, Tool } from '../types.ts';

export const ROUTE = /^\/model\/([^/]+)\/converse(-stream)?$/;

export const DOCUMENT_TYPES: Record<string, string> = {
  pdf: 'application/pdf',
  csv: 'text/csv',
  html: 'text/html',
  md: 'text/markdown',
  txt: 'text/plain',
  doc: 'application/msword',
  docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  xls: 'application/vnd.ms-excel',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};

/** An AWS union: an object with exactly one of its members set. */
const oneOf = <Members extends z.ZodRawShape>(members: Members) =>
  z
    .strictObject(members)
    .partial()
    .refine((value) => Object.keys(value).length === 1, 'exactly one member must be set');

const cachePoint = z.object({ type: z.literal('default') });
const file = z.object({
  format: z.string(),
  source: z.object({ bytes: z.string() }),
  citations: z.object({ enabled: z.boolean() }).optional(),
});
const content = { text: z.string(), image: file, document: file, video: file };

const block = oneOf({
  ...content,
  cachePoint,
  reasoningContent: z.object({ reasoningText: z.object({ text: z.string(), signature: z.string().default('') }) }),
  toolUse: z.object({ toolUseId: z.string(), name: z.string(), input: z.unknown() }),
  toolResult: z.object({
    toolUseId: z.string(),
    content: z.array(oneOf({ ...content, json: z.unknown() })),
    status: z.enum(['success', 'error']).optional(),
  }),
});

const toolSpec = z.object({
  name: z.string(),
  description: z.string().min(1).optional(),
  inputSchema: z.object({ json: z.unknown() }),
});

const schema = z.object({
  system: z.array(oneOf({ text: z.string(), cachePoint })).default([]),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.array(block) })),
  inferenceConfig: z.object({ maxTokens: z.int().positive(), temperature: z.number() }).partial().optional(),
  additionalModelRequestFields: claudeFields.default({}),
  toolConfig: z
    .object({
      tools: z.array(oneOf({ toolSpec, cachePoint })).min(1),
      toolChoice: oneOf({ auto: z.object(), any: z.object(), tool: z.object() }).optional(),
    })
    .optional(),
});

export function parse(raw: unknown, path: string): Conversation {
  const body = schema.parse(raw);
  const conversation = emptyConversation(decodeURIComponent(ROUTE.exec(path)?.[1] ?? ''));
  let wantsCitations = false;

  function toParts(wire: z.infer<typeof block> & { json?: unknown }, inResult = false): Part[] {
    const { text, json, reasoningContent, toolUse, toolResult, image, document, video } = wire;
    const toFile = (mediaType: string, { source }: z.infer<typeof file>) => [
      addFile(conversation, { mediaType, bytes: Buffer.from(source.bytes, 'base64'), inResult }),
    ];
    if (image) return toFile(`image/${image.format}`, image);
    if (video) return toFile(`video/${video.format}`, video);
    if (document) {
      const parts = toFile(DOCUMENT_TYPES[document.format] ?? document.format, document);
      if (document.citations?.enabled) wantsCitations = true;
      else for (const part of parts) part.textOnly = true;
      return parts;
    }
    if (reasoningContent) return [{ type: 'reasoning', ...reasoningContent.reasoningText }];
    if (toolUse) return [{ type: 'call', id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input }];
    if (!toolResult) return [{ type: 'text', text: text ?? JSON.stringify(json) }];
    const inner = toolResult.content.flatMap((item) => toParts(item, true));
    return [
      { type: 'result', id: toolResult.toolUseId, text: textOf(inner), isError: toolResult.status === 'error' },
      ...inner.filter(({ type }) => type === 'file'),
    ];
  }

  /** A cache point is a block of its own, and marks whatever came before it. */
  let previous: Tool | Part | undefined;
  function collect<Wire extends { cachePoint?: unknown }, Item extends Tool | Part>(
    list: Wire[],
    convert: (wire: Wire) => Item[],
  ): Item[] {
    return list.flatMap((wire) => {
      if (wire.cachePoint) conversation.cachePoints.push(previous);
      const items = wire.cachePoint ? [] : convert(wire);
      previous = items.at(-1) ?? previous;
      return items;
    });
  }

  const choice = body.toolConfig?.toolChoice;
  return {
    ...conversation,
    tools: collect(body.toolConfig?.tools ?? [], ({ toolSpec: spec }) =>
      spec ? [{ name: spec.name, description: spec.description ?? '', inputSchema: spec.inputSchema.json }] : [],
    ),
    system: collect(body.system, ({ text = '' }) => [{ type: 'text' as const, text }]),
    messages: body.messages.map(({ role, content }) => ({ role, parts: collect(content, toParts) })),
    ...claudeSettings(body.additionalModelRequestFields, body.inferenceConfig?.maxTokens),
    wantsCitations,
    stream: path.endsWith('-stream'),
    maxOutputTokens: body.inferenceConfig?.maxTokens,
    temperature: body.inferenceConfig?.temperature,
    forcesTool: Boolean(choice?.any ?? choice?.tool),
  };
}
