import type { LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import { once } from '../../../../shared/runtime/once.ts';
import type { Retreat } from '../retreats.ts';
import type { FaultKind, ModelRequest } from '../types.ts';
import type { Adapter } from './adapter.ts';
import { claudeFormat, isClaude, NO_CACHE_POINTS, takesBudget, thinkingBudget, withCachePoints } from './claude.ts';

const PDF = 'application/pdf';

function hasPdf({ messages }: ModelRequest): boolean {
  return messages.some(({ content }) =>
    content.some((part) => part.type === 'file' && part.mediaType.toLowerCase().startsWith(PDF)),
  );
}

const NO_CITATIONS: Retreat = {
  name: 'citations',
  scope: (request) => hasPdf(request) || undefined,
  cures: (said) => /citation/i.test(said),
};

const TEXT_ONLY = 'Bedrock may give this model only the text of a PDF, without its pictures, charts and scanned pages.';

/** Bedrock shows Claude the pages of a PDF only when citations are on. Otherwise it extracts the text. */
function withCitations(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  const providerOptions = { bedrock: { citations: { enabled: true } } };
  return prompt.map((message): LanguageModelV4Message => {
    if (message.role !== 'user') return message;
    const content = message.content.map((part) =>
      part.type === 'file' && part.mediaType === PDF ? { ...part, providerOptions } : part,
    );
    return { ...message, content };
  });
}

const KINDS: Record<string, FaultKind> = {
  ServiceQuotaExceededException: 'quota',
  ModelNotReadyException: 'unavailable',
  ModelTimeoutException: 'unavailable',
};

const NOT_ENABLED = /use case details|marketplace|subscri/i;

/** The provider keeps the credentials that it has found until they expire. */
const credentials = once(async () => (await import('@aws-sdk/credential-provider-node')).defaultProvider());

/** Amazon Bedrock's Converse API. */
export const bedrock: Adapter = {
  async prepare(attempt) {
    const { id, request, retreats, settings, key: apiKey, fetch } = attempt;
    const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock');
    const { baseUrl: baseURL, region } = settings.bedrock ?? {};
    const credentialProvider = await credentials();
    const prompt = withCachePoints(attempt, { bedrock: { cachePoint: { type: 'default' } } });
    const cites = hasPdf(request) && isClaude(id) && !retreats.has(NO_CITATIONS);
    const budget = takesBudget(id) ? thinkingBudget(request) : undefined;
    return {
      model: createAmazonBedrock({ baseURL, region, apiKey, credentialProvider, fetch }).languageModel(id),
      warnings: [...(budget?.warnings ?? []), ...(hasPdf(request) && !cites ? [TEXT_ONLY] : [])],
      options: {
        ...attempt.options,
        prompt: cites ? withCitations(prompt) : prompt,
        maxOutputTokens: budget?.maxOutputTokens ?? request.maxOutputTokens,
        reasoning: budget ? undefined : request.reasoningEffort,
        // Claude takes citations or a schema, but not both.
        responseFormat: isClaude(id) && !cites ? claudeFormat(request) : undefined,
        providerOptions: { bedrock: { structuredOutputMode: 'outputFormat', reasoningConfig: budget?.thinking } },
      },
    };
  },

  kindOf({ status, headers, words }) {
    // The exception's name travels in a header only.
    const kind = KINDS[headers['x-amzn-errortype']?.split(':')[0] ?? ''];
    if (kind) return kind;
    if (/credential provider failed/i.test(words) || (status === 404 && NOT_ENABLED.test(words))) return 'denied';
    if (/model identifier is invalid|on-demand throughput/i.test(words)) return 'unknown';
    return /invalid sequence as part of ToolUse/i.test(words) ? 'resample' : undefined;
  },

  remedyFor({ status, words }) {
    if (/on-demand throughput/i.test(words))
      return 'Name the model by an inference profile id, which begins with "us.", "eu." or "global.".';
    if (NOT_ENABLED.test(words)) {
      return "An administrator of the AWS account must enable this model once, in the Bedrock console: the worker's role may call models, but not subscribe to them.";
    }
    if (status !== 403) return undefined;
    return "The operator must check the worker's credentials, and that its role and the organisation's policies allow this model in every region of its profile.";
  },

  retreats: [NO_CACHE_POINTS, NO_CITATIONS],

  inputsIn: (body) =>
    (body as { output: { message: { content: { toolUse?: { input: unknown } }[] } } }).output.message.content
      .filter(({ toolUse }) => toolUse)
      .map(({ toolUse }) => toolUse?.input),
};
