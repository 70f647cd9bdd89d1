import { Problem, type ProblemCode } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import { clip } from '../contract/text.ts';
import type { Services } from '../runtime/services.ts';

const OPENAI_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  429: 'rate_limit_error',
};

/** Where OpenAI has a code of its own for the same thing, which its clients look for. */
const OPENAI_CODES: Partial<Record<ProblemCode, string>> = {
  agent_not_found: 'model_not_found',
  context_exceeded: 'context_length_exceeded',
  content_refused: 'content_filter',
  unauthorized: 'invalid_api_key',
  rate_limited: 'rate_limit_exceeded',
  budget_exhausted: 'insufficient_quota',
};

const JSON_RPC_CODES: Partial<Record<ProblemCode, number>> = {
  malformed_json: -32700,
  invalid_request: -32600,
  internal_error: -32603,
};
const JSON_RPC_SERVER_ERROR = -32000;

export function openAiError({ status, code, message }: Problem): object {
  const type = OPENAI_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'server_error');
  const param = /^([a-z][\w.[\]]*): /.exec(message)?.[1] ?? null;
  return { error: { message, type, param, code: OPENAI_CODES[code] ?? code } };
}

function jsonRpcError({ code, message }: Problem): object {
  return {
    jsonrpc: '2.0',
    id: null,
    error: { code: JSON_RPC_CODES[code] ?? JSON_RPC_SERVER_ERROR, message, data: { code } },
  };
}

/** A problem in the shape that the route's clients can read. */
export function errorAnswer(
  dialect: Route['dialect'],
  problem: Problem,
): { headers: Record<string, string>; json: object } {
  const json = dialect ? { openai: openAiError, mcp: jsonRpcError }[dialect](problem) : problem;
  return { headers: { 'Content-Type': `application/${dialect ? '' : 'problem+'}json`, ...problem.headers }, json };
}

/** Whose client is likely to have asked for a path that is no route. */
export function dialectOf(path: string): Route['dialect'] {
  if (/\/openai\/|\/(chat\/completions|models|responses)$/.test(path)) return 'openai';
  return path.endsWith('/mcp') ? 'mcp' : undefined;
}

export function noRoute(method: string, path: string): Problem {
  const remedy = {
    openai: 'use a base URL that ends in /openai/v1, and Chat Completions or Models under it',
    mcp: 'MCP is served at POST /v1/agents/{agent}/mcp',
    other: 'GET /v1/openapi.json lists them',
  }[dialectOf(path) ?? 'other'];
  return new Problem('route_not_found', `${method} ${clip(path, 400)} is no route; ${remedy}.`);
}

/** A fault of ours is logged, and shown to the caller only as the id to look for. */
export function asProblem({ log }: Services, error: unknown, request: { requestId: string; route: string }): Problem {
  if (error instanceof Problem) return error;
  log.error('request failed', { error, ...request });
  return new Problem(
    'internal_error',
    `Try again, with the same Idempotency-Key if you sent one. The log has it as ${request.requestId}.`,
  );
}
