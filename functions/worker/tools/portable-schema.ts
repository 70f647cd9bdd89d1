/**
 * A provider refuses a whole request for one tool whose schema it does not like. This makes the schema that a model
 * is shown. A call is still checked against the schema as it was written.
 */
import { isJsonObject } from '../../../shared/contract/json.ts';

type Schema = Record<string, unknown>;

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const UNIONS = ['anyOf', 'oneOf', 'allOf'];
const NOT_AT_ROOT = [...UNIONS, '$ref', 'enum', 'const', 'not'];
/** The names that Claude takes for a tool's own fields. */
const CLAUDE_FIELD = /^[\w.-]{1,64}$/;

const isSchema = (value: unknown): boolean => isJsonObject(value) || typeof value === 'boolean';
const isString = (value: unknown): boolean => typeof value === 'string';
const isNumber = (value: unknown): boolean => typeof value === 'number' || JSON.isRawJSON(value);

function isPattern(value: unknown): boolean {
  try {
    return isString(value) && Boolean(new RegExp(value as string));
  } catch {
    return false;
  }
}

/** What the value of each keyword must be. */
const SHAPES: [keywords: RegExp, fits: (value: unknown) => boolean][] = [
  [/^(description|title|format|\$ref|\$id|\$schema)$/, isString],
  [/^((min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/, isNumber],
  [/^(items|additionalProperties|not)$/, isSchema],
  [/^(properties|\$defs|definitions)$/, isJsonObject],
  [/^((any|one|all)Of|prefixItems|enum)$/, (value) => Array.isArray(value) && value.length > 0],
  [/^examples$/, Array.isArray],
  [/^required$/, (value) => Array.isArray(value) && value.every(isString)],
  [/^type$/, (value) => [value].flat().every((type) => TYPES.includes(type))],
  [/^pattern$/, isPattern],
];

function resolve(root: Schema, ref: unknown): unknown {
  const [start, ...keys] = String(ref).split('/');
  const step = (at: unknown, key: string): unknown => (at as Schema)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')];
  return start === '#' ? keys.reduce(step, root) : undefined;
}

function mapValues(map: Schema, change: (value: unknown) => unknown): Schema {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}

/** The schema without its malformed keywords and its references to nothing. */
function mend(schema: unknown, root: Schema): unknown {
  if (!isJsonObject(schema)) return typeof schema === 'boolean' ? schema : {};
  const inner = (value: unknown): unknown => mend(value, root);
  const kept = Object.entries(schema).flatMap(([key, value]) => {
    if (SHAPES.some(([keywords, fits]) => keywords.test(key) && !fits(value))) return [];
    if (key === '$ref' && !isSchema(resolve(root, value))) return [];
    if (['properties', '$defs', 'definitions'].includes(key)) return [[key, mapValues(value as Schema, inner)]];
    if ([...UNIONS, 'prefixItems'].includes(key)) return [[key, (value as unknown[]).map(inner)]];
    return [[key, ['items', 'additionalProperties', 'not'].includes(key) ? inner(value) : value]];
  });
  const mended: Schema = Object.fromEntries(kept);
  // OpenAI refuses an array that says nothing of its items.
  return [mended.type].flat().includes('array') ? { ...mended, items: mended.items ?? {} } : mended;
}

/** The root, and every schema that its unions and references lead to. */
function branchesOf(root: Schema): Set<Schema> {
  const branches = new Set([root]);
  for (const branch of branches) {
    const next = [resolve(root, branch.$ref), ...UNIONS.flatMap((key) => branch[key])];
    for (const one of next.filter(isJsonObject)) branches.add(one);
  }
  return branches;
}

/** One plain object with the fields of all branches. A field that differs among them may take any of its forms. */
function flatten(root: Schema): Schema {
  const fields = new Map<string, Map<string, unknown>>();
  for (const { properties } of branchesOf(root)) {
    for (const [name, form] of Object.entries(isJsonObject(properties) ? properties : {})) {
      fields.set(name, (fields.get(name) ?? new Map()).set(JSON.stringify(form), form));
    }
  }
  const properties = [...fields].map(([name, forms]) => {
    const anyOf = [...forms.values()];
    return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
  });
  const kept = Object.entries(root).filter(([key]) => !NOT_AT_ROOT.includes(key));
  return { ...Object.fromEntries(kept), properties: Object.fromEntries(properties) };
}

function withClaudeFields(schema: Schema): Schema {
  const fields = Object.entries(schema.properties ?? {});
  if (fields.every(([name]) => CLAUDE_FIELD.test(name))) return schema;
  const properties = Object.fromEntries(fields.filter(([name]) => CLAUDE_FIELD.test(name)));
  const required = (schema.required as string[] | undefined)?.filter((name) => CLAUDE_FIELD.test(name));
  return { ...schema, properties, required, additionalProperties: undefined };
}

/** A form of `schema` that the model's provider takes; undefined if it takes the schema as it is. */
export function simplified(schema: Schema, model: string): Schema | undefined {
  const flat = NOT_AT_ROOT.some((key) => key in schema) ? flatten(schema) : schema;
  const mended = mend(flat.type === undefined ? flat : { ...flat, type: 'object' }, flat) as Schema;
  const shown = /claude|anthropic/i.test(model) ? withClaudeFields(mended) : mended;
  return JSON.stringify(shown) === JSON.stringify(schema) ? undefined : shown;
}
