import type { Violation } from './rules.ts';
import type { FilePart, Json, Message, ModelRequest, Part, TextPart, Tool } from './types.ts';

/** A request in neutral form. What only the rules and the cache need is kept beside the parts, by identity. */
export interface Conversation {
  model: string;
  system: TextPart[];
  tools: Tool[];
  messages: Message[];
  maxOutputTokens?: number | undefined;
  temperature?: number | undefined;
  effort?: string | undefined;
  outputSchema?: Json;
  strictOutput?: boolean | undefined;
  stream: boolean;
  forcesTool?: boolean;
  wantsUsage?: boolean;
  wantsEncryptedReasoning?: boolean;
  wantsCitations?: boolean;
  /** Broken rules that show only in the provider's own format. */
  violations: Violation[];
  /** The tool or part that each cache point follows. */
  cachePoints: (Tool | Part | undefined)[];
  files: Map<Part, { bytes: Buffer; inResult: boolean }>;
}

export function emptyConversation(model: string): Conversation {
  return {
    model,
    stream: true,
    violations: [],
    system: [],
    tools: [],
    messages: [],
    cachePoints: [],
    files: new Map(),
  };
}

export function addFile(
  conversation: Conversation,
  { mediaType, bytes, inResult }: { mediaType: string; bytes: Buffer; inResult: boolean },
): FilePart {
  const part: FilePart = { type: 'file', mediaType, size: bytes.length };
  conversation.files.set(part, { bytes, inResult });
  return part;
}

export function textOf(parts: Part[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
}

export function contentOf(part: Part): string {
  if (part.type === 'call') return `${part.name} ${JSON.stringify(part.input)}`;
  return part.type === 'file' ? `[${part.mediaType}]` : part.text;
}

type Arrival = Pick<ModelRequest, 'inputTokens' | 'cachedInputTokens' | 'headers' | 'body' | 'raw' | 'signal'>;

export function toRequest(conversation: Conversation, arrival: Arrival): ModelRequest {
  const { model, tools, messages, maxOutputTokens, temperature, effort, outputSchema, stream } = conversation;
  const system = textOf(conversation.system);
  const prompts = messages.flatMap(({ role, parts }) => (role === 'user' && textOf(parts)) || []);
  // Claude gets results and the prompt or images after them as one message and OpenAI as two; both must read alike.
  const last = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ parts }) => parts);
  const results = textOf(last) ? [] : last.filter((part) => part.type === 'result');
  return {
    ...arrival,
    model,
    system,
    tools,
    messages,
    maxOutputTokens,
    temperature,
    effort,
    outputSchema,
    stream,
    prompts,
    prompt: prompts.at(-1) ?? '',
    results,
    get text() {
      return [system, ...messages.flatMap(({ parts }) => parts.map(contentOf))].join('\n');
    },
  };
}
