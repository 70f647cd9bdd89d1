import type { IncomingHttpHeaders } from 'node:http';

export type ProviderName = 'anthropic' | 'bedrock' | 'openai';

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever JSON was sent
export type Json = any;

export type TextPart = { type: 'text'; text: string };
/** The signature is empty on Chat Completions, which signs nothing. On Responses it is the encrypted content. */
export type ReasoningPart = { type: 'reasoning'; text: string; signature: string };
export type CallPart = { type: 'call'; id: string; name: string; input: Json };
export type ResultPart = { type: 'result'; id: string; text: string; isError: boolean };
/** A file inside a tool result follows that result as a part of its own. */
export type FilePart = {
  type: 'file';
  mediaType: string;
  size: number;
  /** The model gets the document's text, and none of its pictures. */
  textOnly?: true;
};
export type Part = TextPart | ReasoningPart | CallPart | ResultPart | FilePart;

export type Message = { role: 'user' | 'assistant'; parts: Part[] };
export type Tool = { name: string; description: string; inputSchema: Json };

export interface ModelRequest {
  model: string;
  system: string;
  tools: Tool[];
  messages: Message[];
  maxOutputTokens: number | undefined;
  temperature: number | undefined;
  /** `none`, `low`, `medium`, `high`, or `budget` for a budget of thinking tokens. */
  effort: string | undefined;
  /** The schema that the output is constrained to. */
  outputSchema: Json;
  stream: boolean;
  /** The whole input, cached or not. */
  inputTokens: number;
  cachedInputTokens: number;
  headers: IncomingHttpHeaders;
  /** The parsed body, in the provider's own format. */
  body: Json;
  /** The body as it was sent, with every digit of its numbers. */
  raw: string;
  /** Aborts when the connection closes before the reply is complete. */
  signal: AbortSignal;
  /** The text of each user message that has text. */
  prompts: string[];
  prompt: string;
  /** The tool results in the last message, unless a fresh prompt follows them. */
  results: ResultPart[];
  /** The system prompt and all messages as one string. */
  text: string;
}

export interface Answer {
  /** A string arrives as one delta, an iterable as one delta an item. */
  text?: string | AsyncIterable<string>;
  reasoning?: string;
  /**
   * Thinking that is not shown. It is billed as output, and again as input whenever its signature is sent back. If it
   * fills the output limit, the reply ends there, with no text and no calls.
   */
  thinkingTokens?: number;
  /** A string input is sent as it is, so it can be broken JSON. */
  calls?: { name: string; input: object | string; id?: string }[];
  finish?: 'length' | 'refusal' | 'context';
  /** Changes what the reply reports, not what `totals` measures. */
  usage?: { inputTokens?: number; outputTokens?: number };
}

export interface HttpFault {
  fault:
    | 'throttle'
    | 'overloaded'
    | 'server'
    | 'auth'
    | 'unknown-model'
    | 'bad-request'
    | 'context'
    | 'quota'
    | 'spend-cap'
    | 'subscription'
    | 'content-filter';
  retryAfterSeconds?: number;
}

/** An error in a test's own words, in the provider's shape. */
export interface WordedFault {
  fault: 'worded';
  status: number;
  message: string;
}

export interface StreamFault {
  fault: 'cut' | 'truncated' | 'stream-error';
  /** Streamed before the fault. Default: nothing. */
  text?: string | AsyncIterable<string>;
}

export type Reply = string | Answer | HttpFault | WordedFault | StreamFault;
export type Replier = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ProviderOptions {
  /** Default: the text 'ok'. */
  reply?: Replier;
  /** In tokens. Default: 1,000,000. */
  contextWindow?: number;
  /** Whether `requests` is filled. Default: true. */
  record?: boolean;
  /** Whether the model takes files. Default: true. */
  media?: boolean;
  /** For `openai`, which serves both APIs: the one that `env` selects. Default: Chat Completions. */
  api?: 'chat' | 'responses';
}

export interface Provider {
  readonly url: string;
  readonly env: Record<string, string>;
  readonly model: string;
  reply: Replier;
  readonly requests: ModelRequest[];
  /** Also holds what `reply` throws, so that a failed assertion in it cannot pass for a provider's fault. */
  readonly refusals: { reason: string; body: Json }[];
  readonly totals: { requests: number; inputTokens: number; cachedInputTokens: number };
  close(): Promise<void>;
}
