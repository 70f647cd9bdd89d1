import type { LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { ProviderOptions } from '../../../shared/session/entries.ts';
import type { Reply, ReplyPart, Written } from './types.ts';

/** A signature arrives on any of a block's events, sometimes in pieces of its own. */
function merged(earlier: ProviderOptions | undefined, added: ProviderOptions | undefined): ProviderOptions | undefined {
  if (!added) return earlier;
  const entries = Object.entries(added).map(([provider, fields]) => [provider, { ...earlier?.[provider], ...fields }]);
  return { ...earlier, ...Object.fromEntries(entries) };
}

/** Reasons that the AI SDK does not know, and that do not mean a whole reply. */
const GAVE_UP = /error|abort|malformed|insufficient/i;

function finished(
  parts: ReplyPart[],
  { finishReason, usage }: Extract<LanguageModelV4StreamPart, { type: 'finish' }>,
): Reply {
  const { unified, raw = '' } = finishReason;
  if (/context_window/.test(raw)) throw new Error('The reply ran past the context window');
  if (unified === 'error' || unified === 'interrupted') throw new Error('The stream broke off');
  if (GAVE_UP.test(raw)) throw new Error(`The reply was given up: ${raw}`);
  let finish: Reply['finish'] = 'done';
  if (unified === 'length') finish = 'length';
  else if (unified === 'content-filter' || raw.startsWith('content_filter')) finish = 'refusal';
  return {
    parts: parts.filter((part) => part.type === 'call' || part.text || part.options),
    finish,
    warnings: [],
    usage: {
      inputTokens: usage.inputTokens.total ?? 0,
      cachedInputTokens: usage.inputTokens.cacheRead ?? 0,
      cacheWriteTokens: usage.inputTokens.cacheWrite ?? 0,
      outputTokens: usage.outputTokens.total ?? 0,
      reasoningTokens: usage.outputTokens.reasoning ?? 0,
    },
  };
}

/** Gathers a streamed reply. It throws unless the provider has said that the reply is whole. */
export async function readReply(
  stream: AsyncIterable<LanguageModelV4StreamPart>,
  onText?: (delta: string) => void,
): Promise<Reply> {
  const parts: ReplyPart[] = [];
  const open = new Map<string, Written>();
  for await (const event of stream) {
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning';
        const key = type + event.id;
        const block = open.get(key) ?? { type, text: '' };
        if (!open.has(key)) parts.push(block);
        if (event.type.endsWith('end')) open.delete(key);
        else open.set(key, block);
        block.options = merged(block.options, event.providerMetadata);
        if ('delta' in event) block.text += event.delta;
        if (event.type === 'text-delta') onText?.(event.delta);
        break;
      }
      case 'tool-call':
        parts.push({
          type: 'call',
          id: event.toolCallId,
          name: event.toolName,
          input: event.input,
          options: event.providerMetadata,
        });
        break;
      case 'error':
        if (parts.length === 0 && /without a finish reason/.test(String(event.error))) {
          throw new Error('It sent no reply as events; the server must honour "stream": true');
        }
        throw event.error;
      case 'finish':
        return finished(parts, event);
    }
  }
  throw new Error('The stream broke off');
}
