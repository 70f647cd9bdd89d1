import { limitsOf } from '../../../shared/contract/limits.ts';
import { isFinal } from '../../../shared/contract/runs.ts';
import { deadlineOf, next, openCalls } from '../../../shared/session/next.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import type { StoredAgent } from '../../../shared/store/records.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import { openCredentials } from '../calls/credentials.ts';
import { runCalls } from '../calls/run-calls.ts';
import { clearCrashes, excuseHandOff } from '../session/crashes.ts';
import type { SessionScope } from '../session/scope.ts';
import { FencedError } from '../session/writer.ts';
import { endpointStep } from '../step/endpoint-step.ts';
import { modelStep } from '../step/model-step.ts';
import { McpServers } from '../tools/remote/mcp.ts';
import { type ActionResult, endWith, failWith } from './action.ts';
import { endRun } from './end.ts';
import { LiveText } from './live-text.ts';
import type { RunScope } from './scope.ts';
import { startRun } from './start.ts';
import { type RunReading, readRun, withInheritedStop, withStopSignal } from './stop-signal.ts';

const DATA_MISSING = failWith({
  code: 'data_missing',
  detail: "The run's request, or one of its files, is missing from the service's bucket. Send it again.",
  retryable: true,
});

/**
 * Executes a claimed run, one action at a time. Each round reads the run and its agent again, so a cancel or an edit
 * takes effect at the next action. Returns `left` if the run is still open, or if its thread was deleted.
 */
export async function runLoop(
  session: SessionScope,
  claimed: RunReading,
  request: RunRequest,
): Promise<'ended' | 'left'> {
  const { writer, workspace, store, lease } = session;
  const liveText = new LiveText(session, claimed.run);
  const mcp = new McpServers();
  // `attempted` says that the model may have seen the prompt. If the run is already open, an earlier worker may have
  // called the model and died before it stored anything.
  let attempted = Boolean(writer.state.open);
  let reading: RunReading | undefined = await withInheritedStop(session, claimed);
  const hasData = attempted ? !request.missing : await start(session, reading.run, request);
  // Reading the prompt's files is slow, and is cut short by a stop. The run is read again so that such a stop is seen.
  if (request.files) reading = await readRun(session, reading.run.id);
  try {
    for (; reading; reading = await readRun(session, reading.run.id)) {
      const { run } = reading;
      if (isFinal(run.status) || lease.lost.aborted) throw new FencedError();
      const agent = await agentOf(workspace, run, request);
      const scope: RunScope = { ...session, ...reading, ...limitsOf(agent), request, liveText, mcp };

      const result = hasData ? await performNext(scope, agent) : DATA_MISSING;
      switch (result.kind) {
        case 'continue':
          attempted = true;
          continue;
        case 'suspend':
          await markWaiting(scope);
          await clearCrashes(scope, run);
          return 'left';
        case 'handOff':
          await store.wake(run);
          await excuseHandOff(scope, run);
          return 'left';
        case 'end':
          await endRun(scope, { attempted, ...result });
          return 'ended';
      }
    }
    return 'left';
  } finally {
    await Promise.all([liveText.close(), mcp.close()]);
  }
}

/** Decides what the run needs next, and does it: end, make the last step's calls, or take a step. */
async function performNext(scope: RunScope, agent: StoredAgent | undefined): Promise<ActionResult> {
  const { writer, store, run, request, limits, services, time } = scope;
  const decided = next(writer.open, { stop: run.stop, limits, now: services.now() });
  if (decided.kind === 'end') return endWith(decided.outcome);
  if (!agent) {
    const detail = `The agent "${request.agent}" was deleted after this run was sent. Create and attach it if need be, then send the prompt again.`;
    return failWith({ code: 'agent_not_found', detail, retryable: false });
  }

  const callsServer = agent.endpoint || openCalls(writer.open).some((call) => !call.child);
  // A model call that has outlasted one invocation gets its last try in a new one.
  const modelMs = writer.open.discards?.includes('timeout') ? Number.POSITIVE_INFINITY : 0;
  if (!time.canStart(callsServer ? limits.toolTimeoutSeconds * 1000 : modelMs)) return { kind: 'handOff' };

  try {
    return await withStopSignal(scope, async (stop) => {
      const action = { ...scope, ...stop, agent, credentials: await openCredentials(scope, run, agent) };
      if (decided.kind === 'calls') return runCalls(action);
      if (run.status === 'waiting') await store.runs.markRunning(run.id);
      return agent.endpoint ? endpointStep(action, agent.endpoint) : modelStep(action);
    });
  } catch (error) {
    if (error instanceof MissingObjectError) return DATA_MISSING;
    throw error;
  }
}

/**
 * Appends `started`, and returns false if the run's request or one of its files is missing from the bucket. Such a run
 * is started all the same, because only an open run can be ended as failed.
 */
async function start(session: SessionScope, run: StoredRun, request: RunRequest): Promise<boolean> {
  try {
    await startRun(session, run, request);
    return !request.missing;
  } catch (error) {
    if (!(error instanceof MissingObjectError)) throw error;
    await startRun(session, run, { ...request, files: undefined });
    return false;
  }
}

/**
 * Reads the agent that the run was sent to, or returns undefined if it was deleted. A new agent with the same id does
 * not count, because it must not see the old one's sessions.
 */
async function agentOf(
  workspace: SessionScope['workspace'],
  run: StoredRun,
  { agent: id, agentInner }: RunRequest,
): Promise<StoredAgent | undefined> {
  const agent = id ? await workspace.agents.get(id) : undefined;
  const isSame = agent && (agentInner ? agent.inner === agentInner : agent.createdAt <= run.createdAt);
  return isSame ? agent : undefined;
}

/**
 * Marks the run as `waiting`. No worker watches its clock from now on, so its item gets a due time, no later than its
 * deadline, at which the janitor wakes it.
 */
async function markWaiting({ run, store, services, writer, limits }: RunScope): Promise<void> {
  // A paused run has no deadline, and `publishPause` has already marked its item.
  if (writer.open.pausedAt !== undefined) return;
  const deadline = deadlineOf(writer.open, limits);
  const dueAt = Math.min(deadline, services.now() + services.settings.overdueSeconds * 1000);
  if (run.status !== 'waiting' || run.deadline !== deadline) await store.runs.markWaiting(run.id, { deadline, dueAt });
}
