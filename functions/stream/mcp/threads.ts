import { ThreadId } from '../../../shared/contract/common.ts';
import { Problem } from '../../../shared/contract/problem.ts';
import { validate } from '../../../shared/contract/validate.ts';
import type { Call } from '../../../shared/http/call.ts';
import { threadHeader } from '../../../shared/http/submitter.ts';
import { findRun, findThreadStore } from '../../../shared/runs/find.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';

export type McpCall = Call<'callMcp'>;
export type Meta = Record<string, unknown> | undefined;

/** A thread handle is the id of a thread that the server named. No model can guess one. */
const THREAD_HANDLE = /^mcp-[0-9a-f]{32}$/;
const RUN_HANDLE = /^([\w-]{1,128})@(.{1,256})$/;

/** A field of a call's `_meta`, with the prefix that the protocol recommends or without. */
export function metaField(meta: Meta, name: string): unknown {
  return meta?.[`subthread/${name}`] ?? meta?.[name] ?? undefined;
}

/** The thread that the calling program named, as opposed to its model. The narrowest scope wins. */
export function boundThread(call: McpCall, meta?: Meta): string | undefined {
  return (
    validate(ThreadId.optional(), metaField(meta, 'thread'), '_meta.thread') ?? threadHeader(call) ?? call.query.thread
  );
}

/** The thread of a model's `thread` argument, or a new one if it gave none. */
export async function threadOfHandle({ services, workspace }: McpCall, handle?: string | null): Promise<string> {
  if (!handle) return `mcp-${services.randomId()}${services.randomId()}`;
  if (THREAD_HANDLE.test(handle) && (await workspace.threads.get(handle))) return handle;
  throw new Problem(
    'thread_not_found',
    'thread: this server did not issue that handle; pass the one from an earlier result, or leave it out to start a new conversation.',
  );
}

export function runHandle(run: { id: string; thread: string }): string {
  return `${run.id}@${run.thread}`;
}

/** A model that is bound to a thread cannot read outside it, whatever handle it has come by. */
export async function runOfHandle(
  call: McpCall,
  handle: string,
  meta: Meta,
): Promise<{ store: ThreadStore; run: StoredRun }> {
  const [, id, thread] = RUN_HANDLE.exec(handle) ?? [];
  if (!id || !thread || thread !== (boundThread(call, meta) ?? thread)) {
    throw new Problem('run_not_found', 'handle: it is not from this conversation; pass the one that a call returned.');
  }
  const store = await findThreadStore(call.workspace, validate(ThreadId, thread, 'handle'));
  return { store, run: await findRun(store, id) };
}
