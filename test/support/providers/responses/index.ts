import type { Dialect } from '../dialect.ts';
import { openai } from '../openai/index.ts';
import { parse } from './parse.ts';
import { encoder, whole } from './stream.ts';

/** OpenAI's Responses API. The `openai` stand-in serves it beside Chat Completions. */
export const responses: Dialect = {
  ...openai,
  route: /^\/v1\/responses$/,
  parse,
  wording: {
    ...openai.wording,
    'tools-with-reasoning': undefined,
    'stored-item': (_, id) =>
      `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false. Try again with \`store\` set to true, or remove this item from your input.`,
    'item-without-reasoning': (_, id) => `Item '${id}' was provided without its required 'reasoning' item.`,
    'reasoning-without-item': (_, id) =>
      `Item '${id}' of type 'reasoning' was provided without its required following item.`,
    'stale-signature': () => 'The encrypted content could not be verified.',
    'call-without-result': (_, ids) => `No tool output found for function call ${ids}.`,
    'result-without-call': (_, id) => `No tool call found for function call output with call_id ${id}.`,
    effort: (_, effort) => `Unsupported value: 'reasoning.effort' does not support '${effort}' with this model.`,
  },
  toolCallId: { prefix: 'call_', legal: /^.{1,64}$/s },
  encoder,
  whole,
};
