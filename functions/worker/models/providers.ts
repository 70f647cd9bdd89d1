import { once } from '../../../shared/runtime/once.ts';
import { type ProviderId, splitModel } from '../../../shared/runtime/providers.ts';
import type { Services } from '../../../shared/runtime/services.ts';
import { echo } from './offline/echo.ts';
import type { Model } from './types.ts';

/** What a model has refused, and is no longer sent. */
export interface Quirks {
  cachePoints?: true;
  /** It wants `max_completion_tokens`, which many compatible servers do not know. */
  maxTokens?: true;
  streamOptions?: true;
  /** Some servers refuse an assistant's message with `reasoning_content`, and others one without. */
  reasoning?: 'never' | 'always';
}

export interface Models {
  open(name: string, quirks: Quirks): Promise<Model>;
  quirks: Map<string, Quirks>;
}

interface ChatMessage {
  role: string;
  reasoning_content?: string;
}

function withReasoning(message: ChatMessage, { reasoning }: Quirks): ChatMessage {
  if (!reasoning || message.role !== 'assistant') return message;
  return {
    ...message,
    reasoning_content: reasoning === 'never' ? undefined : message.reasoning_content || '[Left out.]',
  };
}

/** Each provider's package is loaded when it is first used. */
export function createModels({ settings: { models }, secrets }: Services): Models {
  const awsCredentials = once(async () => (await import('@aws-sdk/credential-provider-node')).defaultProvider());
  const providers: Record<ProviderId, (id: string, key: string | undefined, quirks: Quirks) => Promise<Model>> = {
    offline: async () => echo,
    async anthropic(id, apiKey = '') {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      // Anthropic's own clients take this URL without its version, and the AI SDK with it.
      const baseURL = models.anthropic?.baseUrl.replace(/(\/v1)?\/*$/, '/v1');
      return createAnthropic({ baseURL, apiKey }).languageModel(id);
    },
    async bedrock(id, apiKey) {
      const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock');
      const { baseUrl: baseURL, region } = models.bedrock ?? {};
      const credentialProvider = await awsCredentials();
      return createAmazonBedrock({ baseURL, region, apiKey, credentialProvider }).languageModel(id);
    },
    async openai(id, apiKey, quirks) {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({
        name: 'openai',
        baseURL: models.openai?.baseUrl ?? '',
        apiKey,
        includeUsage: !quirks.streamOptions,
        transformRequestBody: ({ max_tokens, messages, ...body }) => ({
          ...body,
          messages: messages.map((message: ChatMessage) => withReasoning(message, quirks)),
          [quirks.maxTokens ? 'max_completion_tokens' : 'max_tokens']: max_tokens,
        }),
      }).chatModel(id);
    },
  };
  return {
    quirks: new Map(),
    async open(name, quirks) {
      const { provider, id } = splitModel(name) as { provider: ProviderId; id: string };
      const source = provider === 'offline' ? undefined : models[provider]?.key;
      return providers[provider](id, source && (await secrets.read(source)), quirks);
    },
  };
}
