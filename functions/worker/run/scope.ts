import type { AgentLimits } from '../../../shared/contract/limits.ts';
import type { StoredAgent } from '../../../shared/store/records.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';
import type { McpServers } from '../tools/remote/mcp.ts';
import type { LiveText } from './live-text.ts';

/** What a worker holds while it works on a session's open run. */
export interface RunScope extends SessionScope {
  /** The run's item, as read before this action. */
  run: StoredRun;
  request: RunRequest;
  /** The agent's, as read before this action. */
  limits: AgentLimits;
  contextTokens: number;
  liveText: LiveText;
  mcp: McpServers;
}

/** How an action learns that its run must stop. */
export interface StopSignal {
  /** Aborts when the run is stopped or out of time, or its thread is deleted. */
  signal: AbortSignal;
  /** Reads the run again, and throws if it has been stopped. Call it before storing a reply that was slow to come. */
  throwIfStopped(): Promise<void>;
}

/** What one action of a run is given: one step, or the calls of one step. */
export interface ActionScope extends RunScope, StopSignal {
  agent: StoredAgent;
}
