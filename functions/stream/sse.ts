import { Readable } from 'node:stream';
import type { Answer } from '../../shared/http/call.ts';

/** Well inside the idle limits of API Gateway and of common proxies. */
const KEEP_ALIVE_MS = 10_000;

export interface ServerEvent {
  event?: string;
  id?: number | string;
  /** One line. */
  data: string;
}

function format({ event, id, data }: ServerEvent): string {
  return `${event ? `event: ${event}\n` : ''}${id === undefined ? '' : `id: ${id}\n`}data: ${data}\n\n`;
}

/**
 * Server-sent events. The source yields undefined while it has nothing to say, which is when the connection is kept
 * alive, and when a source whose reader has gone is stopped.
 */
export function eventStream(source: AsyncIterable<ServerEvent | undefined>, headers = {}): Answer<never> {
  async function* chunks(): AsyncGenerator<string> {
    let wroteAt = performance.now();
    yield ': connected\n\n';
    for await (const event of source) {
      if (body.destroyed) return;
      if (!event && performance.now() - wroteAt < KEEP_ALIVE_MS) continue;
      wroteAt = performance.now();
      yield event ? format(event) : ': keep-alive\n\n';
    }
  }
  const body = Readable.from(chunks(), { highWaterMark: 1 });
  return { headers: { 'Content-Type': 'text/event-stream; charset=utf-8', ...headers }, body };
}
