import type { Tool, ToolInput } from '../../../../shared/client/index.ts';
import { jsonText, listIn, objectIn } from '../forms/typed.ts';
import type { Words } from '../words/index.ts';
import { type ApprovalChoice, approvalOf, choiceOf } from './approval.tsx';
import { type TargetValues, targetInput, targetValues } from './target-fields.tsx';

const FIRST_SCHEMA = { type: 'object', properties: { query: { type: 'string' } } };

/** A tool of any kind, as typed. */
export interface ToolValues extends TargetValues {
  type: Tool['type'];
  name: string;
  description: string;
  inputSchema: string;
  function: string;
  secrets: string;
  /** Apart from the list, as an empty list allows no tool at all. */
  allowAll: boolean;
  allow: string;
  approval: ApprovalChoice;
  approvalFor: string;
}

/** The fields of all kinds of tool together. */
type AnyTool = Partial<Omit<Extract<Tool, { type: 'mcp' }>, 'type'>> &
  Partial<Omit<Extract<Tool, { type: 'lambda' }>, 'type' | 'approval'>> &
  Pick<Tool, 'type'>;

export function toolValues(tool: AnyTool = { type: 'http' }): ToolValues {
  return {
    type: tool.type,
    name: tool.name ?? '',
    description: tool.description ?? '',
    inputSchema: jsonText(tool.inputSchema ?? FIRST_SCHEMA),
    function: tool.function ?? '',
    secrets: tool.secrets?.join(', ') ?? '',
    allowAll: tool.allow === undefined,
    allow: tool.allow?.join(', ') ?? '',
    approval: choiceOf(tool.approval),
    approvalFor: Array.isArray(tool.approval) ? tool.approval.join(', ') : '',
    ...targetValues(tool.url),
  };
}

/** What tells a tool from the agent's others. */
export function toolKey(tool: Tool | ToolInput): string {
  if ('name' in tool) return `name ${tool.name}`;
  return tool.type === 'mcp' ? `mcp ${tool.url}` : tool.type;
}

/** `stored` with what was `changed`. Whatever was not is sent back exactly as it was read. */
export function toolInput(t: Words, changed: Partial<ToolValues>, stored?: AnyTool): ToolInput {
  const values = { ...toolValues(stored), ...changed };
  const { type } = values;
  const tool: Record<string, unknown> = { ...stored, type };
  const edited = (...fields: (keyof ToolValues)[]): boolean => !stored || fields.some((field) => field in changed);

  if (type === 'http' || type === 'lambda' || type === 'client') {
    Object.assign(tool, { name: values.name.trim(), description: values.description });
    if (edited('inputSchema')) tool.inputSchema = objectIn(t, 'tools.inputSchema', values.inputSchema);
  }
  // With `headerNames` sent back, the stored headers are kept even if both the name and the URL change.
  if (type === 'http' || type === 'mcp')
    Object.assign(tool, { headerNames: [], ...tool }, targetInput(t, 'tools', values));
  if (type === 'lambda') {
    tool.function = values.function;
    if (edited('secrets')) tool.secrets = values.secrets.trim() ? listIn(values.secrets) : undefined;
  }
  if (type === 'mcp' && edited('allowAll', 'allow')) tool.allow = values.allowAll ? undefined : listIn(values.allow);
  if (type !== 'client' && type !== 'deliverables' && edited('approval', 'approvalFor')) {
    const listed = type === 'mcp' && values.approval === 'some';
    tool.approval = listed ? listIn(values.approvalFor) : approvalOf(values.approval) || undefined;
  }
  return tool as ToolInput;
}
