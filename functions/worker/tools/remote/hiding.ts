/** Finds credentials in what a server has answered, also where it has escaped them, and hides them. */
import { isUtf8 } from 'node:buffer';
import { unescape as decodePercent } from 'node:querystring';

export type Hide = (text: string) => string;

export interface Hider {
  text: Hide;
  bytes(bytes: Uint8Array): Uint8Array;
}

const HIDDEN = '[hidden]';

/** Something shorter may be part of any word or number, so it is hidden only where it stands alone. */
export const SHORT = 6;

/** A longer value is known by this much of its start. That also finds a quote that is cut short, and keeps the search linear. */
const START = 64;

/** Enough for a URL inside JSON inside JSON. */
const MOST_LAYERS = 3;

type Span = [start: number, end: number];

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&apos;': "'" };

/** The escapes of JSON, URLs and HTML. Each match stands for one character. */
const ESCAPES: { pattern: RegExp; decode(match: string): string }[] = [
  {
    pattern: /\\(?:u[\da-fA-F]{4}|["\\/t])/g,
    decode: (match) => JSON.parse(`"${match}"`),
  },
  {
    pattern: /%[0-7][\da-f]|%[cd][\da-f]%[\da-f]{2}|%e[\da-f](?:%[\da-f]{2}){2}|%f[0-4](?:%[\da-f]{2}){3}/gi,
    decode: decodePercent,
  },
  {
    pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,6}|#[xX][\da-fA-F]{1,5});/g,
    decode: (match) => ENTITIES[match] ?? String.fromCodePoint(Number(`0${match.slice(2, -1)}`)),
  },
];

/** What a value looks like inside longer base64, at each of its three offsets, less the characters that neighbours change. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].flatMap((skipped) => {
    const whole = bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3));
    return [whole.toString('base64'), whole.toString('base64url')];
  });
}

function formsOf(value: string): string[] {
  const encoded = [Buffer.from(value).toString('base64'), ...base64Forms(value)].filter(({ length }) => length > SHORT);
  // These are UTF-8 and UTF-16, when they are read as one character for each byte.
  const misread = value.length < SHORT ? [] : [Buffer.from(value).toString('latin1'), [...value].join('\0')];
  return [value, value.replaceAll(' ', '+'), ...encoded, ...misread];
}

function occurrences(text: string, form: string): Span[] {
  const isWordAt = (index: number): boolean => /[\p{L}\p{N}]/u.test(text.charAt(index));
  const spans: Span[] = [];
  const first = form.slice(0, START);
  for (let start = text.indexOf(first), end = 0; start >= 0; start = text.indexOf(first, end)) {
    end = start + first.length;
    while (end - start < form.length && text[end] === form[end - start]) end++;
    // The last letter of an escape such as "\n" or "%20" is no part of a word.
    const followsEscape = (): boolean => /(\\[nrt]|%[\da-f]{2})$/i.test(text.slice(Math.max(0, start - 3), start));
    if (form.length >= SHORT || (!isWordAt(end) && (!isWordAt(start - 1) || followsEscape()))) spans.push([start, end]);
  }
  return spans;
}

/** Where in `text` any of the forms stands, as it is or under up to `layers` of escaping. */
function find(text: string, forms: string[], layers: number): Span[] {
  let spans = forms.flatMap((form) => occurrences(text, form));
  for (const { pattern, decode } of layers > 0 ? ESCAPES : []) {
    const decoded = text.replace(pattern, decode);
    if (decoded.length === text.length) continue;
    const inner = find(decoded, forms, layers - 1);
    if (inner.length === 0) continue;

    // For each position in the decoded text, the position in `text` that it came from.
    const origins = new Uint32Array(decoded.length + 1);
    let [position, shift] = [0, 0];
    for (const { 0: match, index } of text.matchAll(pattern)) {
      for (; position + shift <= index; position++) origins[position] = position + shift;
      shift += match.length - decode(match).length;
    }
    for (; position <= decoded.length; position++) origins[position] = position + shift;
    spans = spans.concat(inner.map(([start, end]) => [origins[start], origins[end]] as Span));
  }
  return spans;
}

/** Spans that overlap become one, so that no part of either is left. */
function replace(text: string, spans: Span[]): string {
  let [result, done] = ['', 0];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= done) result += text.slice(done, start) + HIDDEN;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

export function createHider(values: string[]): Hider {
  const forms = [...new Set(values.filter(Boolean).flatMap(formsOf))];
  if (forms.length === 0) return { text: (text) => text, bytes: (bytes) => bytes };
  const text: Hide = (given) => replace(given, find(given, forms, MOST_LAYERS));

  return {
    text,
    bytes(given) {
      const bytes = Buffer.from(given);
      if (isUtf8(bytes) && !bytes.includes(0)) return Buffer.from(text(bytes.toString()));
      // Other files keep their length, which their format may depend on. A short value would match them by chance.
      const long = forms.filter(({ length }) => length >= SHORT);
      for (const [start, end] of find(bytes.toString('latin1'), long, 1)) {
        // The zero bytes are those of UTF-16.
        for (let index = start; index < end; index++) if (bytes[index] !== 0) bytes.write('*', index);
      }
      return bytes;
    },
  };
}

/** A copy of a JSON value, with every string and key passed through `hide`. */
export function hideInJson<Value>(hide: Hide, value: Value): Value {
  if (typeof value === 'string') return hide(value) as Value;
  if (Array.isArray(value)) return value.map((item) => hideInJson(hide, item)) as Value;
  if (typeof value !== 'object' || value === null || JSON.isRawJSON(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [hide(key), hideInJson(hide, item)])) as Value;
}
