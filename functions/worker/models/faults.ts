import type { RunError } from '../../../shared/contract/runs.ts';
import { clip } from '../../../shared/contract/text.ts';
import type { Fault, FaultKind } from './types.ts';

type Kind = Exclude<FaultKind, 'unreachable' | 'filtered' | 'media' | 'resample' | 'oversized' | 'aborted'>;

/** What the AI SDK's errors, and the error objects inside a stream, may hold. */
interface Thrown {
  name?: string;
  message?: string;
  statusCode?: number;
  /** Inside a stream, some servers put the status here. */
  code?: unknown;
  /** The body, when it has the provider's own shape of error. Only then is `message` taken from it. */
  data?: unknown;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
}

export const REFUSED_CONTENT: RunError = {
  code: 'content_refused',
  detail:
    'The model, or its content filter, refused to answer. Reword the prompt; the session goes on without this reply.',
  retryable: false,
};

/** Each server has its own words. One that is missed here leaves a long session failing at every run. */
const OVERFLOW = new RegExp(
  [
    'context[ _](length|window|size|limit)',
    '(prompt|input) is too long',
    'too many input tokens',
    'input token count',
    'maximum (prompt|model) length',
    'model token limit',
    'reduce the length of the messages',
  ].join('|'),
  'i',
);
/** OpenAI says this with a 429, of a request that is larger than a whole minute's quota. No wait would help. */
const TOO_LARGE = /request[ _]too[ _]large/i;
/** A model that cannot see is a 500 to Ollama and llama.cpp, and a 404 to OpenRouter. */
const BLIND = /image input/i;
const QUOTA = /insufficient_quota|credit balance|tokens per day/i;
const UNKNOWN_MODEL = /model identifier is invalid|model_not_found/i;

const ERRORS: Record<Kind, { code: string; cause: string; remedy: string; retryable?: true }> = {
  throttled: {
    code: 'model_throttled',
    cause: 'kept throttling',
    remedy: 'Send the prompt again later, or raise the quota with the provider.',
    retryable: true,
  },
  unavailable: {
    code: 'provider_unavailable',
    cause: 'kept failing or could not be reached',
    remedy: 'Send the prompt again later.',
    retryable: true,
  },
  overflow: {
    code: 'context_too_long',
    cause: 'found the request too long, even after compaction',
    remedy:
      "Lower the agent's contextTokens and maxOutputTokens until both fit the model's window, or shorten the prompt.",
  },
  quota: {
    code: 'provider_quota',
    cause: 'has no quota or credit left',
    remedy: 'The operator must raise it with the provider.',
  },
  denied: {
    code: 'provider_denied',
    cause: "refused the service's credentials",
    remedy: "The operator must check the provider's key, and its access to this model.",
  },
  unknown: {
    code: 'model_not_found',
    cause: 'does not know that model',
    remedy: "Correct the agent's model, or have the operator check the provider's base URL.",
  },
  refused: {
    code: 'model_refused',
    cause: 'refused the request',
    remedy: "Check the agent's model, tools and limits.",
  },
};

function kindOf({ statusCode, code, name = '' }: Thrown, said: string): Kind {
  const status = statusCode ?? (Number(code) || 0);
  if (QUOTA.test(said) || status === 402) return 'quota';
  if (TOO_LARGE.test(said) || status === 413) return 'overflow';
  if (status === 429) return 'throttled';
  if (OVERFLOW.test(said)) return 'overflow';
  if (BLIND.test(said)) return 'refused';
  if (status === 401 || status === 403 || /credential provider failed/i.test(said)) return 'denied';
  if (status === 404 || UNKNOWN_MODEL.test(said)) return 'unknown';
  // 408 is a timeout, and 424 is Bedrock's word for a failure of the model behind it.
  const isOurs = status >= 400 && status < 500 && status !== 408 && status !== 424;
  return isOurs || /Unsupported|InvalidPrompt|InvalidArgument/.test(name) ? 'refused' : 'unavailable';
}

export function faultOf(model: string, thrown: unknown): Fault {
  const error: Thrown = typeof thrown === 'object' && thrown !== null ? thrown : { message: String(thrown) };
  const said = `${error.message ?? ''} ${error.responseBody ?? ''}`;
  const kind = kindOf(error, said);
  const { code, cause, remedy, retryable = false } = ERRORS[kind];
  const words = (error.data ? error.message : said.replace(/\s+/g, ' ').trim()) ?? '';
  // A refusal of credentials may quote part of a key, or the role's ARN: those are not a tenant's to read.
  const quoted = kind === 'denied' ? `HTTP ${error.statusCode ?? 401}` : clip(words || 'no reason given', 400);
  return {
    kind,
    said,
    waitMs: Number(error.responseHeaders?.['retry-after']) * 1000 || 0,
    error: { code, detail: `The provider of "${model}" ${cause} (${quoted}). ${remedy}`, retryable },
  };
}
