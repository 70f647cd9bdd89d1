/** JSON that passes through the service keeps its numbers as they were written. */

declare global {
  interface JSON {
    rawJSON(text: string): object;
    isRawJSON(value: unknown): value is { rawJSON: string };
  }
}

/** Sixteen digits or a long exponent. A double holds every number that has neither. */
const MAY_ROUND = /\d(?:\.?\d){15}|\d[eE][+-]?\d{3}/;

/**
 * `JSON.parse`, except that a number which a double would change, such as a 64-bit id, becomes a `JSON.rawJSON`
 * value. `JSON.stringify` writes such a value back digit for digit.
 */
export function parseJson<Value = unknown>(text: string): Value {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source = '' }: { source?: string } = {}) =>
    typeof value === 'number' && MAY_ROUND.test(source) && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}

/** A copy in which every number is a double, for code that computes with them. */
export function withPlainNumbers<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  // The client uses this too, in runtimes that have no raw JSON.
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

/** A copy without the properties that are null, at any depth. Models often write null for what they leave out. */
export function withoutNulls<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutNulls) as Value;
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutNulls(inner)])) as Value;
}
