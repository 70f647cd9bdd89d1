/** The stored format of a workspace's configuration. */
import type { Scope } from '../contract/access.ts';
import type { Approval, ReasoningEffort, SessionMode } from '../contract/agents.ts';
import type { AgentLimits } from '../contract/limits.ts';
import type { Stamped } from './documents.ts';

/** Encrypted values. */
export interface Sealed {
  /** Names the header key that they are under. The first release stored none. */
  keyId?: string;
  sealed: string;
}

/** Where a tool or an endpoint agent lives. Only the names of its headers, and of the secrets in them, are in the clear. */
export interface Target {
  url: string;
  headers?: Sealed & { names: string[]; secrets?: string[] };
}

export interface HttpTool extends Target {
  type: 'http';
  approval?: Approval;
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface LambdaTool {
  type: 'lambda';
  approval?: Approval;
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  /** The operator's name for the function. */
  function: string;
  secrets?: string[];
}

export interface McpTool extends Target {
  type: 'mcp';
  allow?: string[];
  /** All its tools, or those with these names. */
  approval?: Approval | string[];
}

/** A tool that the run's caller answers. */
export interface ClientTool {
  type: 'client';
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export type StoredTool = HttpTool | LambdaTool | ClientTool | McpTool | { type: 'deliverables' };

export interface AgentBody {
  /** Random, and kept until the agent is deleted. */
  inner: string;
  name: string;
  instructions: string;
  model?: string;
  fallbackModels?: string[];
  temperature?: number;
  reasoningEffort?: ReasoningEffort;
  outputSchema?: Record<string, unknown>;
  tools: StoredTool[];
  limits: Partial<AgentLimits>;
  contextTokens?: number;
  endpoint?: Target;
  revision?: Revision;
}
export type StoredAgent = AgentBody & Stamped;

/** The API's `version` of an agent, and the save that made it. `Stamped.version` is the ETag. */
export interface Revision {
  number: number;
  at: number;
  keyId?: string;
  changed?: string[];
  restoredFrom?: number;
}

/** An agent that the first release saved has no revision, and counts as version 1. */
export function revisionOf({ revision, updatedAt }: StoredAgent): Revision {
  return revision ?? { number: 1, at: updatedAt };
}

/** All of an agent that can have headers. */
export function targetsOf({ tools, endpoint }: Pick<AgentBody, 'tools' | 'endpoint'>): Target[] {
  return [...tools.filter((tool) => 'url' in tool), ...(endpoint ? [endpoint] : [])];
}

export interface AttachmentBody {
  /** Random, and kept until the attachment is deleted or pointed at another target. */
  inner: string;
  parent: string;
  target: string;
  /** The target's inner id. Attachments stored by the first release lack it. */
  targetInner?: string;
  name: string;
  description: string;
  sessionMode: SessionMode;
  approval?: true | 'owner';
  /** When it was last switched from isolated to shared. */
  switchedOnAt?: number;
}
export type StoredAttachment = AttachmentBody & Stamped;

export interface KeyBody {
  /** SHA-256 of the key. A key is 128 random bits, so a slow hash would add nothing. */
  hash: string;
  name?: string;
  scopes: Scope[];
  expiresAt?: number;
  /** The rest is an owner key's. */
  owner?: string;
  agents?: string[];
  traces?: boolean;
  dailyTokens?: number;
}
export type StoredKey = KeyBody & Stamped;
