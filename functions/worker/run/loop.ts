import { limitsOf } from '../../../shared/contract/limits.ts';
import { isFinal } from '../../../shared/contract/runs.ts';
import { deadlineOf, next, openCalls } from '../../../shared/session/next.ts';
import type { StoredAgent } from '../../../shared/store/records.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import { runCalls } from '../calls/run-calls.ts';
import type { SessionScope } from '../session/scope.ts';
import { FencedError } from '../session/writer.ts';
import { endpointStep } from '../step/endpoint-step.ts';
import { modelStep } from '../step/model-step.ts';
import { McpServers } from '../tools/remote/mcp.ts';
import { type ActionResult, endWith, failWith } from './action.ts';
import { endRun } from './end.ts';
import { LiveText } from './live-text.ts';
import type { RunScope } from './scope.ts';
import { rereadRun, withStopSignal } from './stop-signal.ts';

/**
 * Works the session's open run, one action at a time. Each round reads the run and its agent afresh, so a cancel or
 * an edit takes effect at the next action. `left` means that the run is still open, or that its thread was deleted.
 */
export async function runLoop(session: SessionScope, first: StoredRun, request: RunRequest): Promise<'ended' | 'left'> {
  const liveText = new LiveText(session, first);
  const mcp = new McpServers();
  try {
    for (let run: StoredRun | undefined = first; run; run = await rereadRun(session, run)) {
      if (isFinal(run.status)) throw new FencedError();
      const agent = await session.workspace.agents.get(request.agent);
      const scope: RunScope = { ...session, ...limitsOf(agent), run, request, liveText, mcp };

      const result = await performNext(scope, agent);
      switch (result.kind) {
        case 'continue':
          continue;
        case 'suspend':
          await markWaiting(scope);
          return 'left';
        case 'handOff':
          await session.store.wake(run);
          return 'left';
        case 'end':
          await endRun(scope, result);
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
  if (decided.kind === 'end') return endWith(decided.outcome, { partial: scope.liveText.text });
  if (!agent) {
    const detail = `The agent "${request.agent}" was deleted. Create it again, then send the prompt again.`;
    return failWith({ code: 'agent_not_found', detail, retryable: false });
  }

  const callsServer = agent.endpoint || openCalls(writer.open).some((call) => !call.child);
  if (!time.canStart(callsServer ? limits.toolTimeoutSeconds * 1000 : 0)) return { kind: 'handOff' };

  return withStopSignal(scope, async (stop) => {
    const action = { ...scope, ...stop, agent };
    if (decided.kind === 'calls') return runCalls(action);
    if (run.status === 'waiting') await store.runs.markRunning(run.id);
    return agent.endpoint ? endpointStep(action, agent.endpoint) : modelStep(action);
  });
}

/** No worker stays with a waiting run, so its item tells the janitor when to wake it: at its deadline at the latest. */
async function markWaiting({ run, store, services, writer, limits }: RunScope): Promise<void> {
  const deadline = deadlineOf(writer.open, limits);
  const dueAt = Math.min(deadline, services.now() + services.settings.overdueSeconds * 1000);
  if (run.status !== 'waiting' || run.deadline !== deadline) await store.runs.markWaiting(run.id, { deadline, dueAt });
}
