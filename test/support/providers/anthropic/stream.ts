import type { Dialect, InputUsage, OutputUsage } from '../dialect.ts';
import { randomId } from '../respond.ts';

const STOP_REASONS = {
  stop: 'end_turn',
  calls: 'tool_use',
  length: 'max_tokens',
  refusal: 'refusal',
  context: 'model_context_window_exceeded',
};

const event = (type: string, data?: object) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;

const usageOf = ({ total, read, written }: InputUsage, output: OutputUsage) => ({
  input_tokens: total - read - written,
  cache_read_input_tokens: read,
  cache_creation_input_tokens: written,
  output_tokens: output.total,
  output_tokens_details: { thinking_tokens: output.reasoning },
});

export const whole: Dialect['whole'] = ({ model }, input, { reasoning, text, calls, ending, usage }) => ({
  id: randomId('msg_'),
  type: 'message',
  role: 'assistant',
  model,
  content: [
    ...(reasoning ? [{ type: 'thinking', thinking: reasoning.text, signature: reasoning.signature }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ id, name }, inputOfCall) => ({ type: 'tool_use', id, name, input: { inputOfCall } })),
  ],
  stop_reason: STOP_REASONS[ending],
  usage: usageOf(input, usage),
});

export const encoder: Dialect['encoder'] = ({ model }, input) => {
  let index = -1;
  let open: string | undefined;
  const close = () => (open ? [event('content_block_stop', { index })] : []);
  const delta = (delta: object) => event('content_block_delta', { index, delta });
  const begin = (type: string, fields: object) => {
    const closing = close();
    open = type;
    return [...closing, event('content_block_start', { index: ++index, content_block: { type, ...fields } })];
  };

  return {
    start: () => [
      event('message_start', {
        message: {
          id: randomId('msg_'),
          type: 'message',
          role: 'assistant',
          model,
          content: [],
          stop_reason: null,
          usage: usageOf(input, { total: 1, reasoning: 0 }),
        },
      }),
      event('ping'),
    ],
    reasoning: (thinking, signature) => [
      ...begin('thinking', { thinking: '', signature: '' }),
      delta({ type: 'thinking_delta', thinking }),
      delta({ type: 'signature_delta', signature }),
    ],
    text: (text) => [...(open === 'text' ? [] : begin('text', { text: '' })), delta({ type: 'text_delta', text })],
    call: (id, name, inputDeltas) => [
      ...begin('tool_use', { id, name, input: {} }),
      ...inputDeltas.map((json) => delta({ type: 'input_json_delta', partial_json: json })),
    ],
    finish: (ending, output) => [
      ...close(),
      event('message_delta', {
        delta: { stop_reason: STOP_REASONS[ending], stop_sequence: null },
        usage: usageOf(input, output),
      }),
      event('message_stop'),
    ],
    error: () => [event('error', { error: { type: 'overloaded_error', message: 'Overloaded' } })],
  };
};
