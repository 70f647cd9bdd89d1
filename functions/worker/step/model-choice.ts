import { AGENT_LIMITS, THINKING_OUTPUT_TOKENS } from '../../../shared/contract/limits.ts';
import { whyUnavailable } from '../../../shared/runtime/providers.ts';
import { thinks } from '../models/providers.ts';
import type { ActionScope } from '../run/scope.ts';

/** The agent's model and its fallbacks, in order. The operator may have withdrawn any since the agent was saved. */
export function modelsOf({ agent, services }: ActionScope): { usable: string[]; unusable: string[] } {
  const settings = services.settings.models;
  const all = [...new Set([agent.model ?? settings.default, ...(agent.fallbackModels ?? [])])];
  return {
    usable: all.filter((model) => !whyUnavailable(settings, model)),
    unusable: all.flatMap((model) => {
      const why = whyUnavailable(settings, model);
      return why ? `The agent's model "${model}" cannot be used: ${why}` : [];
    }),
  };
}

/** Reasoning counts against the output limit, so the default limit is raised for a model that reasons. */
export function outputLimit({ agent, limits, writer }: ActionScope, model: string): number {
  const { reasoningEffort: effort } = agent;
  const reasons = (effort ? effort !== 'none' : thinks(model)) || writer.state.starvedModel === model;
  return reasons && hasDefaultLimit(limits.maxOutputTokens) ? THINKING_OUTPUT_TOKENS : limits.maxOutputTokens;
}

/** Compares by value, because an agent that is read and saved again stores the default as if the user had set it. */
export function hasDefaultLimit(maxOutputTokens: number): boolean {
  return maxOutputTokens === AGENT_LIMITS.maxOutputTokens.default;
}
