/** W3C Trace Context. Span ids are derived from what the log stores, so no span is kept or open while a run works. */
import { createHash } from 'node:crypto';
import type { Settings } from './settings.ts';

/** A place in a trace, under the names of the two headers that carry it. */
export type TraceHeaders = { traceparent: string; tracestate?: string };

/** What a run stores of the trace that it belongs to. */
export interface Trace {
  id: string;
  /** The span that started the run. A run that begins a trace has none. */
  parent?: string;
  /** Two hexadecimal digits. The lowest bit says that the trace is sampled. */
  flags: string;
  state?: string;
}

/** A version after 00 may add fields. Version ff and ids that are all zeros are invalid. */
const TRACEPARENT = /^(?!ff|00.{53}.)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;
/** The standard asks that this much be passed on. */
const TRACESTATE = /^[ -~]{1,512}$/;

function derivedId(digits: number, ...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, digits);
}

export function runSpanId(run: string): string {
  return derivedId(16, 'run', run);
}

/** `step` counts the run's steps from 1. */
export function callSpanId(run: string, step: number, call: string): string {
  return derivedId(16, 'call', run, step, call);
}

export function modelSpanId(run: string, seq: number): string {
  return derivedId(16, 'model', run, seq);
}

/** Reads a request's headers, or an MCP call's `_meta`. As the standard asks, an invalid value is ignored and no error. */
export function readTrace({ traceparent, tracestate }: Record<string, unknown> = {}): Trace | undefined {
  const [, id, parent, flags] = (typeof traceparent === 'string' && TRACEPARENT.exec(traceparent.trim())) || [];
  if (!id || !flags) return undefined;
  return {
    id,
    parent,
    flags,
    ...(typeof tracestate === 'string' && TRACESTATE.test(tracestate) && { state: tracestate }),
  };
}

/** The trace of a top-level run whose caller sent none. */
export function newTrace({ otlp }: Pick<Settings, 'otlp'>, run: string): Trace | undefined {
  return otlp && { id: derivedId(32, 'trace', run), flags: '01' };
}

export function isExported({ otlp }: Pick<Settings, 'otlp'>, trace: Trace | undefined): boolean {
  return Boolean(otlp && trace && Number.parseInt(trace.flags, 16) & 1);
}

/** The trace as it continues under one of a run's spans. A span that is not exported must be nobody's parent. */
export function traceUnder(settings: Settings, trace: Trace | undefined, span: string): Trace | undefined {
  return trace && isExported(settings, trace) ? { ...trace, parent: span } : trace;
}

export function traceHeaders(trace: Trace | undefined): TraceHeaders | undefined {
  if (!trace?.parent) return undefined;
  const { id, parent, flags, state } = trace;
  return { traceparent: `00-${id}-${parent}-${flags}`, ...(state && { tracestate: state }) };
}
