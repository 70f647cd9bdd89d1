import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4CallOptions, LanguageModelV4Message, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { onTestFinished } from 'vitest';
import { type Json, type ProviderName, type ProviderOptions, startProvider } from '../../support/providers/index.ts';

export type Prompt = LanguageModelV4Message[];
export type Settings = Partial<LanguageModelV4CallOptions>;
/** Alters a request after the SDK has built it, to send what the SDK would mend. */
export type Edit = (body: Json, headers: Headers) => unknown;

export const CLAUDE = ['anthropic', 'bedrock'] as const;
export const PNG = Buffer.from('89504e470d0a1a0a00000000', 'hex');
export const LONG = 'word'.repeat(2048);
export const TOOL = { type: 'function', name: 'look', description: 'Looks.', inputSchema: { type: 'object' } } as const;
const CACHE_POINT = {
  anthropic: { cacheControl: { type: 'ephemeral' } },
  bedrock: { cachePoint: { type: 'default' } },
};

export const system = (content: string): LanguageModelV4Message => ({ role: 'system', content });
export const user = (text: string): LanguageModelV4Message => ({ role: 'user', content: [{ type: 'text', text }] });
export const assistant = (text: string): LanguageModelV4Message => ({
  role: 'assistant',
  content: [{ type: 'text', text }],
});
export const cached = (message: LanguageModelV4Message) => ({ ...message, providerOptions: CACHE_POINT });
export const calls = (...ids: string[]): LanguageModelV4Message => ({
  role: 'assistant',
  content: ids.map((toolCallId) => ({ type: 'tool-call', toolCallId, toolName: 'look', input: { at: 'sky' } })),
});
export const result = (toolCallId: string, value = 'blue'): LanguageModelV4Message => ({
  role: 'tool',
  content: [{ type: 'tool-result', toolCallId, toolName: 'look', output: { type: 'text', value } }],
});
export const file = (mediaType: string, data: Uint8Array): LanguageModelV4Message => ({
  role: 'user',
  content: [{ type: 'file', mediaType, data: { type: 'data', data } }],
});
export const HI = [user('hi')];
export const toolTurn = (id: string) => [user('hi'), calls(id), result(id)];

export async function connect(name: ProviderName, options?: ProviderOptions, edit?: Edit) {
  const provider = await startProvider(name, options);
  onTestFinished(provider.close);
  const { env } = provider;
  const editing: typeof fetch = (url, init) => {
    const [body, headers] = [JSON.parse(String(init?.body)), new Headers(init?.headers)];
    edit?.(body, headers);
    return fetch(url, { ...init, headers, body: JSON.stringify(body) });
  };
  const sdk = {
    anthropic: () =>
      createAnthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY, fetch: editing }),
    bedrock: () =>
      createAmazonBedrock({
        baseURL: env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME,
        region: env.AWS_REGION,
        accessKeyId: env.AWS_ACCESS_KEY_ID,
        secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
        fetch: editing,
      }),
    openai: () =>
      options?.api === 'responses'
        ? createOpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY, fetch: editing })
        : createOpenAICompatible({
            name,
            baseURL: String(env.OPENAI_BASE_URL),
            apiKey: env.OPENAI_API_KEY,
            includeUsage: true,
            fetch: editing,
          }),
  }[name]();

  const open = (prompt: Prompt, settings?: Settings, model = provider.model.slice(name.length + 1)) =>
    sdk.languageModel(model).doStream({ prompt, tools: [TOOL], maxOutputTokens: 100, ...settings });

  async function ask(...args: Parameters<typeof open>) {
    const parts: LanguageModelV4StreamPart[] = [];
    for await (const part of (await open(...args)).stream) parts.push(part);
    const all = <Type extends LanguageModelV4StreamPart['type']>(type: Type) =>
      parts.filter((part): part is Extract<LanguageModelV4StreamPart, { type: Type }> => part.type === type);
    return { all, text: all('text-delta').map(({ delta }) => delta), finish: all('finish')[0] };
  }
  return { provider, open, ask };
}
