import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from '../../../infra/local/loopback.ts';

export interface Reply {
  status: number;
  type: string;
  body: string;
}

export interface Exchange {
  path: string;
  request: string;
  /** As much as has arrived. */
  reply: Reply;
  /** The stack closed the connection before the reply's end. */
  hungUp: boolean;
}

/** What answers a request: a real server, or a recording of one. */
export type Upstream = (path: string, request: RequestInit) => Response | Promise<Response>;

/** Stands between the stack and a model's server, changes no body, and keeps each exchange. */
export async function startTap(upstream: Upstream) {
  const exchanges: Exchange[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const exchange = { path: request.url, request: body, reply: { status: 0, type: '', body: '' }, hungUp: false };
    exchanges.push(exchange);
    const closed = new AbortController();
    response.on('close', () => {
      exchange.hungUp = !response.writableEnded;
      closed.abort();
    });
    try {
      const headers = { 'content-type': request.headers['content-type'] };
      const answer = await upstream(request.url, { method: request.method, headers, body, signal: closed.signal });
      Object.assign(exchange.reply, { status: answer.status, type: answer.headers.get('content-type') });
      response.writeHead(answer.status, { 'content-type': exchange.reply.type });
      for await (const piece of answer.body.pipeThrough(new TextDecoderStream())) {
        exchange.reply.body += piece;
        response.write(piece);
      }
      response.end();
    } catch {
      response.destroy();
    }
  });
  return { ...(await listen(server)), exchanges };
}
