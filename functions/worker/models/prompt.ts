import type { LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import { isBlank } from '../../../shared/contract/text.ts';
import type { Message, Part } from '../../../shared/session/context.ts';
import type { ReadFile } from './types.ts';

/** Each provider reads its own key and passes over the other. OpenAI's servers cache unasked. */
const CACHE_POINT = {
  anthropic: { cacheControl: { type: 'ephemeral' } },
  bedrock: { cachePoint: { type: 'default' } },
};

async function convert(part: Part, readFile: ReadFile): Promise<object> {
  switch (part.type) {
    case 'file': {
      const mediaType = part.mediaType.replace(/\s*;.*/, '').toLowerCase();
      // Bedrock takes few characters in a document's name, and no name twice. The text before the file has the real one.
      return { type: 'file', mediaType, data: { type: 'data', data: await readFile(part) } };
    }
    case 'call':
      return {
        type: 'tool-call',
        toolCallId: part.id,
        toolName: part.name,
        input: part.input,
        providerOptions: part.options,
      };
    case 'result': {
      const output = { type: part.isError ? 'error-text' : 'text', value: part.text };
      return { type: 'tool-result', toolCallId: part.id, toolName: part.name, output };
    }
    default:
      return { type: part.type, text: part.text, providerOptions: part.options };
  }
}

/** The history in the AI SDK's form. */
export async function toPrompt(
  system: string,
  messages: Message[],
  readFile: ReadFile,
): Promise<LanguageModelV4Prompt> {
  const prompt: LanguageModelV4Prompt = isBlank(system) ? [] : [{ role: 'system', content: system.toWellFormed() }];
  for (const { role, content } of messages) {
    const parts = await Promise.all(content.map((part) => convert(part, readFile)));
    prompt.push({ role, content: parts } as LanguageModelV4Message);
  }
  return prompt;
}

/** Marks the instructions, the end of the request before this one (to be read), and the end of this (to be written). */
export function withCachePoints(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  const previousEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1;
  return prompt.map((message, index) =>
    message.role === 'system' || index === previousEnd || index === prompt.length - 1
      ? { ...message, providerOptions: CACHE_POINT }
      : message,
  );
}
