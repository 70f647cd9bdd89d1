import { type ProviderId, splitModel } from '../../../shared/runtime/providers.ts';
import type { Services } from '../../../shared/runtime/services.ts';
import type { ModelSettings } from '../../../shared/runtime/settings.ts';
import type { Adapter } from './adapters/adapter.ts';
import { anthropic } from './adapters/anthropic.ts';
import { bedrock } from './adapters/bedrock.ts';
import { chat } from './adapters/chat.ts';
import { claudeThinks } from './adapters/claude.ts';
import { openaiThinks } from './adapters/openai.ts';
import { responses } from './adapters/responses.ts';
import { echo } from './offline/echo.ts';
import { createRefusals, type Refusals } from './retreats.ts';

const offline: Adapter = {
  prepare: async ({ options, request }) => ({
    model: echo,
    options: { ...options, responseFormat: request.outputSchema && { type: 'json', schema: request.outputSchema } },
  }),
};

const ADAPTERS: Record<ProviderId, Adapter> = { offline, anthropic, bedrock, openai: chat };

/** What a worker keeps from one model call to the next. */
export interface Models {
  settings: ModelSettings;
  refusals: Refusals;
  open(model: string): Promise<{ adapter: Adapter; id: string; key: string | undefined }>;
}

export function createModels({ settings: { models: settings }, secrets }: Services): Models {
  return {
    settings,
    refusals: createRefusals(),
    async open(model) {
      const { provider, id } = splitModel(model) as { provider: ProviderId; id: string };
      const source = provider === 'offline' ? undefined : settings[provider]?.key;
      const adapter = provider === 'openai' && settings.openai?.api === 'responses' ? responses : ADAPTERS[provider];
      return { adapter, id, key: source && (await secrets.read(source)) };
    },
  };
}

const OTHER_THINKERS =
  /gpt-oss|deepseek.(r1|reasoner)|qwq|qwen-?3(?!.*(instruct|coder))|magistral|thinking|gemini-(2\.5|[3-9])/i;

/**
 * Whether the model is known to reason unless it is told not to. Its reasoning counts against the output limit.
 * The name decides and not the provider, because Bedrock and routers serve every vendor's models.
 */
export function thinks(model: string): boolean {
  const { id } = splitModel(model);
  return claudeThinks(id) || openaiThinks(id) || OTHER_THINKERS.test(id);
}
