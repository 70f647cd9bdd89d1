/** Span attributes, by OpenTelemetry's semantic conventions for generative AI. */
import type { Usage } from '../../../shared/contract/runs.ts';
import { clip } from '../../../shared/contract/text.ts';
import { splitModel } from '../../../shared/runtime/providers.ts';
import type { StepPart } from '../../../shared/session/entries.ts';

export type Attributes = Record<string, string | number | boolean | undefined>;

/** The most of one text that is exported. Collectors refuse large requests. */
const TEXT_BYTES = 32 * 1024;
/** Past this, a reply's further parts are left out. Each of its calls still has a span. */
const MESSAGE_BYTES = 4 * TEXT_BYTES;

export function bounded(text: string): string {
  return clip(text, TEXT_BYTES);
}

export function modelAttributes(model: string): Attributes {
  const { provider, id } = splitModel(model);
  return { 'gen_ai.provider.name': provider === 'bedrock' ? 'aws.bedrock' : provider, 'gen_ai.request.model': id };
}

export function usageAttributes(usage: Usage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedInputTokens,
    'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
  };
}

export function inputMessages(prompt: string): Attributes {
  const parts = [{ type: 'text', content: bounded(prompt) }];
  return { 'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts }]) };
}

function messagePart(part: StepPart): object {
  if (part.type !== 'call') return { type: part.type, content: bounded(part.text) };
  const json = JSON.stringify(part.input);
  const cut = bounded(json);
  return { type: 'tool_call', id: part.id, name: part.name, arguments: cut === json ? part.input : cut };
}

export function outputMessages(reply: StepPart[], finishReason: string): Attributes {
  const parts: object[] = [];
  let bytes = 0;
  for (const part of reply) {
    if (bytes > MESSAGE_BYTES) {
      parts.push({ type: 'text', content: '…' });
      break;
    }
    parts.push(messagePart(part));
    bytes += Buffer.byteLength(JSON.stringify(parts.at(-1)));
  }
  return { 'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts, finish_reason: finishReason }]) };
}
