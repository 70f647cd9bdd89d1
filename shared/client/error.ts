import type { Fault } from '../contract/faults.ts';
import type { ProblemCode } from '../contract/problem.ts';

/** A code of the API, or one of the client's own. Later releases of the service may add codes. */
export type ErrorCode =
  ProblemCode | 'invalid_options' | 'connection_failed' | 'unexpected_answer' | (string & Record<never, never>);

export interface ErrorFacts {
  status?: number;
  retryAfterSeconds?: number;
  faults?: Fault[];
  cause?: unknown;
}

/** All that the client throws, but for an abort, which throws the signal's reason. */
export class SubthreadError extends Error {
  override readonly name = 'SubthreadError';
  readonly code: ErrorCode;
  /** The field, the cause and the remedy. */
  readonly detail: string;
  /** The fields at fault, if any. */
  readonly faults: Fault[];
  /** Undefined when there was no HTTP answer. */
  readonly status: number | undefined;
  readonly retryAfterSeconds: number | undefined;
  /** Set by a call that starts a run. The same call with this key finds the run, if there is one, and makes no other. */
  idempotencyKey?: string;

  constructor(code: ErrorCode, detail: string, { status, retryAfterSeconds, faults = [], cause }: ErrorFacts = {}) {
    super(`${detail} (${code})`, cause === undefined ? undefined : { cause });
    this.code = code;
    this.detail = detail;
    this.faults = faults;
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

/** Node's fetch only says "fetch failed"; the reason is further down the chain. */
function rootCause(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return rootCause(error.errors[0]);
  if (error instanceof Error) return error.cause ? rootCause(error.cause) : error.message;
  return String(error);
}

export function connectionFailed(url: string, cause: unknown): SubthreadError {
  const detail = `The connection to ${url} failed: ${rootCause(cause)}. Check the URL, and that the service is running.`;
  return new SubthreadError('connection_failed', detail, { cause });
}

export function unexpectedAnswer({ status, headers, type }: Response, url: string, facts?: ErrorFacts): SubthreadError {
  const location = headers.get('location');
  const what = location ? `a redirect to ${location}` : (headers.get('content-type') ?? 'no content type');
  // A browser hides a redirect's status and target.
  const answer = type === 'opaqueredirect' ? 'with a redirect' : `${status} with ${what}`;
  const remedy =
    status === 429 || status >= 500
      ? 'The service, or a proxy before it, is unavailable.'
      : "Check that the client has Subthread's base URL, with its stage if it has one.";
  return new SubthreadError('unexpected_answer', `${url} answered ${answer}. ${remedy}`, {
    ...facts,
    status,
  });
}

function retryAfter(header: string | null): number | undefined {
  const seconds = /^[\d.]+$/.test(header ?? '') ? Number(header) : (Date.parse(header ?? '') - Date.now()) / 1000;
  return Number.isFinite(seconds) ? Math.max(0, seconds) : undefined;
}

export async function refusal(response: Response, url: string): Promise<SubthreadError> {
  const facts = { status: response.status, retryAfterSeconds: retryAfter(response.headers.get('retry-after')) };
  const { code, detail, faults } = Object(await response.json().catch(() => undefined));
  if (typeof code !== 'string' || typeof detail !== 'string') return unexpectedAnswer(response, url, facts);
  const hint =
    code === 'route_not_found'
      ? ` The request went to ${url}; use the base URL: all that comes before "/v1", with the stage if there is one.`
      : '';
  return new SubthreadError(code, detail + hint, { ...facts, faults: Array.isArray(faults) ? faults : [] });
}
