import type { LanguageModelV4GenerateResult, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { parseJson } from '../../../shared/contract/json.ts';
import type { Adapter, Events, Prepared } from './adapters/adapter.ts';
import type { Connection } from './connection.ts';

function* asEvents(
  { content, warnings, finishReason, usage }: LanguageModelV4GenerateResult,
  inputs: unknown[],
): Generator<LanguageModelV4StreamPart> {
  yield { type: 'stream-start', warnings };
  for (const [index, part] of content.entries()) {
    const id = String(index);
    if (part.type === 'text' || part.type === 'reasoning') {
      yield { type: `${part.type}-start`, id, providerMetadata: part.providerMetadata };
      yield { type: `${part.type}-delta`, id, delta: part.text };
    } else if (part.type === 'tool-call') {
      // The AI SDK has parsed the input and written it again, which rounds long numbers.
      const exact = inputs.shift();
      yield exact === undefined ? part : { ...part, input: JSON.stringify(exact) };
    }
  }
  yield { type: 'finish', finishReason, usage };
}

/**
 * Sends the request, and gives the reply as events whether or not it was streamed. A server may answer a request
 * for a stream with one document. The connection then keeps that, so that reading it costs no second request.
 */
export async function* replyEvents(
  { model, options }: Prepared,
  { adapter, connection, stream }: { adapter: Adapter; connection: Connection; stream: boolean },
): Events {
  try {
    if (stream) {
      for await (const event of (await model.doStream(options)).stream) {
        connection.signal.throwIfAborted();
        connection.noteEvent();
        yield event;
      }
      return;
    }
    await model.doGenerate?.(options);
  } catch (error) {
    if (connection.document === undefined) throw error;
  }
  const { document } = connection;
  if (document === undefined || !model.doGenerate) throw new Error('The reply is not a JSON document');
  const result = await model.doGenerate(options);
  yield* asEvents(result, adapter.inputsIn?.(parseJson(document)) ?? []);
}
