import { expect, test } from 'vitest';
import { parseJson } from '../../shared/contract/json.ts';
import { checkInput, checkValue, whyUnusable } from '../../shared/contract/json-schema.ts';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const VALID = { valid: true };

test('each problem names its field and its rule, and nothing is coerced', async () => {
  const schema = object(
    { amount: { type: 'number', maximum: 100 }, lines: { items: object({ unit: { enum: ['kg', 'l'] } }) } },
    { required: ['constructor'], additionalProperties: false },
  );
  expect(await checkValue(schema, { amount: '9', evil: 1, lines: [{ unit: 'lb' }] })).toEqual({
    valid: false,
    problems: [
      '`constructor` is required.',
      '`evil` is not allowed.',
      '`amount` must be of type number.',
      '`lines[0].unit` must be one of ["kg","l"].',
    ],
  });
});

test('problems are bounded in number and length', async () => {
  const { problems } = await checkValue({ items: { const: 'x'.repeat(5000) } }, Array(500).fill(1));
  expect(problems).toHaveLength(11);
  expect(problems.join('').length).toBeLessThan(3500);
});

test.each([
  ['draft 07', { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] }, ['a', 1], [1]],
  ['2019-09', { $schema: 'https://json-schema.org/draft/2019-09/schema', unevaluatedProperties: false }, {}, { a: 1 }],
  ['2020-12', { prefixItems: [{ type: 'string' }] }, ['a', 1], [1]],
  ['a tuple that names no draft', { items: [{ type: 'string' }] }, ['a', 1], [1]],
  ['unknown words', { type: 'string', format: 'sku', id: 'a', 'x-order': 1, description: null }, 'a', 1],
  ['a known format', { format: 'date' }, '2026-02-28', '2026-02-30'],
  ['a pattern with a needless escape', { pattern: '^a\\_b$' }, 'a_b', 'ab'],
  ['cents', { multipleOf: 0.01 }, 19.99, 19.995],
  ['$async', { $async: true, type: 'string' }, 'a', 1],
  ['recursion', object({ next: { $ref: '#' } }), { next: { next: {} } }, { next: { next: 1 } }],
  ['a 64-bit number', { type: 'integer', minimum: 0 }, ...parseJson('[1311768467463790321,-1311768467463790321]')],
  [
    'unique items',
    { uniqueItems: true },
    parseJson('[1311768467463790321,1311768467463790322]'),
    parseJson('[{"a":1,"b":2},{"b":2,"a":1}]'),
  ],
])('%s', async (_, schema, good, bad) => {
  expect(await checkValue(schema, good)).toEqual(VALID);
  expect(await checkValue(schema, bad)).toMatchObject({ valid: false });
});

test.each([
  [{ type: 'text' }, /text/],
  [{ pattern: '(' }, /regular expression/],
  [{ $ref: 'http://127.0.0.1:9/schema.json' }, /can't resolve/],
  [null, /must be an object/],
])('%j cannot be compiled', async (schema, why) => {
  expect(await whyUnusable(schema)).toMatch(why);
  expect(await checkValue(schema, 1)).toEqual({ unchecked: expect.stringMatching(why) });
});

test('schemas with one $id neither clash nor see each other', async () => {
  const $id = 'https://example.com/order';
  expect(await checkValue({ $id, type: 'string' }, 'a')).toEqual(VALID);
  expect(await checkValue({ $id, type: 'number' }, 1)).toEqual(VALID);
  expect(await whyUnusable({ $ref: $id })).toMatch(/can't resolve/);
});

const doubling = (last) => {
  const twice = (n) => ({ allOf: Array(2).fill({ $ref: `#/$defs/${n + 1}` }) });
  return { $ref: '#/$defs/0', $defs: { ...Array.from({ length: 60 }, (_, n) => twice(n)), 60: last } };
};

test.each([
  ['a pattern that backtracks', { pattern: '^(a+)+$' }],
  ['references that double', doubling({ type: 'string' })],
  ['references that double their errors', doubling({ type: 'number' })],
  ['a reference to itself', { allOf: [{ $ref: '#' }] }],
])('%s refuses the value and hangs nothing', async (_, schema) => {
  expect(await checkValue(schema, `${'a'.repeat(60)}!`)).toEqual({
    valid: false,
    problems: [expect.stringContaining('could not be checked')],
  });
});

test("a tool's input loses the nulls that the schema refuses, and keeps the rest", async () => {
  const text = { type: 'string' };
  const schema = object(
    { id: text, note: text, due: { type: ['string', 'null'] }, lines: { items: { $ref: '#/$defs/line' } } },
    { required: ['id'], $defs: { line: object({ 'a/b': text }) } },
  );
  expect(await checkInput(schema, { id: 'a', note: null, due: null, lines: [{ 'a/b': null }] })).toEqual({
    valid: true,
    input: { id: 'a', due: null, lines: [{}] },
  });
  expect((await checkInput(schema, { id: null, note: null })).problems).toEqual(['`id` must be of type string.']);
  expect((await checkInput(schema, { id: 'a', lines: [null] })).valid).toBe(false);
});
