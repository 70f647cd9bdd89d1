import { type AgentInput, isRepeated, type ToolInput, toolName } from '../../shared/contract/agents.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { byteLength } from '../../shared/contract/text.ts';
import { checkOutputSchema } from '../../shared/runs/output-schema.ts';
import { whyUnavailable } from '../../shared/runtime/providers.ts';
import { type HeaderOwner, sealTarget } from '../../shared/runtime/sealing.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { AgentBody, HttpTool, McpTool, StoredAgent, StoredTool, Target } from '../../shared/store/records.ts';

type RemoteInput = Exclude<ToolInput, { type: 'deliverables' }>;
type RemoteTool = HttpTool | McpTool;

export interface AgentEdit {
  services: Services;
  owner: HeaderOwner;
  before?: StoredAgent;
}

function sameOrigin(a: { url: string }, b: { url: string }): boolean {
  return new URL(a.url).origin === new URL(b.url).origin;
}

/** Headers that are left out are kept, but never follow a URL to another origin. */
async function editTarget(
  { services, owner }: AgentEdit,
  field: string,
  input: { url: string; headers?: Record<string, string> },
  before: Target | undefined,
): Promise<Target> {
  if (input.headers || !before?.headers) return sealTarget(services, owner, input.url, input.headers ?? {});
  if (sameOrigin(input, before)) return { url: input.url, headers: before.headers };
  throw new Problem(
    'invalid_request',
    `${field}.headers: the URL's origin has changed; send the headers again, or {} for none.`,
  );
}

/** The stored tool that an input stands for: the one of its name, or else one that has lost its name to this edit. */
function predecessor(input: RemoteInput, inputs: ToolInput[], stored: StoredTool[]): RemoteTool | undefined {
  const alike = stored.filter((tool): tool is RemoteTool => tool.type === input.type);
  const left = alike.filter((tool) => !inputs.some((other) => toolName(other) === toolName(tool)));
  const moved = input.type === 'mcp' ? (left.find((tool) => sameOrigin(tool, input)) ?? left[0]) : undefined;
  return (
    alike.find((tool) => toolName(tool) === toolName(input)) ?? left.find((tool) => tool.url === input.url) ?? moved
  );
}

function editTools(edit: AgentEdit, inputs: ToolInput[]): Promise<StoredTool[]> {
  const editTool = async (input: ToolInput, index: number): Promise<StoredTool> => {
    if (isRepeated(input, index, inputs)) {
      throw new Problem('invalid_request', `tools[${index}]: "${toolName(input)}" stands twice; remove or rename one.`);
    }
    if (input.type === 'deliverables') return input;
    const { headers: _, headerNames: __, ...fields } = input;
    const before = predecessor(input, inputs, edit.before?.tools ?? []);
    return { ...fields, ...(await editTarget(edit, `tools[${index}]`, input, before)) };
  };
  return Promise.all(inputs.map(editTool));
}

function checkWhole(body: AgentBody): void {
  const { instructions, model, fallbackModels, reasoningEffort } = body;
  const temperature = body.temperature !== undefined;
  const forModel = { instructions, model, fallbackModels, temperature, reasoningEffort, tools: body.tools.length };
  const [unused] = Object.entries(forModel).find(([, value]) => value) ?? [];
  if (body.endpoint && unused) {
    throw new Problem('invalid_request', `${unused}: an endpoint agent has none; clear it, or set "endpoint" to null.`);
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
  const check = (field: string, name: string, had: (string | undefined)[]): void => {
    const why = !had.includes(name) && whyUnavailable(services.settings.models, name);
    if (why) throw new Problem('model_unavailable', `${field}: ${why}`);
  };
  if (model) check('model', model, [before?.model]);
  for (const [index, name] of (fallbackModels ?? []).entries()) {
    check(`fallbackModels[${index}]`, name, before?.fallbackModels ?? []);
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

  const endpoint = input.endpoint && (await editTarget(edit, 'endpoint', input.endpoint, before?.endpoint));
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
