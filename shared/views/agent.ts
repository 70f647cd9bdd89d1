import type { AgentDefinition, AgentVersion } from '../contract/agent-versions.ts';
import type { Agent, Attachment, Tool } from '../contract/agents.ts';
import { limitsOf } from '../contract/limits.ts';
import type { Stamped } from '../store/documents.ts';
import {
  type AgentBody,
  revisionOf,
  type StoredAgent,
  type StoredAttachment,
  type StoredTool,
  type Target,
} from '../store/records.ts';
import { timestamp } from './timeline.ts';

export function stamps({ version, createdAt, updatedAt }: Stamped): {
  etag: string;
  createdAt: string;
  updatedAt: string;
} {
  return { etag: `"${version}"`, createdAt: timestamp(createdAt), updatedAt: timestamp(updatedAt) };
}

function viewTarget<Stored extends Target>({
  headers,
  ...shown
}: Stored): Omit<Stored, 'headers'> & { headerNames: string[]; secretNames?: string[] } {
  return { ...shown, headerNames: headers?.names ?? [], secretNames: headers?.secrets };
}

function viewTool(tool: StoredTool): Tool {
  return 'url' in tool ? (viewTarget(tool) as Tool) : tool;
}

export function definitionOf(agent: AgentBody): AgentDefinition {
  return {
    name: agent.name,
    instructions: agent.instructions,
    model: agent.model ?? null,
    fallbackModels: agent.fallbackModels ?? [],
    temperature: agent.temperature ?? null,
    reasoningEffort: agent.reasoningEffort ?? null,
    outputSchema: agent.outputSchema ?? null,
    tools: agent.tools.map(viewTool),
    ...limitsOf(agent),
    endpoint: agent.endpoint ? viewTarget(agent.endpoint) : null,
  };
}

export function viewAgent(agent: StoredAgent): Agent {
  return { id: agent.id, ...definitionOf(agent), version: revisionOf(agent).number, ...stamps(agent) };
}

/** The agent's current version, as its history shows it. */
export function viewVersion(agent: StoredAgent): AgentVersion {
  const { number, at, keyId = null, changed = [], restoredFrom = null } = revisionOf(agent);
  return { version: number, createdAt: timestamp(at), keyId, changed, restoredFrom, agent: definitionOf(agent) };
}

export function viewAttachment(attachment: StoredAttachment): Attachment {
  const { id, parent, target, name, description, sessionMode } = attachment;
  return {
    id,
    parent,
    target,
    name,
    description,
    sessionMode,
    approval: attachment.approval ?? false,
    ...stamps(attachment),
  };
}

/** `root` and every agent that it can reach, nearest first. Two writes at once can leave a cycle, so this allows for one. */
export function agentsUnder(root: string, attachments: StoredAttachment[]): Set<string> {
  const reached = new Set([root]);
  for (const id of reached) {
    for (const { parent, target } of attachments) if (parent === id) reached.add(target);
  }
  return reached;
}
