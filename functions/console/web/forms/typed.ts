import { isJsonObject, parseJson } from '../../../../shared/contract/json.ts';
import type { Words } from '../words/index.ts';
import { FieldError } from './errors.ts';

/** Names with commas or white space between them. */
export function listIn(text: string): string[] {
  return text.match(/[^,\s]+/g) ?? [];
}

export function jsonText(value: unknown): string {
  return value === null || value === undefined ? '' : JSON.stringify(value, null, 2);
}

/** The JSON object in the field of this name. Of the browser's own message, which is in English, only the line is used. */
export function objectIn(t: Words, field: string, text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new FieldError(field, t.tools.badJson(/line (\d+)/.exec((error as Error).message)?.[1]));
  }
  if (isJsonObject(value)) return value;
  throw new FieldError(field, t.faults.wrong_type({ expected: 'record' }));
}
