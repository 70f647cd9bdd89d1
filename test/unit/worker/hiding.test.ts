import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createHider, hideInJson } from '../../../functions/worker/tools/remote/hiding.ts';

const unicodeEscapes = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** How servers quote a value. */
const QUOTINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/'),
  unicodeEscapes,
  encodeURIComponent,
  encodeURI,
  (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  (text) => text.replace(/[&<>"']/g, (sign) => (sign === '&' ? '&amp;' : `&#${sign.charCodeAt(0)};`)),
];

test('a value is hidden under any two layers of escaping, and nothing around it changes', () => {
  const unit = fc.constantFrom(...'abXY09 "\\/+=&%?<\'é翻🙂$.*');
  const quoting = fc.constantFrom(...QUOTINGS);
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 20 }), quoting, quoting, (middle, inner, outer) => {
      const secret = `sk_${middle}_end`;
      const quoted = outer(inner(secret));
      const around = (text: string) => `%41 \\" é (${text}) and (${text}) &lt; 100%`;
      expect(createHider([secret]).text(around(quoted))).toBe(around('[hidden]'));
    }),
    { numRuns: 1_000 },
  );
});

test('a value is hidden in a form and in base64, wherever it starts', () => {
  const secret = 'open sesame/42?';
  const { text } = createHider([secret]);
  expect(text(String(new URLSearchParams({ key: secret })))).toBe('key=[hidden]');
  expect(text(btoa(secret))).toBe('[hidden]');
  for (const user of ['u:', 'us:', 'use:']) expect(text(btoa(user + secret))).toMatch(/^.{0,8}\[hidden\].{0,4}$/);
});

test('values that overlap leave nothing of either, and a short one is hidden only where it stands alone', () => {
  expect(createHider(['abcdefgh', 'efghijkl', 'hidden']).text('<abcdefghijkl>')).toBe('<[hidden]>');
  expect(createHider(['4711']).text('pin=4711, order 147110, "a\\n4711"')).toBe(
    'pin=[hidden], order 147110, "a\\n[hidden]"',
  );
});

test('a file that is not UTF-8 keeps its length and its other bytes', () => {
  const { bytes } = createHider(['plum-token']);
  const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
  expect(bytes(utf16('é plum-token.'))).toEqual(utf16('é **********.'));
  expect(bytes(utf16('é plum-token.').swap16())).toEqual(utf16('é **********.').swap16());
  expect(bytes(Buffer.from('\xff\0plum-token\xfe', 'latin1'))).toEqual(Buffer.from('\xff\0**********\xfe', 'latin1'));
  expect(bytes(Buffer.from('\ufeffé plum-token'))).toEqual(Buffer.from('\ufeffé [hidden]'));
});

test('in a JSON value, keys and strings are hidden and the rest is kept', () => {
  const value = { 'plum-token': ['a plum-token', 1, null, JSON.rawJSON('12345678901234567890')] };
  expect(JSON.stringify(hideInJson(createHider(['plum-token']).text, value))).toBe(
    '{"[hidden]":["a [hidden]",1,null,12345678901234567890]}',
  );
});

test('a long value is hidden whole, and also where its end is cut off', () => {
  const token = Array.from({ length: 100 }, (_, n) => n).join('.');
  expect(createHider([token]).text(`${token}, ${token.slice(0, 100)}…`)).toBe('[hidden], [hidden]…');
});
