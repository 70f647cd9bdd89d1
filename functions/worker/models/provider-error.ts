import { isJsonObject } from '../../../shared/contract/json.ts';

/** An error in one shape, whether it came as an HTTP reply, inside a stream, or from the AI SDK itself. */
export interface ProviderError {
  /** The HTTP status, or the one that an error inside a stream states. Zero if there is none. */
  status: number;
  /** Its codes and types, and the names of the parameters that it blames. */
  codes: string[];
  /** Its messages, the outermost first. A router nests the message of the provider behind it. */
  words: string;
  headers: Record<string, string>;
}

const WORD_FIELDS =
  /^(message|msg|details?|errors?|raw|reasons?|title|description|error_description|originalMessage)$/i;
const CODE_FIELDS = /^(code|type|status|statusCode|error_code|error_type|param|loc)$/;
/** These repeat the request or the model's output, whose words say nothing about the error. */
const ECHO_FIELDS = /^(input|body|request|ctx|failed_generation|flagged_input|output|tools|instructions)$/;
const MOST_DEPTH = 8;
const MOST_CHARACTERS = 4_000;

function parsed(text: string): unknown {
  try {
    return /^\s*[{[]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

export function readError(thrown: unknown): ProviderError {
  const words = new Set<string>();
  const codes = new Set<string>();
  function collect(field: string, given: unknown, depth: number): void {
    const value = typeof given === 'string' && WORD_FIELDS.test(field) ? parsed(given) : given;
    if (depth > MOST_DEPTH || ECHO_FIELDS.test(field)) return;
    if (Array.isArray(value)) for (const item of value) collect(field, item, depth + 1);
    else if (isJsonObject(value)) for (const [name, inner] of Object.entries(value)) collect(name, inner, depth + 1);
    else if (value && CODE_FIELDS.test(field)) codes.add(String(value).slice(0, 100));
    else if (value && WORD_FIELDS.test(field)) words.add(String(value).slice(0, MOST_CHARACTERS));
  }

  let error = isJsonObject(thrown) ? thrown : { message: String(thrown) };
  // The AI SDK wraps whatever interrupts a reply that began with a 200.
  while (error.statusCode === 200 && !error.responseBody && isJsonObject(error.cause)) error = error.cause;
  const { message, code, type, data, statusCode, responseBody, responseHeaders } = error;
  if (responseBody) collect('message', responseBody, 0);
  else collect('error', error instanceof Error ? { message, code, type, data } : error, 0);
  if (words.size === 0) words.add(String(responseBody || message || '').slice(0, MOST_CHARACTERS));

  return {
    status: [statusCode, ...codes].map(Number).find((status) => status >= 400 && status < 600) ?? 0,
    codes: [...codes],
    words: [...words].join(': ').slice(0, MOST_CHARACTERS).replace(/\s+/g, ' ').trim(),
    headers: (responseHeaders ?? {}) as Record<string, string>,
  };
}

/** A provider's error may name the operator's key, role or account. Those are not a tenant's to read. */
const PRIVATE = new RegExp(
  [
    /\barn:aws[\w-]*:[^\s"'`,)]+/,
    /(?<=\b(Bearer|Basic) )[\w.~+/=-]{8,}/,
    /(?<=\b(key|token|secret|password|signature|credential)=)[^\s"'`&,]+/,
    /(?<=x-amz-security-token:)\S+/,
    /(?<=:\/\/)[^\s/@]+(?=@)/,
    /\b(sk|gsk|xai|hf|org|proj|user|acct|wrkspc)[-_](?=[\w-]*[\d*.][\w*.])[\w*.-]{6,}/,
    /\borg-\w{12,}/,
    /[\w-]*\*{3,}[\w-]*/,
    /\b(A[KS]IA|AROA)\w{12,}|\bAIza[\w-]{20,}|\beyJ[\w-]+\.[\w.-]+/,
    /\b\d{12}\b|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/,
    /(?<![\w+=])(?=[a-z+=]*\d)[a-z\d+=]{32,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

export function masked(text: string, key: string | undefined): string {
  // A shorter key is a placeholder for a server that checks none, and is likely to be part of an ordinary word.
  const withoutKey = key && key.length >= 6 ? text.replaceAll(key, '[hidden]') : text;
  return withoutKey.replace(PRIVATE, '[hidden]');
}
