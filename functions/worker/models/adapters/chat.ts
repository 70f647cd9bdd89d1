import type { LanguageModelV4Message, LanguageModelV4Prompt, SharedV4ProviderOptions } from '@ai-sdk/provider';
import type { Retreat } from '../retreats.ts';
import type { ModelRequest } from '../types.ts';
import type { Adapter, Attempt } from './adapter.ts';
import { type Extras, extrasOf, watchChat } from './chat-extras.ts';
import { constrainedOutput, openaiKind } from './openai.ts';

const DEMANDED = /passed back|missing|is required|preserved/i;

function storedExtras({ messages }: ModelRequest): Extras[] {
  return messages.flatMap(({ content }) =>
    content.flatMap((part) => ('options' in part && extrasOf(part.options)) || []),
  );
}

/** OpenAI's reasoning models want `max_completion_tokens`, which many other servers do not know. */
const COMPLETION_TOKENS: Retreat = {
  name: 'max_tokens',
  cures: (said) =>
    /use .?max_completion_tokens/i.test(said) || /max_tokens.*not supported.*max_completion_tokens/is.test(said),
};
const NO_STREAM_OPTIONS: Retreat = {
  name: 'stream_options',
  cures: (said) => /stream_options|include_usage/.test(said),
};
/** Some servers refuse an assistant's message that has reasoning, and others one that has none. */
const ALWAYS_REASONING: Retreat = {
  name: 'no reasoning_content',
  cures: (said) => said.includes('reasoning_content') && DEMANDED.test(said),
};
const NO_REASONING: Retreat = {
  name: 'reasoning_content',
  cures: (said) => /reasoning_content|messages\W.*\Wreasoning\b/s.test(said) && !DEMANDED.test(said),
};
/** Behind a router, Claude refuses a signature once anything before it has changed. */
const NO_STALE_EXTRAS: Retreat = {
  name: 'stale extras',
  scope: (request) => storedExtras(request).some(({ message }) => message) || undefined,
  cures: (said) => /signature|encrypted/i.test(said) && !DEMANDED.test(said),
};
/** A server may add a field to its replies, or give a call an id, that it does not take in a request. */
const NO_EXTRAS: Retreat = {
  name: 'extras',
  cures: (said, request) =>
    !DEMANDED.test(said) &&
    storedExtras(request).some(
      ({ id, call, message }) =>
        (id !== undefined && /(\b|_)id\b/.test(said)) ||
        Object.keys({ ...call, ...message }).some((name) => said.includes(name)),
    ),
};

/** The AI SDK copies these into the message or the call as they are. */
function fields(added: object): SharedV4ProviderOptions {
  return { openaiCompatible: { ...added } };
}

/** Gives the server back what it handed out with each of its replies. Another model is sent none of that. */
function withExtras({ id: model, options, retreats }: Attempt): LanguageModelV4Prompt {
  const own = (part: { providerOptions?: SharedV4ProviderOptions }): Extras | undefined => {
    const extras = extrasOf(part.providerOptions);
    return extras?.model === model && !retreats.has(NO_EXTRAS) ? extras : undefined;
  };
  const serverIds = new Map<string, string>();

  return options.prompt.map((message): LanguageModelV4Message => {
    if (message.role === 'tool') {
      const content = message.content.map((part) =>
        part.type === 'tool-result' ? { ...part, toolCallId: serverIds.get(part.toolCallId) ?? part.toolCallId } : part,
      );
      return { ...message, content };
    }
    if (message.role !== 'assistant') return message;

    const content = message.content.map((part) => {
      const extras = own(part);
      if (part.type !== 'tool-call' || !extras) return part;
      const toolCallId = extras.id ?? part.toolCallId;
      serverIds.set(part.toolCallId, toolCallId);
      return { ...part, toolCallId, providerOptions: fields(extras.call ?? {}) };
    });

    // The history leaves out a step's reasoning once it is stale.
    const thoughts = message.content.filter((part) => part.type === 'reasoning');
    const keepsExtras = thoughts.length > 0 || !retreats.has(NO_STALE_EXTRAS);
    const added: Record<string, unknown> = { reasoning_content: undefined };
    if (keepsExtras) Object.assign(added, ...message.content.map((part) => own(part)?.message));

    const reasoning = thoughts.map(({ text }) => text).join('');
    if (retreats.has(ALWAYS_REASONING)) added.reasoning_content = reasoning || '[Left out.]';
    else if (reasoning && !retreats.has(NO_REASONING)) {
      added[thoughts.map((part) => own(part)?.reasoningField).find(Boolean) ?? 'reasoning_content'] = reasoning;
    }
    return { ...message, content, providerOptions: fields(added) };
  });
}

/** Chat Completions, which nearly every server and router speaks, each with an accent of its own. */
export const chat: Adapter = {
  async prepare(attempt) {
    const { id, request, retreats, settings, key: apiKey } = attempt;
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    const { fetch, amend } = watchChat(id, attempt.fetch);
    const { responseFormat, strictJsonSchema } = constrainedOutput(attempt);
    const limitField = retreats.has(COMPLETION_TOKENS) ? 'max_completion_tokens' : 'max_tokens';
    return {
      model: createOpenAICompatible({
        name: 'openai',
        baseURL: settings.openai?.baseUrl ?? '',
        apiKey,
        fetch,
        includeUsage: !retreats.has(NO_STREAM_OPTIONS),
        supportsStructuredOutputs: true,
        transformRequestBody: ({ max_tokens, ...body }) => ({ ...body, [limitField]: max_tokens }),
      }).chatModel(id),
      options: {
        ...attempt.options,
        prompt: withExtras(attempt),
        reasoning: request.reasoningEffort,
        responseFormat,
        providerOptions: { openai: { strictJsonSchema } },
      },
      amend,
    };
  },

  kindOf: (error) => (error.words.includes('v1/responses') ? 'refused' : openaiKind(error)),

  remedyFor: ({ words }) =>
    /v1\/responses|Responses API/i.test(words)
      ? 'This model needs the Responses API. The operator must set SUBTHREAD_OPENAI_API=responses, or the prop openaiApi.'
      : undefined,

  retreats: [COMPLETION_TOKENS, NO_STREAM_OPTIONS, ALWAYS_REASONING, NO_REASONING, NO_STALE_EXTRAS, NO_EXTRAS],
};
