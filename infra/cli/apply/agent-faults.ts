import type { Agent, Providers } from '../../../shared/client/index.ts';
import { isRepeated } from '../../../shared/contract/agents.ts';
import { whyUnusable } from '../../../shared/contract/json-schema.ts';
import { keptHeaders } from '../../../shared/contract/kept-headers.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { byteLength } from '../../../shared/contract/text.ts';
import { whyUnavailable } from '../../../shared/runtime/providers.ts';
import { whyNoFunction } from '../../../shared/runtime/tool-functions.ts';
import type { DeclaredAgent } from './declared.ts';
import type { Fault, Path } from './source.ts';

function modelFault(model: string, { providers, defaultModel, allowedModels }: Providers): string | undefined {
  const setUp = Object.fromEntries(providers.map(({ id }) => [id, {}]));
  return whyUnavailable({ ...setUp, default: defaultModel, allowed: allowedModels ?? undefined, retryMs: 0 }, model);
}

/** What the service would refuse of an agent that fits the schema, found before anything is written. */
export async function agentFaults(
  { input, unset }: DeclaredAgent,
  stored: Agent | undefined,
  providers: Providers,
): Promise<Fault[]> {
  const { model, endpoint, instructions, outputSchema, tools = [] } = input;
  const faults: Fault[] = [];
  const unavailable = model && model !== stored?.model && modelFault(model, providers);
  if (unavailable) faults.push({ path: ['model'], text: unavailable });
  for (const [index, fallback] of (input.fallbackModels ?? []).entries()) {
    const text = !stored?.fallbackModels.includes(fallback) && modelFault(fallback, providers);
    if (text) faults.push({ path: ['fallbackModels', index], text });
  }
  const unusable = outputSchema && (await whyUnusable(outputSchema));
  if (unusable) faults.push({ path: ['outputSchema'], text: `it is no usable JSON Schema (${unusable}); correct it.` });
  const refuseHeaders = (path: Path, text: string): void => {
    const names = unset.filter(({ field }) => field.join() === path.join()).map(({ name }) => name);
    const cause = `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} not set in the environment, and there are no stored headers to keep.`;
    faults.push({ path, text: names.length > 0 ? cause : text });
  };
  const tunesModel = input.fallbackModels?.length || input.reasoningEffort || typeof input.temperature === 'number';
  if (endpoint && (instructions || model || tunesModel || tools.length > 0)) {
    const text = 'an endpoint agent has no instructions, model, model settings or tools; remove those, or this.';
    faults.push({ path: ['endpoint'], text });
  }
  const endpointFault = endpoint && keptHeaders([endpoint], stored?.endpoint ? [stored.endpoint] : [])(endpoint).fault;
  if (endpointFault) refuseHeaders(['endpoint', 'headers'], endpointFault);
  const kept = keptHeaders(
    tools.filter((tool) => 'url' in tool),
    stored?.tools.filter((tool) => 'url' in tool) ?? [],
  );
  const functions = stored?.tools.flatMap((tool) => (tool.type === 'lambda' ? tool.function : [])) ?? [];
  for (const [index, tool] of tools.entries()) {
    if (isRepeated(tool, index, tools)) {
      faults.push({ path: ['tools', index], text: 'stands twice; remove or rename one.' });
    }
    const headersFault = 'url' in tool && kept(tool).fault;
    if (headersFault) refuseHeaders(['tools', index, 'headers'], headersFault);
    if (tool.type === 'lambda' && !functions.includes(tool.function)) {
      const text = whyNoFunction(providers.toolFunctions ?? [], tool.function);
      if (text) faults.push({ path: ['tools', index, 'function'], text });
    }
  }
  if (byteLength(JSON.stringify(input)) > LIMITS.agentBytes) {
    faults.push({ path: [], text: `is over ${LIMITS.agentBytes / 1024} KiB; shorten its instructions or its tools.` });
  }
  return faults;
}
