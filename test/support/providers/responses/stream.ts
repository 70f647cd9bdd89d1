import type { Conversation } from '../conversation.ts';
import type { Dialect, Ending, InputUsage, OutputUsage } from '../dialect.ts';
import { randomId } from '../respond.ts';
import type { Json } from '../types.ts';

const INCOMPLETE: Partial<Record<Ending, string>> = {
  length: 'max_output_tokens',
  context: 'max_output_tokens',
  refusal: 'content_filter',
};

const head = (model: string) => ({ id: randomId('resp_'), object: 'response', created_at: 1, model });

const outcome = (ending: Ending, { total, read }: InputUsage, output: OutputUsage) => ({
  status: INCOMPLETE[ending] ? 'incomplete' : 'completed',
  incomplete_details: INCOMPLETE[ending] ? { reason: INCOMPLETE[ending] } : null,
  usage: {
    input_tokens: total,
    input_tokens_details: { cached_tokens: read },
    output_tokens: output.total,
    output_tokens_details: { reasoning_tokens: output.reasoning },
    total_tokens: total + output.total,
  },
});

const reasoningItem = ({ wantsEncryptedReasoning }: Conversation, text: string, signature: string) => ({
  type: 'reasoning',
  id: randomId('rs_'),
  summary: text ? [{ type: 'summary_text', text }] : [],
  encrypted_content: wantsEncryptedReasoning ? signature : null,
});
const messageItem = (text: string) => ({
  type: 'message',
  id: randomId('msg_'),
  role: 'assistant',
  content: [{ type: 'output_text', text, annotations: [] }],
});
const callItem = (id: string, name: string, input: string) => ({
  type: 'function_call',
  id: randomId('fc_'),
  status: 'completed',
  call_id: id,
  name,
  arguments: input,
});

export const encoder: Dialect['encoder'] = (conversation, input) => {
  const response = head(conversation.model);
  const output: Json[] = [];
  let sequence = 0;
  let isOpen = false;
  const event = (type: string, data: object) =>
    `event: ${type}\ndata: ${JSON.stringify({ type, sequence_number: sequence++, ...data })}\n\n`;
  const about = (type: string, data: object) =>
    event(`response.${type}`, { output_index: output.length - 1, item_id: output.at(-1).id, ...data });
  const close = () => (isOpen ? [about('output_item.done', { item: output.at(-1) })] : []);
  /** An item is announced empty, and repeated whole when it is done. */
  const begin = (item: object, emptied: object) => {
    const closing = close();
    isOpen = true;
    output.push(item);
    return [...closing, about('output_item.added', { item: { ...item, ...emptied } })];
  };

  return {
    start: () => [event('response.created', { response }), event('response.in_progress', { response })],
    reasoning: (delta, signature) => [
      ...begin(reasoningItem(conversation, delta, signature), { summary: [], encrypted_content: null }),
      ...(delta
        ? [
            about('reasoning_summary_part.added', { summary_index: 0 }),
            about('reasoning_summary_text.delta', { summary_index: 0, delta }),
            about('reasoning_summary_part.done', { summary_index: 0 }),
          ]
        : []),
    ],
    text(delta) {
      const opening = output.at(-1)?.type === 'message' ? [] : begin(messageItem(''), { content: [] });
      output.at(-1).content[0].text += delta;
      return [...opening, about('output_text.delta', { content_index: 0, delta })];
    },
    call: (id, name, deltas) => [
      ...begin(callItem(id, name, deltas.join('')), { arguments: '', status: 'in_progress' }),
      ...deltas.map((delta) => about('function_call_arguments.delta', { delta })),
    ],
    finish(ending, usage) {
      const ended = { ...response, output, ...outcome(ending, input, usage) };
      return [...close(), event(`response.${ended.status}`, { response: ended })];
    },
    error() {
      const error = { code: 'server_error', message: 'An error occurred while processing your request.' };
      return [event('response.failed', { response: { ...response, status: 'failed', error } })];
    },
  };
};

export const whole: Dialect['whole'] = (conversation, input, { reasoning, text, calls, ending, usage }) => ({
  ...head(conversation.model),
  output: [
    ...(reasoning ? [reasoningItem(conversation, reasoning.text, reasoning.signature)] : []),
    ...(text ? [messageItem(text)] : []),
    ...calls.map(({ id, name, json }) => callItem(id, name, json)),
  ],
  ...outcome(ending, input, usage),
});
