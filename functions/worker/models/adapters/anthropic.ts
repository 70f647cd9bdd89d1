import { isJsonObject } from '../../../../shared/contract/json.ts';
import type { Adapter, Events } from './adapter.ts';
import { claudeFormat, isClaude, NO_CACHE_POINTS, takesBudget, thinkingBudget, withCachePoints } from './claude.ts';
import { mending } from './mending.ts';

/** A gateway may send a call's whole input in the event that opens it. The AI SDK would round the numbers in that. */
function watchInputs(send: typeof fetch): { fetch: typeof fetch; amend(events: Events): Events } {
  const exact = new Map<unknown, string>();
  return {
    fetch: mending(send, (chunk) => {
      const block = chunk.content_block;
      if (isJsonObject(block) && Object.keys(block.input ?? {}).length > 0)
        exact.set(block.id, JSON.stringify(block.input));
      return chunk;
    }),
    async *amend(events) {
      for await (const event of events) {
        yield event.type === 'tool-call' ? { ...event, input: exact.get(event.toolCallId) ?? event.input } : event;
      }
    },
  };
}

/** Anthropic's Messages API, which some local servers offer too. */
export const anthropic: Adapter = {
  async prepare(attempt) {
    const { id, request, settings, key: apiKey = '' } = attempt;
    const { fetch, amend } = watchInputs(attempt.fetch);
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    // Anthropic's own clients take this URL without its version, and the AI SDK with it.
    const baseURL = settings.anthropic?.baseUrl.replace(/(\/v1)?\/*$/, '/v1');
    const budget = takesBudget(id) || !isClaude(id) ? thinkingBudget(request) : undefined;
    // A local server holds every token to the schema, which leaves its model no way to call a tool.
    const canConstrain = isClaude(id) || request.tools.length === 0;
    return {
      model: createAnthropic({ baseURL, apiKey, fetch }).languageModel(id),
      amend,
      warnings: budget?.warnings,
      options: {
        ...attempt.options,
        prompt: withCachePoints(attempt, { anthropic: { cacheControl: { type: 'ephemeral' } } }),
        maxOutputTokens: budget?.maxOutputTokens ?? request.maxOutputTokens,
        reasoning: budget && request.reasoningEffort !== 'none' ? undefined : request.reasoningEffort,
        responseFormat: canConstrain ? claudeFormat(request) : undefined,
        providerOptions: { anthropic: { structuredOutputMode: 'outputFormat', thinking: budget?.thinking } },
      },
    };
  },

  kindOf({ codes, words }) {
    // A spend cap comes as a 429 or a 400, although no wait and no change to the request would help.
    if (codes.includes('enforced_spend_limit_reached') || codes.includes('billing_error')) return 'quota';
    return /API usage limits|credit balance/i.test(words) ? 'quota' : undefined;
  },

  retreats: [NO_CACHE_POINTS],

  inputsIn: (body) =>
    (body as { content: { type: string; input?: unknown }[] }).content
      .filter(({ type }) => type === 'tool_use')
      .map(({ input }) => input),
};
