/** Ajv, set up for schemas that others wrote. Use it through `json-schema.ts`, which loads it late and times it. */
import { Ajv, type ErrorObject, type FuncKeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { isJsonObject } from './json.ts';

/** Unicode mode refuses escapes such as `\_`, which patterns written for other languages often hold. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  // Compiling finds the faults that matter, while the meta-schema would also refuse `"description": null`.
  validateSchema: false,
  inlineRefs: false,
  // Without it, 19.99 is no multiple of 0.01.
  multipleOfPrecision: 6,
  code: { optimize: false, regExp: Object.assign(regExp, { code: 'regExp' }) },
};

/** Ajv is given doubles. This leads from each array that it is given to the one with the exact numbers. */
const exactArrays = new WeakMap<unknown[], unknown[]>();

function withDoubles(value: unknown): unknown {
  if (JSON.isRawJSON(value)) return Number(value.rawJSON);
  if (isJsonObject(value)) return Object.fromEntries(Object.entries(value).map(([key, at]) => [key, withDoubles(at)]));
  if (!Array.isArray(value)) return value;
  const copy = value.map(withDoubles);
  exactArrays.set(copy, value);
  return copy;
}

function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, at) =>
    isJsonObject(at) ? Object.fromEntries(Object.entries(at).sort(([a], [b]) => (a < b ? -1 : 1))) : at,
  );
}

/** Ajv's own takes quadratic time, and would take two 64-bit ids that round to one double for duplicates. */
const UNIQUE_ITEMS: FuncKeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  errors: false,
  error: { message: 'must not hold the same item twice' },
  validate: (unique: boolean, items: unknown[]) =>
    !unique || new Set((exactArrays.get(items) ?? items).map(sortedJson)).size === items.length,
};

/** Each schema has an Ajv to itself, so that no `$id` of one can clash with, or be reached from, another. */
function compileAs(Draft: typeof Ajv, schema: Record<string, unknown> | boolean): ValidateFunction {
  const ajv = new Draft(OPTIONS).removeKeyword('id').removeKeyword('uniqueItems').addKeyword(UNIQUE_ITEMS);
  formats.default(ajv, { keywords: false });
  // Ajv's own keyword `$async` would make the validator return a promise, which reads as "valid".
  return ajv.compile(typeof schema === 'boolean' ? schema : { ...schema, $async: false });
}

/** Throws if the schema cannot be compiled. One that names no draft is read as 2020-12, or failing that as 07. */
export function compileSchema(schema: unknown): ValidateFunction {
  if (typeof schema === 'boolean') return compileAs(Ajv, schema);
  if (!isJsonObject(schema)) throw new Error('a schema must be an object');
  const draft = typeof schema.$schema === 'string' ? schema.$schema : '';
  if (draft.includes('draft-0')) return compileAs(Ajv, schema);
  if (draft.includes('2019-09')) return compileAs(Ajv2019, schema);
  try {
    return compileAs(Ajv2020, schema);
  } catch (error) {
    if (draft.includes('2020-12')) throw error;
    return compileAs(Ajv, schema);
  }
}

export function errorsIn(validate: ValidateFunction, value: unknown): ErrorObject[] {
  const errors = validate(withDoubles(value)) ? [] : (validate.errors ?? []);
  // The validator is cached, and would keep them alive.
  validate.errors = null;
  return errors;
}
