/** The stored format of a workspace's configuration. */
import type { Scope } from '../contract/access.ts';
import type { ReasoningEffort, SessionMode } from '../contract/agents.ts';
import type { AgentLimits } from '../contract/limits.ts';
import type { Stamped } from './documents.ts';

/** Where a tool or an endpoint agent lives. Only the names of its headers are in the clear. */
export interface Target {
  url: string;
  headers?: { names: string[]; sealed: string };
}

export interface HttpTool extends Target {
  type: 'http';
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface McpTool extends Target {
  type: 'mcp';
  allow?: string[];
}

export type StoredTool = HttpTool | McpTool | { type: 'deliverables' };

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
}
export type StoredAgent = AgentBody & Stamped;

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
  /** When it was last switched from isolated to shared. */
  switchedOnAt?: number;
}
export type StoredAttachment = AttachmentBody & Stamped;

export interface KeyBody {
  /** SHA-256 of the key. A key is 128 random bits, so a slow hash would add nothing. */
  hash: string;
  name?: string;
  scopes: Scope[];
}
export type StoredKey = KeyBody & Stamped;
