import { EventStreamCodec } from '@smithy/eventstream-codec';
import type { Dialect, InputUsage, OutputUsage } from '../dialect.ts';

const STOP_REASONS = {
  stop: 'end_turn',
  calls: 'tool_use',
  length: 'max_tokens',
  refusal: 'content_filtered',
  context: 'model_context_window_exceeded',
};

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function frame(kind: 'event' | 'exception', type: string, payload: object): Uint8Array {
  return codec.encode({
    headers: {
      ':message-type': { type: 'string', value: kind },
      [`:${kind}-type`]: { type: 'string', value: type },
      ':content-type': { type: 'string', value: 'application/json' },
    },
    body: Buffer.from(JSON.stringify(payload)),
  });
}

/** Bedrock pads every event with a field `p`. */
const event = (type: string, payload: object) => frame('event', type, { ...payload, p: 'abcdefgh' });

/** Bedrock does not say how much of the output was reasoning. */
const usageOf = ({ total, read, written }: InputUsage, output: OutputUsage) => ({
  inputTokens: total - read - written,
  cacheReadInputTokens: read,
  cacheWriteInputTokens: written,
  outputTokens: output.total,
  totalTokens: total + output.total,
});

export const whole: Dialect['whole'] = (_, input, { reasoning, text, calls, ending, usage }) => ({
  output: {
    message: {
      role: 'assistant',
      content: [
        ...(reasoning ? [{ reasoningContent: { reasoningText: reasoning } }] : []),
        ...(text ? [{ text }] : []),
        ...calls.map(({ id, name }, inputOfCall) => ({ toolUse: { toolUseId: id, name, input: { inputOfCall } } })),
      ],
    },
  },
  stopReason: STOP_REASONS[ending],
  usage: usageOf(input, usage),
});

export const encoder: Dialect['encoder'] = ({ wantsCitations }, input) => {
  let contentBlockIndex = -1;
  let open: string | undefined;
  const close = () => (open ? [event('contentBlockStop', { contentBlockIndex })] : []);
  const delta = (delta: object) => event('contentBlockDelta', { contentBlockIndex, delta });
  /** Only a tool call has a start event; other blocks begin with their first delta. */
  const begin = (type: string) => {
    const closing = close();
    open = type;
    contentBlockIndex += 1;
    return closing;
  };

  return {
    start: () => [event('messageStart', { role: 'assistant' })],
    reasoning: (text, signature) => [
      ...begin('reasoning'),
      delta({ reasoningContent: { text } }),
      delta({ reasoningContent: { signature } }),
    ],
    // With citations, each cited passage is a block of its own.
    text: (text) =>
      wantsCitations
        ? [...begin('text'), delta({ citation: { title: 'document-1' } }), delta({ text })]
        : [...(open === 'text' ? [] : begin('text')), delta({ text })],
    call: (toolUseId, name, inputDeltas) => [
      ...begin('call'),
      event('contentBlockStart', { contentBlockIndex, start: { toolUse: { toolUseId, name } } }),
      ...inputDeltas.map((input) => delta({ toolUse: { input } })),
    ],
    finish: (ending, output) => [
      ...close(),
      event('messageStop', { stopReason: STOP_REASONS[ending] }),
      event('metadata', {
        metrics: { latencyMs: 1 },
        usage: usageOf(input, output),
      }),
    ],
    error: () => [
      frame('exception', 'modelStreamErrorException', {
        message: 'The system encountered an unexpected error during processing. Try your request again.',
      }),
    ],
  };
};
