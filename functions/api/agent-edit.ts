import { toDotPath } from 'zod/v4/core';
import { type AgentInput, isRepeated, type ToolInput, toolName } from '../../shared/contract/agents.ts';
import type { FaultPath } from '../../shared/contract/faults.ts';
import { type EditedRemote, keptHeaders } from '../../shared/contract/kept-headers.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { byteLength } from '../../shared/contract/text.ts';
import { checkOutputSchema } from '../../shared/runs/output-schema.ts';
import { whyUnavailable } from '../../shared/runtime/providers.ts';
import { type HeaderOwner, sealTarget } from '../../shared/runtime/sealing.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { toolFunctionsOf, whyNoFunction } from '../../shared/runtime/tool-functions.ts';
import type { AgentBody, StoredAgent, StoredTool, Target } from '../../shared/store/records.ts';

export interface AgentEdit {
  services: Services;
  owner: HeaderOwner;
  before?: StoredAgent;
}

/** Gives each of `inputs`, which together replace `stored`, the headers that it sends or keeps. */
function targetEditor(
  { services, owner }: AgentEdit,
  inputs: EditedRemote[],
  stored: Target[],
): (path: FaultPath, input: EditedRemote) => Promise<Target> {
  const kept = keptHeaders(
    inputs,
    stored.map((target) => ({ ...target, headerNames: target.headers?.names ?? [] })),
  );
  return async (path, input) => {
    const { from, fault } = kept(input);
    if (fault)
      throw new Problem('invalid_request', `${toDotPath(path)}.headers: ${fault}`).at(
        [...path, 'headers'],
        'headers_needed',
      );
    return from
      ? { url: input.url, headers: from.headers }
      : sealTarget(services, owner, input.url, input.headers ?? {});
  };
}

/** A function that the agent names already is not checked, so that the rest can be edited after it is withdrawn. */
function checkFunction({ services, owner, before }: AgentEdit, index: number, name: string): void {
  if (before?.tools.some((tool) => tool.type === 'lambda' && tool.function === name)) return;
  const why = whyNoFunction(toolFunctionsOf(services.settings, owner.workspace), name);
  if (why)
    throw new Problem('invalid_request', `tools[${index}].function: ${why}`).at(
      ['tools', index, 'function'],
      'unavailable',
      { name },
    );
}

function editTools(edit: AgentEdit, inputs: ToolInput[]): Promise<StoredTool[]> {
  const remotes = inputs.filter((input) => 'url' in input);
  const stored = edit.before?.tools.filter((tool) => 'url' in tool) ?? [];
  const editTarget = targetEditor(edit, remotes, stored);
  const editTool = async (input: ToolInput, index: number): Promise<StoredTool> => {
    if (isRepeated(input, index, inputs)) {
      const detail = `tools[${index}]: "${toolName(input)}" stands twice; remove or rename one.`;
      const naming = ['name', 'url'].find((field) => field in input) ?? 'type';
      throw new Problem('invalid_request', detail).at(['tools', index, naming], 'repeated');
    }
    if (input.type === 'lambda') checkFunction(edit, index, input.function);
    if (!('url' in input)) return input;
    const { headers: _, headerNames: __, secretNames: ___, ...fields } = input;
    return { ...fields, ...(await editTarget(['tools', index], input)) };
  };
  return Promise.all(inputs.map(editTool));
}

function checkWhole(body: AgentBody): void {
  const { instructions, model, fallbackModels, reasoningEffort } = body;
  const temperature = body.temperature !== undefined;
  const forModel = { instructions, model, fallbackModels, temperature, reasoningEffort, tools: body.tools.length };
  const [unused] = Object.entries(forModel).find(([, value]) => value) ?? [];
  if (body.endpoint && unused) {
    const detail = `${unused}: an endpoint agent has none; clear it, or set "endpoint" to null.`;
    throw new Problem('invalid_request', detail).at([unused], 'invalid');
  }
  if (byteLength(JSON.stringify(body)) > LIMITS.agentBytes) {
    throw new Problem(
      'too_large',
      `body: an agent may take ${LIMITS.agentBytes / 1024} KiB; shorten its instructions or its tools.`,
    );
  }
}

/** A model that the agent has already is not checked, so that the rest can be edited after its provider has gone. */
function checkModels({ services, before }: AgentEdit, { model, fallbackModels }: AgentInput): void {
  const check = (path: FaultPath, name: string, had: (string | undefined)[]): void => {
    const why = !had.includes(name) && whyUnavailable(services.settings.models, name);
    if (why) throw new Problem('model_unavailable', `${toDotPath(path)}: ${why}`).at(path, 'unavailable', { name });
  };
  if (model) check(['model'], model, [before?.model]);
  for (const [index, name] of (fallbackModels ?? []).entries()) {
    check(['fallbackModels', index], name, before?.fallbackModels ?? []);
  }
}

/** Null clears a field, and undefined keeps it. */
function edited<Value>(given: Value | null | undefined, kept: Value | undefined): Value | undefined {
  return given === null ? undefined : (given ?? kept);
}

/** The agent after a PUT, which starts from nothing, or a PATCH, which starts from `base`. */
export async function editAgent(edit: AgentEdit, input: AgentInput, base: Partial<AgentBody>): Promise<AgentBody> {
  const { services, owner, before } = edit;
  checkModels(edit, input);
  await checkOutputSchema(input.outputSchema);

  const stored = before?.endpoint ? [before.endpoint] : [];
  const endpoint = input.endpoint && (await targetEditor(edit, [input.endpoint], stored)(['endpoint'], input.endpoint));
  const body: AgentBody = {
    inner: before?.inner ?? services.randomId(),
    name: input.name ?? base.name ?? owner.agent,
    instructions: input.instructions ?? base.instructions ?? '',
    model: edited(input.model, base.model),
    fallbackModels: input.fallbackModels?.length === 0 ? undefined : edited(input.fallbackModels, base.fallbackModels),
    temperature: edited(input.temperature, base.temperature),
    reasoningEffort: edited(input.reasoningEffort, base.reasoningEffort),
    outputSchema: edited(input.outputSchema, base.outputSchema),
    tools: input.tools ? await editTools(edit, input.tools) : (base.tools ?? []),
    limits: { ...base.limits, ...input.limits },
    contextTokens: input.contextTokens ?? base.contextTokens,
    endpoint: edited(endpoint, base.endpoint),
  };
  checkWhole(body);
  return body;
}
