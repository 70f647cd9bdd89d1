/**
 * Checks values against a tenant's JSON Schema. The schema is untrusted: it is compiled apart from every other, it
 * fetches nothing, and all work on it has a time limit. This file needs Node, so the client must not import it.
 */
import { createContext, Script } from 'node:vm';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import { isJsonObject, parseJson } from './json.ts';
import { clip } from './text.ts';

const COMPILE_MS = 2_000;
const CHECK_MS = 500;
const MOST_PROBLEMS = 10;
const PROBLEM_BYTES = 300;

export type Checked = { valid: true } | { valid: false; problems: string[] } | { unchecked: string };

/** A validator, or why there is none. */
type Compiled = ValidateFunction | string;

/** The key is the schema's whole text, so tenants share a validator only where they wrote the very same schema. */
const compiled = new LRUCache<string, Compiled>({
  max: 256,
  maxSize: 2_000_000,
  sizeCalculation: (_, text) => text.length,
});

const runWork = new Script('work()');
let sandbox: { work?: () => unknown } | undefined;

/** `node:vm` serves only as a timer here: nothing else can interrupt synchronous code, such as a regular expression. */
function within<Result>(timeout: number, work: () => Result): Result {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return runWork.runInContext(sandbox, { timeout });
  } finally {
    sandbox.work = undefined;
  }
}

function causeOf(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? 'it takes too long' : clip(message, PROBLEM_BYTES);
}

async function compile(text: string): Promise<Compiled> {
  const { compileSchema } = await import('./json-schema-compiler.ts');
  let result = compiled.get(text);
  if (result) return result;
  try {
    result = within(COMPILE_MS, () => compileSchema(JSON.parse(text)));
  } catch (error) {
    result = causeOf(error);
  }
  compiled.set(text, result);
  return result;
}

/** Why a schema cannot be compiled; undefined if it can. */
export async function whyUnusable(schema: unknown): Promise<string | undefined> {
  const validate = await compile(JSON.stringify(schema));
  return typeof validate === 'string' ? validate : undefined;
}

/** The keys that lead to the value that an error is about. That of a missing or unwanted property is the last. */
function pathOf({ instancePath, params }: ErrorObject): string[] {
  const keys = instancePath.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  const named = params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty;
  return named === undefined ? keys.slice(1) : [...keys.slice(1), named];
}

function ruleOf({ keyword, params, message }: ErrorObject): string {
  if (params.missingProperty !== undefined) return 'is required';
  if (['additionalProperties', 'unevaluatedProperties', 'false schema'].includes(keyword)) return 'is not allowed';
  if (keyword === 'enum') return `must be one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === 'const') return `must be ${JSON.stringify(params.allowedValue)}`;
  if (keyword === 'type') return `must be of type ${[params.type].flat().join(' or ')}`;
  return message ?? `breaks the rule "${keyword}"`;
}

function describe(errors: ErrorObject[]): string[] {
  const problems = new Set<string>();
  for (const error of errors) {
    const path = pathOf(error).reduce((to, key) => (/^\d+$/.test(key) ? `${to}[${key}]` : `${to}.${key}`), '');
    const subject = path ? `\`${clip(path.replace(/^\./, ''), 100)}\`` : 'The value';
    problems.add(`${clip(`${subject} ${ruleOf(error)}`, PROBLEM_BYTES)}.`);
    if (problems.size > MOST_PROBLEMS) return [...[...problems].slice(0, -1), 'There are more problems.'];
  }
  return [...problems];
}

type ErrorsIn = (value: unknown) => ErrorObject[];

/** Runs `find` against the schema. A check that cannot be finished refuses the value. */
async function check(schema: unknown, find: (errorsIn: ErrorsIn) => ErrorObject[]): Promise<Checked> {
  const validate = await compile(JSON.stringify(schema));
  if (typeof validate === 'string') return { unchecked: validate };
  const { errorsIn } = await import('./json-schema-compiler.ts');
  try {
    const problems = within(CHECK_MS, () => describe(find((value) => errorsIn(validate, value))));
    return problems.length > 0 ? { valid: false, problems } : { valid: true };
  } catch (error) {
    return { valid: false, problems: [`The value could not be checked against the schema: ${causeOf(error)}.`] };
  }
}

/** Checks a value as it is: nothing is coerced, and no default is filled in. Each problem is a sentence. */
export function checkValue(schema: unknown, value: unknown): Promise<Checked> {
  return check(schema, (errorsIn) => errorsIn(value));
}

/** A copy of `value` without those of the given properties that are null. */
function withoutNullsAt<Value>(value: Value, paths: string[][]): Value {
  const copy = parseJson<Value>(JSON.stringify(value));
  for (const path of paths) {
    const parent = path.slice(0, -1).reduce<unknown>((at, key) => (at as Record<string, unknown>)?.[key], copy);
    const key = path.at(-1);
    if (key !== undefined && isJsonObject(parent) && parent[key] === null) delete parent[key];
  }
  return copy;
}

/**
 * Checks a tool's input. Models often write null for a field that they mean to leave out, so a null that the schema
 * refuses is left out of the returned `input`, unless the field is required. A null that the schema allows stays.
 */
export async function checkInput<Input>(schema: unknown, given: Input): Promise<Checked & { input: Input }> {
  let input = given;
  const checked = await check(schema, (errorsIn) => {
    const refused = errorsIn(given).map(pathOf);
    if (refused.length === 0) return [];
    input = withoutNullsAt(given, refused);
    const errors = errorsIn(input);
    if (errors.length === 0) return [];
    const required = new Set(errors.filter(({ keyword }) => keyword === 'required').map((one) => `${pathOf(one)}`));
    const optional = refused.filter((path) => !required.has(`${path}`));
    input = withoutNullsAt(given, optional);
    return errorsIn(input);
  });
  return { ...checked, input };
}
