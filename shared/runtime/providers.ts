import type { Providers } from '../contract/access.ts';
import { OFFLINE_MODEL } from '../contract/agents.ts';
import type { ModelSettings } from './settings.ts';

const PROVIDERS = {
  offline: { description: 'offline/echo: a deterministic stand-in for trials. It is not an LLM.', setUp: '' },
  bedrock: { description: 'Amazon Bedrock', setUp: 'give the service AWS credentials, or set SUBTHREAD_BEDROCK=on' },
  anthropic: { description: 'Anthropic', setUp: 'set ANTHROPIC_API_KEY' },
  openai: { description: 'OpenAI, or a server that speaks its API', setUp: 'set OPENAI_API_KEY or OPENAI_BASE_URL' },
} as const;

export type ProviderId = keyof typeof PROVIDERS;

export function splitModel(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash), id: model.slice(slash + 1) };
}

function isSetUp(settings: ModelSettings, provider: ProviderId): boolean {
  return provider === 'offline' || settings[provider] !== undefined;
}

export function describeProviders(settings: ModelSettings): Providers {
  const ids = (Object.keys(PROVIDERS) as ProviderId[]).filter((id) => isSetUp(settings, id));
  return {
    providers: ids.map((id) => ({ id, description: PROVIDERS[id].description })),
    defaultModel: settings.default,
    allowedModels: settings.allowed ?? null,
  };
}

/** The offline model costs nothing, so no list of rules leaves it out. */
export function isAllowed(rules: string[], model: string): boolean {
  const matches = (rule: string): boolean =>
    rule.endsWith('*') ? model.startsWith(rule.slice(0, -1)) : rule === model;
  return model === OFFLINE_MODEL || rules.some(matches);
}

/** Why `model` cannot be used here and what to do about it, in one line; undefined when it can. */
export function whyUnavailable(settings: ModelSettings, model: string): string | undefined {
  const { provider, id } = splitModel(model);
  if (!Object.hasOwn(PROVIDERS, provider)) {
    return `"${provider}" is no provider; use one of ${Object.keys(PROVIDERS).join(', ')}.`;
  }
  if (provider === 'offline') {
    return model === OFFLINE_MODEL ? undefined : `the only offline model is "${OFFLINE_MODEL}"; use that.`;
  }
  if (!isSetUp(settings, provider as ProviderId)) {
    return `the provider "${provider}" is not set up; its operator must ${PROVIDERS[provider as ProviderId].setUp}.`;
  }
  if (provider === 'bedrock' && /^arn:|\//i.test(id)) {
    return 'a Bedrock model is named by its model or inference profile id, not by an ARN.';
  }
  if (settings.allowed && !isAllowed(settings.allowed, model)) {
    return `"${model}" is not among the allowed models; use one of ${settings.allowed.join(', ')}.`;
  }
  return undefined;
}
