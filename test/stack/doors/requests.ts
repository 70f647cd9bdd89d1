/** Generates requests from the OpenAPI document. */
import * as fc from 'fast-check';
import { schemas } from '../../support/openapi.ts';

/** Values that name something real, by the name of their field. The only URLs ever generated are `known.url`. */
export type Known = Record<string, unknown[]>;

const ODD_TEXT = [
  ...['', ' ', '\0', '\r\n', '\ud800', 'é翻🙂', '.', '..', '%', '%2F', 'a/b', 'a#b', '*', '"', '{a}'],
  ...['__proto__', 'constructor', 'null', 'NaN', '-1', '0', '1e999', 'a'.repeat(48), 'é'.repeat(256), 'x'.repeat(3000)],
];
const oddText = fc.oneof(fc.constantFrom(...ODD_TEXT), fc.stringMatching(/^[\w.-]{1,12}$/));
const oddValue = fc.oneof(
  oddText,
  fc.constantFrom(null, true, -1, 0, 0.5, 1e-300, 1e300, 2 ** 53, [], [null], {}, JSON.parse('{"__proto__":{"a":1}}')),
  fc.constant(JSON.parse(`${'['.repeat(40)}${']'.repeat(40)}`)),
  fc.dictionary(oddText, oddText, { maxKeys: 2 }),
);

function fittingText({ pattern = '', minLength = 0, maxLength = Number.POSITIVE_INFINITY }) {
  const rule = new RegExp(pattern, 'u');
  return [...ODD_TEXT, 'plain', '1', 'day,owner', '2027-01-31', '0000-01-01', '9999-12-31T23:59:59-23:59'].filter(
    (text) => rule.test(text) && text.length >= minLength && text.length <= maxLength,
  );
}

const resolve = (schema) => (schema.$ref ? schemas[schema.$ref.split('/').at(-1)] : schema);

/** The least that fits the schema and names real things. */
function least(given, known: Known, name = ''): unknown {
  const { enum: values, items, required = [], properties, anyOf } = resolve(given);
  if (known[name] || values) return (known[name] ?? values)[0];
  if (anyOf) return least(anyOf.at(-1), known);
  if (items) return [least(items, known)];
  return Object.fromEntries(required.map((field) => [field, least(properties[field], known, field)]));
}

/** Mostly a known value, where there is one. */
function valid(schema, known: Known, name = ''): fc.Arbitrary<unknown> {
  const invented = invent(resolve(schema), known);
  if (!known[name]) return invented;
  const real = fc.constantFrom(...known[name]);
  return schema.format === 'uri' ? real : fc.oneof({ weight: 6, arbitrary: real }, invented);
}

function invent(schema, known: Known): fc.Arbitrary<unknown> {
  const choices = schema.anyOf ?? schema.oneOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ type })));
  if (choices) return fc.oneof(...choices.map((choice) => valid(choice, known)));
  if ('const' in schema || schema.enum) return fc.constantFrom(...(schema.enum ?? [schema.const]));

  const { minimum = 1, maximum = 2 ** 53 - 1, minItems, maxItems = 2, properties, required = [] } = schema;
  switch (schema.type) {
    case 'null':
      return fc.constant(null);
    case 'boolean':
      return fc.boolean();
    case 'integer':
    case 'number':
      return fc.constantFrom(minimum, minimum + 1, maximum);
    case 'string':
      return fc.constantFrom(...fittingText(schema));
    case 'array':
      return fc.array(valid(schema.items, known), { minLength: minItems, maxLength: Math.min(maxItems, 2) });
    case 'object': {
      if (!properties) return fc.dictionary(oddText, valid(schema.additionalProperties, known), { maxKeys: 2 });
      // An optional field is left out more often than not, or hardly a request would pass all its checks.
      const fields = Object.entries(properties).map(([field, rule]) => {
        const value = valid(rule, known, field);
        return [
          field,
          required.includes(field) ? value : fc.oneof({ weight: 2, arbitrary: fc.constant(undefined) }, value),
        ];
      });
      return fc.record(Object.fromEntries(fields));
    }
    default:
      return oddValue;
  }
}

/** The value with one part, at any depth, replaced, removed or added. */
function broken(value: unknown): fc.Arbitrary<unknown> {
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return oddValue;
  const withPart = (key: string, part: unknown) => Object.assign(structuredClone(value), { [key]: part });
  const key = fc.constantFrom(...Object.keys(value));
  return fc.oneof(
    { weight: 6, arbitrary: key.chain((one) => broken(value[one]).map((part) => withPart(one, part))) },
    key.map((one) => withPart(one, undefined)),
    oddValue.map((part) => withPart('extra', part)),
    oddValue,
  );
}

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed();

/** An operation's parameters and body as one object. The body is under the operation's id. */
function partsOf({ operationId, parameters = [], requestBody }) {
  const body = requestBody && { name: operationId, required: true, ...requestBody.content['application/json'] };
  const parts = body ? [...parameters, body] : parameters;
  return {
    type: 'object',
    properties: Object.fromEntries(parts.map(({ name, schema }) => [name, schema])),
    required: parts.filter(({ required }) => required).map(({ name }) => name),
  };
}

function requestOf({ operationId, path, parameters = [] }, parts) {
  const given = (place: string) =>
    parameters.flatMap(({ name, in: at }) =>
      at === place && parts[name] !== undefined ? [[name, asText(parts[name])]] : [],
    );
  const segments = Object.fromEntries(given('path'));
  const query = new URLSearchParams([...given('query'), ...('extra' in parts ? [['extra', '1']] : [])]);
  return {
    path: `${path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(segments[name] ?? '') || '%zz')}?${query}`,
    // No client can send any other header.
    headers: given('header').filter(([, value]) => /^[ -~\xa0-\xff]*$/.test(value)),
    body: JSON.stringify(parts[operationId]),
  };
}

export function plainRequest(operation, known: Known) {
  return requestOf(operation, least(partsOf(operation), known));
}

/** Half of them fit the document, and half have one thing wrong. */
export function anyRequest(operation, known: Known) {
  const fitting = valid(partsOf(operation), known);
  const request = (parts) => requestOf(operation, { ...parts });
  const cutShort = ({ body, ...rest }) => ({ ...rest, body: body?.slice(0, -1) });
  return fc.oneof(
    { weight: 10, arbitrary: fitting.map(request) },
    { weight: 9, arbitrary: fitting.chain(broken).map(request) },
    fitting.map(request).map(cutShort),
  );
}
