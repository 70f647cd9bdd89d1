import type { LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';
import { emptyConversation } from '../../support/providers/conversation.ts';
import { firstBrokenRule } from '../../support/providers/rules.ts';
import type { Json, Message, Part } from '../../support/providers/types.ts';
import { END } from '../workloads/tasks.ts';

/** A provider that enforces every rule that any of the three does. */
const STRICTEST = {
  wording: new Proxy({}, { get: (_, rule) => (at: string) => `${String(rule)} at ${at}` }),
  toolCallId: { legal: /^[\w-]{1,40}$/ },
};

export function textsOf({ content }: LanguageModelV4Message): string[] {
  return (content as Json[]).flatMap((part) => (part.type === 'text' ? part.text : []));
}

function neutral(part: Json): Part {
  if (part.type === 'tool-call') return { type: 'call', id: part.toolCallId, name: part.toolName, input: part.input };
  if (part.type !== 'tool-result') return part;
  return { type: 'result', id: part.toolCallId, text: part.output.value, isError: part.output.type !== 'text' };
}

/** Whether a tool's reply has lost its end, with nothing in its place that tells the model so. */
export function silentCut({ prompt }: LanguageModelV4CallOptions): boolean {
  const results = prompt.flatMap(({ role, content }) => (role === 'tool' ? content.map(neutral) : []));
  return results.some(({ text }: Json) => text.startsWith('Found') && !text.endsWith(END) && !text.includes('[Cut'));
}

/** Holds a request to the rules of the providers' stand-ins. */
export function brokenRule({ prompt, tools, maxOutputTokens }: LanguageModelV4CallOptions): string | undefined {
  const messages = prompt
    .filter(({ role }) => role !== 'system')
    .map(
      ({ role, content }): Message => ({
        role: role === 'assistant' ? role : 'user',
        parts: (content as Json[]).map(neutral),
      }),
    );
  const conversation = { ...emptyConversation('simulated'), messages, tools, maxOutputTokens };
  return firstBrokenRule({ dialect: STRICTEST, conversation, stale: new Set(), media: false, wellFormed: true })
    ?.message;
}
