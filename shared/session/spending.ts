import type { Usage } from '../contract/runs.ts';
import { addUsage } from './entries.ts';

export interface ModelUsage {
  model: string;
  usage: Usage;
}

/** What an ended run was billed for, and when it ended. The model that it called last comes last. */
export interface Spent {
  at: number;
  byModel: ModelUsage[];
}

/** A snapshot of an earlier release has an open run's total, and not its models. */
function usageByModel({ usage, byModel }: { usage: Usage; byModel?: ModelUsage[] }): ModelUsage[] {
  return byModel ?? (usage.inputTokens + usage.outputTokens > 0 ? [{ model: '', usage: addUsage(usage) }] : []);
}

/** An open run's usage after one more call to a model. */
export function billed(
  open: { usage: Usage; byModel?: ModelUsage[] },
  { model = '', usage }: Partial<ModelUsage>,
): { usage: Usage; byModel: ModelUsage[] } {
  const before = usageByModel(open);
  const earlier = before.find((one) => one.model === model);
  const others = before.filter((one) => one !== earlier);
  return {
    usage: addUsage(open.usage, usage),
    byModel: usage ? [...others, { model, usage: addUsage(earlier?.usage, usage) }] : before,
  };
}
