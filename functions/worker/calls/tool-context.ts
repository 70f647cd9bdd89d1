import type { ActionScope } from '../run/scope.ts';
import type { SessionReader } from '../tools/built-in/define.ts';
import type { ToolContext } from '../tools/tool.ts';
import { resultBytes } from './results.ts';

export function toolContext({ store, thread, run, agent, signal, limits, credentials }: ActionScope): ToolContext {
  return {
    ids: { workspace: store.ref.workspace, thread: store.ref.id, owner: thread.owner, run: run.id, agent: agent.id },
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
