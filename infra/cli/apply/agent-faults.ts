import type { Agent, AgentInput, Providers } from '../../../shared/client/index.ts';
import { isRepeated } from '../../../shared/contract/agents.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { byteLength } from '../../../shared/contract/text.ts';
import { whyUnavailable } from '../../../shared/runtime/providers.ts';
import type { Fault } from './source.ts';

function modelFault(model: string, { providers, defaultModel, allowedModels }: Providers): string | undefined {
  const setUp = Object.fromEntries(providers.map(({ id }) => [id, {}]));
  return whyUnavailable({ ...setUp, default: defaultModel, allowed: allowedModels ?? undefined, retryMs: 0 }, model);
}

/** What the service would refuse of an agent that fits the schema, found before anything is written. */
export function agentFaults(input: AgentInput, stored: Agent | undefined, providers: Providers): Fault[] {
  const { model, endpoint, instructions, tools = [] } = input;
  const faults: Fault[] = [];
  const unavailable = model && model !== stored?.model && modelFault(model, providers);
  if (unavailable) faults.push({ path: ['model'], text: unavailable });
  if (endpoint && (instructions || model || tools.length > 0)) {
    const text = 'an endpoint agent has no instructions, model or tools; remove those, or this.';
    faults.push({ path: ['endpoint'], text });
  }
  for (const [index, tool] of tools.entries()) {
    if (isRepeated(tool, index, tools)) {
      faults.push({ path: ['tools', index], text: 'stands twice; remove or rename one.' });
    }
  }
  if (byteLength(JSON.stringify(input)) > LIMITS.agentBytes) {
    faults.push({ path: [], text: `is over ${LIMITS.agentBytes / 1024} KiB; shorten its instructions or its tools.` });
  }
  return faults;
}
