import { expect, test } from 'vitest';
import { bufferedRun } from '../../../functions/api/buffered-run.ts';
import { describeWaiting } from '../../../infra/cli/ask.ts';

const call = { run: 'r1', callId: 'c1', kind: 'approval', name: 'save', input: { text: 'a'.repeat(7 * 2 ** 20) } };
const run = { id: 'r2', thread: 't', prompt: 'Hello', output: null, pending: [] };

test.each([
  ['pending', [call], [{ ...call, input: null }]],
  ['blockedBy', call, { ...call, input: null }],
])('a call in %s whose input no answer can hold is named without it, and the command says so', (field, whole, cut) => {
  const shown = bufferedRun({ ...run, [field]: whole });
  expect(shown).toEqual({ ...run, [field]: cut, truncated: [field] });
  expect(describeWaiting(shown)).toContain('too large to show');
});
