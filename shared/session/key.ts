import { createHash } from 'node:crypto';

/** 132 bits of SHA-256, URL-safe. The parts are hashed as JSON, so no two lists of them read the same. */
export function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 22);
}

/**
 * What a session is keyed by. `thread`, `attachment` and `agent` are inner ids, made at random when the thing
 * was created: a name that is deleted and used again starts clean.
 */
export type SessionKey = { workspace: string; thread: string } & (
  | { mode: 'root'; agent: string }
  | { mode: 'shared'; attachment: string; under?: ParentSession }
  | { mode: 'isolated'; attachment: string; under?: ParentSession; run: string }
);

/**
 * The session of a sub-agent that delegates. It is part of its children's session ids, so its reset renews them too.
 */
export interface ParentSession {
  session: string;
  resets: number;
}

/** The inner id of the thread that a line of forks began with. A thread that is no fork has its own. */
export function lineageOf(inner: string): string {
  return inner.replace(/-.*/, '');
}

/** A fork's sessions keep their ids, because its models have been told them. So its inner id names its lineage. */
export function forkInner(source: string, random: string): string {
  return `${lineageOf(source)}-${random}`;
}

export function sessionId(key: SessionKey): string {
  const { workspace, mode } = key;
  const thread = lineageOf(key.thread);
  if (mode === 'root') return `s_${digest(workspace, thread, mode, key.agent)}`;
  const under = key.under ? [key.under.session, key.under.resets] : null;
  return `s_${digest(workspace, thread, mode, key.attachment, under, mode === 'isolated' ? key.run : null)}`;
}

/** A run that a caller starts. The same idempotency key in the same thread names the same run. */
export function runId(thread: string, idempotencyKey: string): string {
  return `r_${digest('caller', thread, idempotencyKey)}`;
}

/** A run that a model starts, named by the call's place in its parent, so that a repeated accept finds it. */
export function childRunId(parentRun: string, step: number, call: number): string {
  return `r_${digest('call', parentRun, step, call)}`;
}
