import type { LanguageModelV4Message } from '@ai-sdk/provider';
import { isJsonObject } from '../../../../shared/contract/json.ts';
import type { Retreat } from '../retreats.ts';
import type { Adapter, Events } from './adapter.ts';
import { type Fields, mending, numbersOnly } from './mending.ts';
import { constrainedOutput, openaiKind } from './openai.ts';

const LEAST_OUTPUT_TOKENS = 16;

const NO_ENCRYPTED_REASONING: Retreat = {
  name: 'encrypted reasoning',
  cures: (said) => /encrypted content is not supported|reasoning\.encrypted_content|\binclude\b/i.test(said),
};

/** Nothing is stored at the provider, so it would not know a reasoning item by its id alone. */
function withoutUnreadableReasoning(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== 'assistant') return message;
  // An item with several summaries is several parts, of which only the last need have the encrypted content.
  const encrypted = message.content.flatMap(({ providerOptions }) =>
    providerOptions?.openai?.reasoningEncryptedContent ? [providerOptions.openai.itemId] : [],
  );
  const content = message.content.filter(
    (part) => part.type !== 'reasoning' || encrypted.includes(part.providerOptions?.openai?.itemId),
  );
  return { ...message, content };
}

function mendItem(item: unknown): unknown {
  if (!isJsonObject(item)) return item;
  const content = Array.isArray(item.content) ? item.content.map((part) => ({ annotations: [], ...part })) : undefined;
  return { id: item.call_id ?? '', status: 'completed', arguments: '', summary: [], ...item, content };
}

function mendResponse(response: Fields): Fields {
  const usage = numbersOnly(response.usage);
  return {
    id: '',
    created_at: 0,
    model: '',
    ...response,
    output: Array.isArray(response.output) ? response.output.map(mendItem) : undefined,
    usage: usage && { ...usage, input_tokens: usage.input_tokens ?? 0, output_tokens: usage.output_tokens ?? 0 },
  };
}

/** Fills in the fields that llama.cpp and other servers leave out. */
function createMender(): (chunk: Fields) => Fields {
  const positions = new Map<unknown, number>();
  return (chunk) => {
    if (typeof chunk.type !== 'string') return chunk.output ? mendResponse(chunk) : chunk;
    const item = mendItem(chunk.item);
    const id = isJsonObject(item) ? item.id : chunk.item_id;
    if (!positions.has(id)) positions.set(id, positions.size);
    const event = { output_index: positions.get(id), sequence_number: 0, ...chunk, item };
    if (isJsonObject(chunk.response))
      return { ...event, response: { ...mendResponse(chunk.response), output: undefined } };
    // Open models show their reasoning itself, where OpenAI's show a summary.
    if (chunk.type !== 'response.reasoning_text.delta') return event;
    return { ...event, type: 'response.reasoning_summary_text.delta', summary_index: 0 };
  };
}

/** llama.cpp and Ollama call a reply complete even when they have cut it at the output limit. */
async function* markingCuts(events: Events, limit: number): Events {
  for await (const event of events) {
    const isCut = event.type === 'finish' && event.usage.outputTokens.total === limit;
    yield isCut ? { ...event, finishReason: { unified: 'length', raw: undefined } } : event;
  }
}

/** OpenAI's Responses API, used without storage: the session's log is the only memory. */
export const responses: Adapter = {
  async prepare(attempt) {
    const { id, request, options, retreats, settings, key } = attempt;
    const { OpenAIResponsesLanguageModel } = await import('@ai-sdk/openai/internal');
    const { responseFormat, strictJsonSchema } = constrainedOutput(attempt);
    // A deployment's own name for a model says nothing, so only models that are known not to reason are not asked.
    const mayReason = !/^(gpt-[34]|chatgpt)/.test(id) && !retreats.has(NO_ENCRYPTED_REASONING);
    const maxOutputTokens = Math.max(request.maxOutputTokens, LEAST_OUTPUT_TOKENS);
    const isRaised = maxOutputTokens > request.maxOutputTokens;
    return {
      model: new OpenAIResponsesLanguageModel(id, {
        provider: 'openai.responses',
        url: ({ path }) => `${settings.openai?.baseUrl.replace(/\/+$/, '')}${path}`,
        headers: () => ({ authorization: key && `Bearer ${key}` }),
        fetch: mending(attempt.fetch, createMender()),
        // llama.cpp refuses an assistant's message that does not state its type. `createOpenAI` cannot set this.
        explicitMessageItemType: true,
      }),
      warnings: isRaised ? [`maxOutputTokens was raised to ${LEAST_OUTPUT_TOKENS}, the least that the API takes.`] : [],
      amend: (events) => markingCuts(events, maxOutputTokens),
      options: {
        ...options,
        prompt: options.prompt.map(withoutUnreadableReasoning),
        maxOutputTokens,
        reasoning: request.reasoningEffort,
        responseFormat,
        providerOptions: {
          openai: {
            store: false,
            include: mayReason ? ['reasoning.encrypted_content'] : undefined,
            // The AI SDK would silently drop the effort for a model that it does not know.
            forceReasoning: request.reasoningEffort ? true : undefined,
            // OpenAI refuses to summarise reasoning for an organisation that it has not verified.
            reasoningSummary: null,
            // OpenAI takes this role for every model, and other servers know no other.
            systemMessageMode: 'system',
            strictJsonSchema,
          },
        },
      },
    };
  },

  kindOf: (error) => (/^Item with id/.test(error.words) ? 'refused' : openaiKind(error)),

  remedyFor: ({ status, words }) =>
    status === 404 && !/model/i.test(words)
      ? 'The operator must check the base URL, and set SUBTHREAD_OPENAI_API=chat if that server lacks the Responses API.'
      : undefined,

  retreats: [NO_ENCRYPTED_REASONING],
};
