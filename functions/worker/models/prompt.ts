import type { LanguageModelV4FunctionTool, LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import { isBlank } from '../../../shared/contract/text.ts';
import { type Part, type ToolSpec, wellFormed } from '../../../shared/session/context.ts';
import type { ModelRequest } from './types.ts';

async function convert(part: Part, readFile: ModelRequest['readFile']): Promise<object> {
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
export async function toPrompt({ system, messages, readFile }: ModelRequest): Promise<LanguageModelV4Prompt> {
  const prompt: LanguageModelV4Prompt = isBlank(system) ? [] : [{ role: 'system', content: system.toWellFormed() }];
  for (const { role, content } of messages) {
    const parts = await Promise.all(content.map((part) => convert(part, readFile)));
    prompt.push({ role, content: parts } as LanguageModelV4Message);
  }
  return prompt;
}

export function toTools(tools: ToolSpec[]): LanguageModelV4FunctionTool[] {
  return wellFormed(tools).map((tool) => ({
    type: 'function',
    ...tool,
    // A schema may leave these two out, but providers refuse one that does.
    inputSchema: { type: 'object', properties: {}, ...tool.inputSchema },
  }));
}

/** Puts a word of the assistant's between tools' results and a user's message, such as one with a tool's images. */
export function withResultsApart(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  const between: LanguageModelV4Message = {
    role: 'assistant',
    content: [{ type: 'text', text: '[Results received.]' }],
  };
  return prompt.flatMap((message, index) =>
    message.role === 'user' && prompt[index - 1]?.role === 'tool' ? [between, message] : [message],
  );
}
