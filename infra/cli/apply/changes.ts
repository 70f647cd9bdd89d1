import { isDeepStrictEqual } from 'node:util';
import type { Agent, AgentDefinition, AgentInput, Attachment, AttachmentInput } from '../../../shared/client/index.ts';
import { limitsOf } from '../../../shared/contract/limits.ts';

/** Schemas are compared as JSON text, because the order of their properties matters to a model. */
function comparable(fields: object): Record<string, unknown> {
  const asText = (name: string, value: unknown): unknown =>
    name === 'inputSchema' || name === 'outputSchema' ? JSON.stringify(value) : value;
  return JSON.parse(JSON.stringify(fields, asText));
}

function differing<Fields extends object>(wanted: Fields, stored: Record<keyof Fields, unknown>): string[] {
  const [next, old] = [comparable(wanted), comparable(stored)];
  return Object.keys(wanted).filter((name) => !isDeepStrictEqual(next[name], old[name]));
}

/** An agent's tools and its endpoint, which are all that can have headers. */
type Remote = object | null | undefined;

function withoutHeaders(remote: Remote): object | null {
  const { headers: _, headerNames: __, secretNames: ___, ...rest } = Object(remote);
  return remote ? rest : null;
}

/** Stored values are never shown, so headers that the file gives always count as changed. */
function changesHeaders(wanted: Remote, stored: Remote): boolean {
  const { headers } = Object(wanted);
  return headers !== undefined && Object.keys(headers).length + (Object(stored).headerNames?.length ?? 0) > 0;
}

/** The agent that a PUT of `input` would make, without its headers. */
export function definitionOf(id: string, input: AgentInput): Record<keyof AgentDefinition, unknown> {
  const { tools = [], endpoint } = input;
  return {
    name: input.name ?? id,
    instructions: input.instructions ?? '',
    model: input.model ?? null,
    fallbackModels: input.fallbackModels ?? [],
    temperature: input.temperature ?? null,
    reasoningEffort: input.reasoningEffort ?? null,
    outputSchema: input.outputSchema ?? null,
    tools: tools.map(withoutHeaders),
    ...limitsOf(input),
    endpoint: withoutHeaders(endpoint),
  };
}

/** The fields that a PUT of `input` would change. */
export function agentChanges(input: AgentInput, stored: Agent): string[] {
  const { tools = [], endpoint } = input;
  const shown = { ...stored, tools: stored.tools.map(withoutHeaders), endpoint: withoutHeaders(stored.endpoint) };
  const headers =
    changesHeaders(endpoint, stored.endpoint) || tools.some((tool, index) => changesHeaders(tool, stored.tools[index]));
  return [...differing(definitionOf(stored.id, input), shown), ...(headers ? ['headers'] : [])];
}

export function attachmentChanges(input: AttachmentInput, stored: Attachment): string[] {
  const { target, name = stored.id, description, sessionMode = stored.sessionMode, approval = false } = input;
  return differing({ target, name, description, sessionMode, approval }, stored);
}
