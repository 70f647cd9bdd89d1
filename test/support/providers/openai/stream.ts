import type { Dialect, InputUsage, OutputUsage } from '../dialect.ts';
import { randomId } from '../respond.ts';
import { serverError } from './errors.ts';

const FINISH_REASONS = {
  stop: 'stop',
  calls: 'tool_calls',
  length: 'length',
  refusal: 'content_filter',
  context: 'length',
};

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;

const usageOf = ({ total, read }: InputUsage, output: OutputUsage) => ({
  prompt_tokens: total,
  completion_tokens: output.total,
  total_tokens: total + output.total,
  prompt_tokens_details: { cached_tokens: read },
  completion_tokens_details: { reasoning_tokens: output.reasoning },
});

export const whole: Dialect['whole'] = ({ model }, input, { reasoning, text, calls, ending, usage }) => ({
  id: randomId('chatcmpl-'),
  object: 'chat.completion',
  model,
  choices: [
    {
      index: 0,
      message: {
        role: 'assistant',
        content: text || null,
        reasoning_content: reasoning?.text,
        tool_calls: calls.map(({ id, name, json }) => ({ id, type: 'function', function: { name, arguments: json } })),
      },
      finish_reason: FINISH_REASONS[ending],
    },
  ],
  usage: usageOf(input, usage),
});

export const encoder: Dialect['encoder'] = ({ model, wantsUsage }, input) => {
  const head = {
    id: randomId('chatcmpl-'),
    object: 'chat.completion.chunk',
    created: Math.floor(Date.now() / 1000),
    model,
  };
  const chunk = (delta: object, reason: string | null = null) =>
    event({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
  let index = -1;

  return {
    start: () => [chunk({ role: 'assistant', content: '' })],
    reasoning: (text) => [chunk({ reasoning_content: text })],
    text: (content) => [chunk({ content })],
    call: (id, name, inputDeltas) => [
      chunk({ tool_calls: [{ index: ++index, id, type: 'function', function: { name, arguments: '' } }] }),
      ...inputDeltas.map((json) => chunk({ tool_calls: [{ index, function: { arguments: json } }] })),
    ],
    finish: (ending, output) => [
      chunk({}, FINISH_REASONS[ending]),
      ...(wantsUsage ? [event({ ...head, choices: [], usage: usageOf(input, output) })] : []),
      'data: [DONE]\n\n',
    ],
    error: () => [event(serverError.body)],
  };
};
