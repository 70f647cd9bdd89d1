import { LIMITS } from '../../../shared/contract/limits.ts';

/** JSON escapes the text, and the Responses API repeats all of it in each of its closing events. */
const MOST_BYTES_BETWEEN_EVENTS = 3 * LIMITS.replyBytes;
/** Each token comes in an envelope of a few hundred bytes. */
const MOST_BYTES = 12 * LIMITS.replyBytes;
const MOST_ERROR_BYTES = 64 * 1024;

/** The HTTP side of one request to a model. It bounds what is read, and notes what the AI SDK's errors do not say. */
export class Connection {
  /** A fault that shows here and not in the error that is thrown. */
  fault: 'unreachable' | 'oversized' | undefined;
  /** The body of a reply that came as one JSON document and not as a stream. */
  document: string | undefined;
  readonly signal: AbortSignal;
  readonly #closer = new AbortController();
  #bytes = 0;
  #bytesAtLastEvent = 0;

  constructor(signal: AbortSignal) {
    this.signal = AbortSignal.any([signal, this.#closer.signal]);
  }

  /** Once a document has come, this answers with it again and sends nothing. */
  readonly fetch: typeof fetch = async (url, init) => {
    if (this.document !== undefined)
      return new Response(this.document, { headers: { 'content-type': 'application/json' } });
    const response = await this.#send(url, init);
    if (!response.body) return response;
    if (!response.ok) return new Response(await startOf(response.body), response);

    const type = response.headers.get('content-type') ?? '';
    if (type.includes('html')) throw { statusCode: 404, message: 'The server answered with a web page' };
    const bounded = new Response(response.body.pipeThrough(this.#bound()), response);
    if (!type.includes('json')) return bounded;
    const text = await bounded.text();
    if (!/^\s*[{[]/.test(text)) return new Response(text, { headers: { 'content-type': 'text/event-stream' } });
    this.document = text;
    throw new Error('The reply is a document, which is read by a second call');
  };

  noteEvent(): void {
    this.#bytesAtLastEvent = this.#bytes;
  }

  /** Stops a provider that is still sending, and with it the bill. */
  close(): void {
    this.#closer.abort();
  }

  async #send(...args: Parameters<typeof fetch>): Promise<Response> {
    try {
      return await fetch(...args);
    } catch (error) {
      const { code = '' } = ((error as Error).cause ?? {}) as { code?: string };
      // With these codes a connection was made, and then lost.
      const wasConnected = /ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS_TIMEOUT)/.test(code);
      if (!wasConnected && !this.signal.aborted) this.fault = 'unreachable';
      throw error;
    }
  }

  #bound(): TransformStream<Uint8Array, Uint8Array> {
    return new TransformStream({
      transform: (chunk, out) => {
        this.#bytes += chunk.length;
        if (this.#bytes > MOST_BYTES || this.#bytes - this.#bytesAtLastEvent > MOST_BYTES_BETWEEN_EVENTS) {
          this.fault = 'oversized';
          throw new Error('The reply was cut off for its size');
        }
        out.enqueue(chunk);
      },
    });
  }
}

async function startOf(body: ReadableStream<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MOST_ERROR_BYTES) break;
  }
  return Buffer.concat(chunks).toString('utf8', 0, MOST_ERROR_BYTES);
}
