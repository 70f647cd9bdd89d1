import type { AgentLimits } from '../../../shared/contract/limits.ts';
import type { Stop } from '../../../shared/session/next.ts';
import type { StoredAgent } from '../../../shared/store/records.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import type { Credentials } from '../calls/credentials.ts';
import type { SessionScope } from '../session/scope.ts';
import type { McpServers } from '../tools/remote/mcp.ts';
import type { LiveText } from './live-text.ts';

/** What a worker holds while it works on a session's open run. */
export interface RunScope extends SessionScope {
  /** The run's item, as read before this action. */
  run: StoredRun;
  /** When that read began, by `performance.now()`. */
  readAt: number;
  request: RunRequest;
  /** The agent's limits, as read before this action. */
  limits: AgentLimits;
  contextTokens: number;
  liveText: LiveText;
  mcp: McpServers;
}

/** Why an action is aborted. */
export type StopCause =
  | Stop
  /** The invocation is out of time. */
  | 'invocation'
  /** The thread is deleted. Only the usage of a model call that this breaks off is still logged. */
  | 'deleted'
  /** Another worker has the session. Nothing more may be written. */
  | 'lost';

/** How an action learns that it must stop. */
export interface StopSignal {
  signal: AbortSignal;
  stopCause(): StopCause | undefined;
  /** Await this before each call to a model or a tool. It throws if a recent read shows that the run must stop. */
  beforeCall(): Promise<void>;
  /** Reads the run again, and says whether it was stopped. Call this before storing a reply that took long. */
  isStopped(): Promise<boolean>;
}

/** What one action of a run is given: one step, or the calls of one step. */
export interface ActionScope extends RunScope, StopSignal {
  agent: StoredAgent;
  credentials: Credentials;
}
