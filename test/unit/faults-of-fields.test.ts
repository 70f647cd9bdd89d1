import { expect, test } from 'vitest';
import { AgentInput } from '../../shared/contract/agents.ts';
import { MessageInput } from '../../shared/contract/runs.ts';
import { validate } from '../../shared/contract/validate.ts';

function problemOf(schema, value) {
  try {
    validate(schema, value, 'body');
  } catch (problem) {
    return JSON.parse(JSON.stringify(problem));
  }
}

const mcp = (fields) => ({ tools: [{ type: 'mcp', url: 'https://example.com', ...fields }] });

test.each([
  [{ name: ' ' }, 'blank', ['name'], {}],
  [{ name: 'n'.repeat(201) }, 'too_long', ['name'], { max: 200 }],
  [{ name: 5 }, 'wrong_type', ['name'], { expected: 'string' }],
  [{ model: 'gpt' }, 'wrong_format', ['model'], { format: 'regex' }],
  [{ limits: { maxSteps: 0 } }, 'too_low', ['limits', 'maxSteps'], { min: 1 }],
  [{ fallbackModels: Array(4).fill('a/b') }, 'too_many', ['fallbackModels'], { max: 3 }],
  [{ reasoningEffort: 'x' }, 'not_allowed', ['reasoningEffort'], { allowed: ['none', 'low', 'medium', 'high'] }],
  [{ colour: 1 }, 'unknown_field', ['colour'], {}],
  [{ tools: [{ type: 'client', name: 'a', inputSchema: {} }] }, 'required', ['tools', 0, 'description'], {}],
  [mcp({ url: 'https://me:hush@example.com' }), 'credentials_in_url', ['tools', 0, 'url'], {}],
  [mcp({ headers: { Host: 'hush' } }), 'reserved', ['tools', 0, 'headers', 'Host'], {}],
  [mcp({ headers: { A: 'hush é' } }), 'wrong_format', ['tools', 0, 'headers', 'A'], { format: 'regex' }],
])('a fault has a code, a path and values, and never the input: %#', (input, code, path, values) => {
  const problem = problemOf(AgentInput, input);
  expect(problem.faults).toEqual([{ code, path, values }]);
  expect(JSON.stringify(problem)).not.toContain('hush');
});

test('a value of too many bytes is a 413 with its fault', () => {
  const problem = problemOf(MessageInput, { agent: 'a', prompt: 'x'.repeat(2 ** 20 + 1) });
  expect(problem).toMatchObject({ status: 413, faults: [{ code: 'too_large', path: ['prompt'] }] });
});
