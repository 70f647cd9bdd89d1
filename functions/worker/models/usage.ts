import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import { CONTEXT_TOKENS } from '../../../shared/contract/limits.ts';
import type { Usage } from '../../../shared/contract/runs.ts';
import { BYTES_PER_TOKEN, frameTokens, messageTokens } from '../../../shared/session/tokens.ts';
import type { ModelRequest } from './types.ts';

/** No request that Subthread makes, and no reply to one, comes near this many tokens. */
const MOST_TOKENS = 2 * CONTEXT_TOKENS.max;

function believed(count: number | undefined, most: number): number | undefined {
  return count !== undefined && count > 0 && count <= most ? Math.ceil(count) : undefined;
}

/**
 * A count that is missing or impossible is replaced by the estimate. Otherwise no limit on tokens would hold for a
 * server that counts none, and one wild figure would spoil the session's totals for good.
 */
export function usageOf(request: ModelRequest, writtenBytes: number, reported?: LanguageModelV4Usage): Usage {
  const { inputTokens: input, outputTokens: output } = reported ?? {};
  const inputTokens = believed(input?.total, MOST_TOKENS) ?? frameTokens(request) + messageTokens(request.messages);
  const outputTokens = believed(output?.total, MOST_TOKENS) ?? Math.ceil(writtenBytes / BYTES_PER_TOKEN);
  const cachedInputTokens = believed(input?.cacheRead, inputTokens) ?? 0;
  return {
    inputTokens,
    cachedInputTokens,
    cacheWriteTokens: believed(input?.cacheWrite, inputTokens - cachedInputTokens) ?? 0,
    outputTokens,
    reasoningTokens: believed(output?.reasoning, outputTokens) ?? 0,
  };
}

/** Ollama cuts a prompt down to its window and says nothing. The only sign is a count far below the estimate. */
export function truncationWarning(request: ModelRequest, { inputTokens }: Usage): string[] {
  // What a file or old reasoning costs differs too much between servers to be compared.
  const messages = request.messages.map(({ role, content }) => ({
    role,
    content: content.filter(({ type }) => type !== 'file' && type !== 'reasoning'),
  }));
  const sent = frameTokens(request) + messageTokens(messages);
  if (inputTokens < 1_000 || inputTokens > sent * 0.4) return [];
  return [
    `The server counted ${inputTokens} input tokens of about ${sent} sent, so it may have cut the request to fit its window. Raise the server's context length, or lower contextTokens.`,
  ];
}
