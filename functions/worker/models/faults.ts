import type { RunError } from '../../../shared/contract/runs.ts';
import { clip } from '../../../shared/contract/text.ts';
import type { ProviderError } from './provider-error.ts';
import type { Fault, FaultKind } from './types.ts';

export const REFUSED_CONTENT: RunError = {
  code: 'content_refused',
  detail:
    'The model, or its content filter, refused to answer. Reword the prompt; the session goes on without this reply.',
  retryable: false,
};

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

// Wording decides only what status and code leave open, and so it is shared: a router passes on any provider's words.
const QUOTA = anyOf(
  /insufficient.(quota|balance|credit|funds)|credit balance|out of credits/,
  /tokens per day|(spend(ing)?|billing|usage|key).(hard.)?(limit|cap)|budget.{0,20}exceeded|exceeded.{0,20}budget/,
);
/** OpenAI says this with a 429, of a request that is larger than a whole minute's quota. No wait would help. */
const TOO_LARGE = /request[ _]too[ _]large/i;
const OVERFLOW = anyOf(
  /context[ _](length|window|size|limit)|maximum (prompt|model|input|sequence) length|token limit/,
  /\b(prompt|input|request|conversation|messages?)( is| was| are)? too (long|large|big)/,
  /\b(prompt|input)s?\W{1,2}(tokens?|length|size)\b.{0,60}(exceed|too|must be|limit)|(prompt|input) exceeds/,
  /too many (\w+ ){0,2}(tokens|bytes)|reduce the length|range of input length|tokens.{0,30}exceeds? /,
);
const FILTERED = anyOf(
  /content.?(filter|polic|management|moderation|safety)|usage polic|moderation|guardrail/,
  /\bflagged\b|inappropriate content|prohibited.content|content exists risk|safety (system|reasons|filter)/,
);
const MEDIA = anyOf(
  /\b(images?|pictures?|pdfs?|documents?|vision|multi-?modal|mime|media.type)\b|image_url|file_data|input_(image|file)/,
  /unsupported (file|content)|invalid (file|content type|message format)|[`'"]file[`'"]|content\W* must be a string/,
);
const MALFORMED = anyOf(
  /(pars(e|ing)|malformed|invalid).(the )?(tool|function).call\b|failed to (call a function|parse input)/,
  /model (produced|generated) (an )?invalid/,
);
/** Ollama and llama.cpp answer 500 to some requests that they will never take. */
const PERMANENT = anyOf(
  /(not|n.t) support|unsupported|missing data|requires --|cannot use|schema conversion failed/,
  /failed to ((load|decode|process) image|parse grammar)/,
);
/** A timeout, a conflict, and Bedrock's status for a failure of the model behind it. */
const PASSING = [408, 409, 424, 425, 499];

export function kindOf({ status, codes, words }: ProviderError, hasFiles: boolean): FaultKind {
  const said = [words, ...codes].join(' ');
  if (status === 402) return 'quota';
  if (status === 401) return 'denied';
  if (QUOTA.test(said)) return 'quota';
  if (status === 413 || TOO_LARGE.test(said)) return 'overflow';
  if (status === 429 || (!status && /rate.?limit|throttl/i.test(said))) return 'throttled';
  if (MALFORMED.test(words) && !/messages\W/.test(words)) return 'resample';

  const isRefusal = status >= 400 && status < 500 && !PASSING.includes(status);
  if ((isRefusal || !status) && status !== 404 && FILTERED.test(said)) return 'filtered';
  if (status === 403) return 'denied';
  if (OVERFLOW.test(said)) return 'overflow';
  if (!isRefusal && !PERMANENT.test(words)) return 'unavailable';
  if (hasFiles && MEDIA.test(said) && !/schema|\btools\W/.test(said)) return 'media';
  return status === 404 ? 'unknown' : 'refused';
}

const ERRORS: Record<FaultKind, { code: string; cause: string; remedy: string; retryable?: true }> = {
  throttled: {
    code: 'model_throttled',
    cause: 'kept throttling',
    remedy: 'Send the prompt again later, or raise the quota with the provider.',
    retryable: true,
  },
  unavailable: {
    code: 'provider_unavailable',
    cause: 'kept failing',
    remedy: 'Send the prompt again later.',
    retryable: true,
  },
  unreachable: {
    code: 'provider_unavailable',
    cause: 'could not be reached',
    remedy: "Send the prompt again later, or have the operator check the provider's base URL and the route to it.",
    retryable: true,
  },
  resample: {
    code: 'provider_unavailable',
    cause: 'kept failing on what the model wrote',
    remedy: 'Send the prompt again, or use a model that is better at calling tools.',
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
    remedy: 'The operator must add credit, or raise the quota or the spend limit with the provider.',
  },
  denied: {
    code: 'provider_denied',
    cause: 'denied the service access',
    remedy: "The operator must check the provider's key, and its access to this model.",
  },
  unknown: {
    code: 'model_not_found',
    cause: 'does not know that model',
    remedy: "Correct the agent's model, or have the operator check the provider's base URL.",
  },
  filtered: {
    code: 'content_refused',
    cause: 'refused the content',
    remedy: 'Reword the prompt; the session goes on without it.',
  },
  media: {
    code: 'model_refused',
    cause: 'refused an image or a document',
    remedy: 'Send the file in another format, or use a model that can read it.',
  },
  oversized: {
    code: 'reply_too_large',
    cause: 'sent a reply that is too large',
    remedy: "The operator must check that the server keeps to the agent's maxOutputTokens.",
  },
  aborted: {
    code: 'provider_unavailable',
    cause: 'had not finished answering',
    remedy: 'Send the prompt again.',
    retryable: true,
  },
  refused: {
    code: 'model_refused',
    cause: 'refused the request',
    remedy: "Check the agent's model, tools and limits.",
  },
};

const QUOTED_BYTES = 600;

/** `Retry-After` is seconds or a date. OpenAI and Azure add a header in milliseconds. */
function askedWait(headers: Record<string, string>): number {
  const after = headers['retry-after'] ?? '';
  return Math.max(0, Number(headers['retry-after-ms']) || Number(after) * 1000 || Date.parse(after) - Date.now() || 0);
}

/** The error's words must have been masked. */
export function faultOf(
  model: string,
  kind: FaultKind,
  { status, words, headers }: ProviderError,
  advice?: string,
): Fault {
  const { code, cause, remedy, retryable = false } = ERRORS[kind];
  const quoted = `${status ? `HTTP ${status}: ` : ''}${clip(words || 'no reason given', QUOTED_BYTES)}`;
  return {
    kind,
    status,
    said: words,
    waitMs: askedWait(headers),
    error: { code, detail: `The provider of "${model}" ${cause} (${quoted}). ${advice ?? remedy}`, retryable },
  };
}
