import { clip } from '../../../shared/contract/text.ts';
import type { TraceHeaders } from '../../../shared/runtime/trace.ts';
import type { ToolSpec } from '../../../shared/session/context.ts';
import type { FileRef } from '../../../shared/session/entries.ts';

/** The most that every provider takes in one request. */
export const MOST_TOOLS = 128;

/** All that a tool knows of the run that calls it. It reaches neither the log nor the store. */
export interface ToolContext {
  ids: { workspace: string; thread: string; owner?: string; run: string; agent: string };
  /** What the tool's own spans go under, if the run is in a trace. */
  trace?: TraceHeaders;
  /** Aborts when the run is stopped. */
  signal: AbortSignal;
  /** How long a server may take to answer one call. */
  timeoutSeconds: number;
  /** One of the secrets of the run's tree. Throws a `ToolError` if there is none of that name. */
  secret(name: string): string;
  /** Hides the run's secrets and the agent's headers. Results get this anyway; call it before cutting a server's words. */
  hide(text: string): string;
  /** Where calls run side by side: resolves when this one may hold a large reply. */
  waitForMemory?(): Promise<void>;
  /** Stores bytes in the thread. The file becomes a deliverable when a result names it. */
  keepFile(name: string, mediaType: string, bytes: Uint8Array): Promise<FileRef>;
}

/** What a call gave. A failure is a result too: the model reads it and goes on. */
export interface ToolResult {
  text: string;
  isError?: boolean;
  /** They become the next versions of the session's deliverables. */
  files?: FileRef[];
  /** For the model to see, as far as its context has room. */
  images?: FileRef[];
  /** What the result goes without. They become warnings of the run. */
  warnings?: string[];
}

export interface Tool {
  spec: ToolSpec;
  /** It runs on another server, so it may be slow, and may run beside others. */
  remote?: true;
  /**
   * Throws a `ToolError` or a `Problem` for what the model should read. A call that is repeated after a crash has the
   * same `idempotencyKey`.
   */
  run(input: Record<string, unknown>, context: ToolContext, idempotencyKey: string): Promise<ToolResult>;
}

/** A tool's failure, in words for the model. One that is `transient` may be gone at the next try. */
export class ToolError extends Error {
  readonly kind: 'permanent' | 'transient' | 'timeout';

  constructor(message: string, kind: ToolError['kind'] = 'permanent') {
    super(message);
    this.kind = kind;
  }
}

/** A name that every provider takes for a tool. */
export function legalName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

/** A name from a server or a model, for use in a sentence. */
export function quoted(name: string): string {
  return JSON.stringify(clip(name, 100));
}
