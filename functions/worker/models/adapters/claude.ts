import type { JSONSchema7, LanguageModelV4CallOptions, LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Retreat } from '../retreats.ts';
import type { ModelRequest } from '../types.ts';
import type { Attempt } from './adapter.ts';
import { describesObject, propertiesOf, requiredBy, type Schema, subschemas } from './schemas.ts';

// What Anthropic's API and Bedrock have in common.

export function isClaude(id: string): boolean {
  return id.includes('claude');
}

/** From the fifth generation on, Claude thinks unasked. */
export function claudeThinks(id: string): boolean {
  return /claude-(mythos|[a-z]+-([5-9]|\d\d)\b)/.test(id);
}

export const NO_CACHE_POINTS: Retreat = {
  name: 'cache points',
  cures: (said) => /prompt caching|cache_control|cachePoint/i.test(said),
};

/** Marks the instructions, the end of the request before this one (to be read), and the end of this (to be written). */
export function withCachePoints(
  { options: { prompt }, request, retreats }: Attempt,
  providerOptions: LanguageModelV4CallOptions['providerOptions'],
): LanguageModelV4Prompt {
  if (!request.cache || retreats.has(NO_CACHE_POINTS)) return prompt;
  const previousEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1;
  return prompt.map((message, index) =>
    message.role === 'system' || index === previousEnd || index === prompt.length - 1
      ? { ...message, providerOptions }
      : message,
  );
}

/** Up to version 4.5, Claude takes a number of thinking tokens where later models take an effort. */
export function takesBudget(id: string): boolean {
  return /claude-(3|[a-z]+-4(?!-[6-9]\b))/.test(id);
}

const BUDGET_SHARES = { low: 0.2, medium: 0.5, high: 0.8 };
const LEAST_BUDGET = 1_024;

interface Budget {
  thinking?: { type: 'enabled'; budgetTokens: number };
  /** The AI SDK adds the budget to this, so that the two together are the agent's limit. */
  maxOutputTokens: number;
  warnings?: string[];
}

export function thinkingBudget({ reasoningEffort, maxOutputTokens }: ModelRequest): Budget {
  if (!reasoningEffort || reasoningEffort === 'none') return { maxOutputTokens };
  if (maxOutputTokens <= LEAST_BUDGET) {
    const warning = `reasoningEffort was left out: this model thinks only with a maxOutputTokens above ${LEAST_BUDGET}.`;
    return { maxOutputTokens, warnings: [warning] };
  }
  const budgetTokens = Math.max(LEAST_BUDGET, Math.floor(maxOutputTokens * BUDGET_SHARES[reasoningEffort]));
  return { thinking: { type: 'enabled', budgetTokens }, maxOutputTokens: maxOutputTokens - budgetTokens };
}

/** Claude's grammar allows an object only the properties that it lists. That must not rule out the answer wanted. */
function survivesClosing(schema: Schema): boolean {
  if (schema.allOf || schema.prefixItems) return false;
  if (!describesObject(schema)) return true;
  if (schema.additionalProperties || schema.patternProperties || schema.anyOf || schema.oneOf) return false;
  const listed = propertiesOf(schema);
  return listed.length > 0 && requiredBy(schema).every((name) => listed.includes(String(name)));
}

/**
 * Send this with the mode `outputFormat`. In any other mode the AI SDK may force a call of a tool of its own, which
 * current models refuse, and which would keep the model from calling the agent's tools.
 */
export function claudeFormat({ outputSchema }: ModelRequest): LanguageModelV4CallOptions['responseFormat'] {
  if (!outputSchema || !subschemas(outputSchema).every(survivesClosing)) return undefined;
  return { type: 'json', schema: outputSchema as JSONSchema7 };
}
