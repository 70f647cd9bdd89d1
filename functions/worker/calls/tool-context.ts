import { callSpanId, runSpanId, traceHeaders, traceUnder } from '../../../shared/runtime/trace.ts';
import type { Call } from '../../../shared/session/entries.ts';
import type { ActionScope } from '../run/scope.ts';
import type { SessionReader } from '../tools/built-in/define.ts';
import type { ToolContext } from '../tools/tool.ts';
import { resultBytes } from './results.ts';

/** Without a `call`, it is for a request of the run itself: to an endpoint agent, or for an MCP server's tools. */
export function toolContext(scope: ActionScope, call?: Call): ToolContext {
  const { services, store, thread, writer, run, agent, signal, limits, credentials } = scope;
  const span = call ? callSpanId(run.id, writer.open.stepCount, call.id) : runSpanId(run.id);
  return {
    ids: { workspace: store.ref.workspace, thread: store.ref.id, owner: thread.owner, run: run.id, agent: agent.id },
    trace: traceHeaders(traceUnder(services.settings, run.trace, span)),
    signal,
    timeoutSeconds: limits.toolTimeoutSeconds,
    secret: credentials.secret,
    hide: credentials.hide.text,
    keepFile: (name, mediaType, bytes) => store.blobs.putFile(name, mediaType, bytes),
  };
}

export function sessionReader(scope: ActionScope): SessionReader {
  const { writer, store } = scope;
  return {
    get state() {
      return writer.state;
    },
    log: { entry: (seq) => writer.log.entry(seq) },
    blobs: store.blobs,
    resultBytes: () => resultBytes(scope),
  };
}
