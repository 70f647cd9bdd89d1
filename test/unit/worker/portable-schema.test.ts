import { expect, test } from 'vitest';
import { simplified } from '../../../functions/worker/tools/portable-schema.ts';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const text = { type: 'string' };

test('a sound schema is shown as it is, even with fields named like keywords', () => {
  const fields = { type: text, required: text, anyOf: text, list: { type: 'array', items: { $ref: '#/$defs/a' } } };
  const schema = object(fields, { $defs: { a: { anyOf: [text, { type: 'null' }] } }, required: ['type'] });
  expect(simplified(schema, 'anthropic/claude')).toBeUndefined();
  expect(simplified({}, 'openai/gpt')).toBeUndefined();
});

test.each([
  [{ type: 'string', required: true, description: null }, text],
  [{ type: 'number', exclusiveMinimum: true }, { type: 'number' }],
  [{ type: 'string', pattern: '(?P<a>b)' }, text],
  [{ $ref: '#/$defs/lost' }, {}],
  [{ type: 'array' }, { type: 'array', items: {} }],
  [null, {}],
])('the field %j is mended', (given, shown) => {
  expect(simplified(object({ a: given }), 'openai/gpt')).toEqual(object({ a: shown }));
});

test('a field that differs among the branches of a root union may take any of its forms', () => {
  const oneOf = [object({ kind: { const: 'a' }, id: text }), object({ kind: { const: 'b' }, id: text }), { $ref: '#' }];
  expect(simplified({ oneOf }, 'openai/gpt')).toEqual({
    properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, id: text },
  });
});

test('only Claude is spared the field names that it refuses', () => {
  const schema = object({ $filter: text, top: text }, { required: ['$filter'], additionalProperties: false });
  expect(simplified(schema, 'openai/gpt')).toBeUndefined();
  expect(simplified(schema, 'bedrock/us.anthropic.claude')).toEqual(object({ top: text }, { required: [] }));
});
