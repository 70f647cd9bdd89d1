import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isJsonObject, parseJson } from '../../../../shared/contract/json.ts';

export type Fields = Record<string, unknown>;

/** The AI SDK fails a whole reply over a count that is not a number. Without the count, the estimate is used. */
export function numbersOnly(usage: unknown): Fields | undefined {
  if (!isJsonObject(usage)) return undefined;
  const entries = Object.entries(usage).map(([name, value]) => {
    if (name.endsWith('_details')) return [name, numbersOnly(value)];
    return [name, Number.isFinite(value) ? value : undefined];
  });
  return Object.fromEntries(entries);
}

/**
 * A `fetch` that passes each event of a reply, or the whole of one that is not streamed, through `mend`. The AI SDK
 * expects exactly what the vendor sends, and the servers that copy the vendor's API send a little less, or more.
 */
export function mending(send: typeof fetch, mend: (chunk: Fields) => Fields): typeof fetch {
  function mended(json: string): string {
    let chunk: unknown;
    try {
      chunk = parseJson(json);
    } catch {
      // This is `[DONE]`, or else the AI SDK will report it.
    }
    return isJsonObject(chunk) ? JSON.stringify(mend(chunk)) : json.replaceAll('\n', ' ');
  }

  return async (url, init) => {
    const response = await send(url, init);
    if (!response.ok || !response.body) return response;
    if (response.headers.get('content-type')?.includes('json'))
      return new Response(mended(await response.text()), response);
    const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    const rewrite = new TransformStream<{ data: string }, Uint8Array>({
      transform: ({ data }, out) => out.enqueue(Buffer.from(`data: ${mended(data)}\n\n`)),
    });
    return new Response(events.pipeThrough(rewrite), response);
  };
}
