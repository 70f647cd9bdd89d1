import * as z from 'zod';
// Through `z.core`, a bundle would keep all of that namespace, with every locale.
import { toDotPath } from 'zod/v4/core';
import type { Fault } from './faults.ts';
import { Problem } from './problem.ts';
import { clip } from './text.ts';

const MOST_ISSUES = 5;
const KINDS: Record<string, string> = {
  int: 'a whole number',
  record: 'an object',
  object: 'an object',
  array: 'an array',
};
const UNITS: Record<string, string> = { string: 'character', array: 'item' };

/** `partial` wraps a field of `readOnly` once more. */
function isReadOnly(field: unknown): boolean {
  return field instanceof z.ZodOptional ? isReadOnly(field.unwrap()) : field instanceof z.ZodUnknown;
}

/** Words for the issues that a schema has none of its own for. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  const unit = UNITS[String(issue.origin)];
  const bound = (how: string, size: unknown): string =>
    unit ? `must have ${how} ${size} ${unit}${size === 1 ? '' : 's'}` : `must be ${how} ${size}`;
  switch (issue.code) {
    case 'invalid_type': {
      const kind = KINDS[issue.expected] ?? `a ${issue.expected}`;
      return issue.input === undefined ? `is required; send ${kind}` : `must be ${kind}`;
    }
    case 'invalid_value':
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`;
    case 'too_big':
      return bound('at most', issue.maximum);
    case 'too_small':
      return bound(issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'unrecognized_keys': {
      const fields = Object.entries(issue.inst instanceof z.ZodObject ? issue.inst.shape : {});
      const writable = fields.filter(([, field]) => !isReadOnly(field));
      return `is unknown; remove it, or use one of ${writable.map(([name]) => name).join(', ')}`;
    }
    default:
      return undefined;
  }
}

const BOUNDS: Record<string, { most: string; least: string }> = {
  string: { most: 'too_long', least: 'too_short' },
  array: { most: 'too_many', least: 'too_few' },
};

function classify(issue: z.core.$ZodIssue): Omit<Fault, 'path'> {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? { code: 'required', values: {} }
        : { code: 'wrong_type', values: { expected: issue.expected } };
    case 'invalid_format':
      return { code: 'wrong_format', values: { format: issue.format } };
    case 'invalid_value':
      return { code: 'not_allowed', values: { allowed: issue.values.map(String) } };
    case 'too_big':
      return { code: BOUNDS[issue.origin]?.most ?? 'too_high', values: { max: Number(issue.maximum) } };
    case 'too_small':
      return { code: BOUNDS[issue.origin]?.least ?? 'too_low', values: { min: Number(issue.minimum) } };
    case 'unrecognized_keys':
      return { code: 'unknown_field', values: {} };
    default:
      return { code: (issue.code === 'custom' && issue.params?.code) || 'invalid', values: {} };
  }
}

export interface Complaint extends Fault {
  /** The field, the cause and the remedy. */
  text: string;
}

/** `name` stands for the value as a whole. */
export function check<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  name: string,
): { value: Value } | { complaints: Complaint[] } {
  const parsed = schema.safeParse(value, { error: explain, reportInput: true });
  if (parsed.success) return { value: parsed.data };
  const complaints = parsed.error.issues.map((issue): Complaint => {
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const text = `${clip(toDotPath(path), 120) || name}: ${issue.message}.`;
    return { ...classify(issue), path: path.map((key) => (typeof key === 'number' ? key : String(key))), text };
  });
  return { complaints };
}

/** The parsed value, or a 400 or 413 that names the fields at fault. */
export function validate<Value>(schema: z.ZodType<Value>, value: unknown, name: string): Value {
  const checked = check(schema, value, name);
  if ('value' in checked) return checked.value;
  const shown = checked.complaints.slice(0, MOST_ISSUES);
  const problem = new Problem(
    checked.complaints.some(({ code }) => code === 'too_large') ? 'too_large' : 'invalid_request',
    shown.map(({ text }) => text).join(' '),
  );
  for (const { code, path, values } of shown) {
    problem.faults.push({ code, path: path.map((key) => (typeof key === 'number' ? key : clip(key, 200))), values });
  }
  throw problem;
}

/** Whether objects and arrays go more than `levels` deep. It looks no deeper than that. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null || JSON.isRawJSON(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1));
}
