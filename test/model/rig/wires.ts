import { createParser } from 'eventsource-parser';
import type { Json } from '../../support/providers/index.ts';

export interface Tokens {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** A wire format. Its readers share no code with the product, so that they can check what the product read. */
export interface Wire {
  provider: string;
  path: string;
  /** The settings that make the stack speak this format to the server at `url`. */
  env(url: string): Record<string, string>;
  /** The piece of the answer that one event carries. */
  text(event: Json): string | undefined;
  tokens(events: Json[]): Tokens;
}

export const WIRES = {
  chat: {
    provider: 'openai',
    path: '/v1/chat/completions',
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
    text: (event) => event.choices[0]?.delta.content,
    tokens(events) {
      const { usage } = events.findLast((event) => event.usage);
      return {
        inputTokens: usage.prompt_tokens,
        cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
        outputTokens: usage.completion_tokens,
      };
    },
  },
  responses: {
    provider: 'openai',
    path: '/v1/responses',
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, SUBTHREAD_OPENAI_API: 'responses' }),
    text: (event) => (event.type === 'response.output_text.delta' ? event.delta : undefined),
    tokens(events) {
      const { usage } = events.at(-1).response;
      return {
        inputTokens: usage.input_tokens,
        cachedInputTokens: usage.input_tokens_details.cached_tokens,
        outputTokens: usage.output_tokens,
      };
    },
  },
  messages: {
    provider: 'anthropic',
    path: '/v1/messages',
    env: (url) => ({ ANTHROPIC_BASE_URL: url }),
    text: (event) => event.delta?.text,
    tokens(events) {
      // Later counts replace earlier ones, and this format counts cached tokens apart from the other input.
      const usage = Object.assign({}, ...events.map((event) => (event.message ?? event).usage));
      const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
      return {
        inputTokens: usage.input_tokens + cachedInputTokens,
        cachedInputTokens,
        outputTokens: usage.output_tokens,
      };
    },
  },
} satisfies Record<string, Wire>;

export type WireName = keyof typeof WIRES;

export function eventsOf(body: string): Json[] {
  const events: Json[] = [];
  createParser({ onEvent: ({ data }) => data !== '[DONE]' && events.push(JSON.parse(data)) }).feed(body);
  return events;
}
