import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { LIMITS } from '../contract/limits.ts';
import { type AddressRules, whyForbidden } from './address.ts';
import { once } from './once.ts';

/** A reply up to this size is small enough for every call of a step to hold one at once. */
export const SMALL_BYTES = 256 * 1024;
/** How long a body may stay open after all that is wanted of it. If it ends by then, its connection is used again. */
const LINGER_MS = 1_000;

export interface Outgoing {
  method?: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** Is waited for before more than the start of a large reply is read. */
  onLarge?(): Promise<void>;
  /** With this, an event stream is handed over event by event, until this returns true. `bytes` is then empty. */
  onEvent?(data: string): boolean;
  /** Only the status and the headers matter. `bytes` is then empty. */
  ignoreBody?: true;
}

export interface Incoming {
  status: number;
  headers: Record<string, string>;
  bytes: Buffer;
}

/** A request that was not sent, or got no whole reply. Its message is for the tenant. */
export class RequestError extends Error {
  readonly kind: 'permanent' | 'transient';

  constructor(message: string, kind: RequestError['kind'] = 'permanent') {
    super(message);
    this.kind = kind;
  }
}

/** The one way to a server that a tenant has named. It follows no redirect, and reads a bounded reply. */
export type GuardedClient = (url: string, outgoing: Outgoing) => Promise<Incoming>;

function refusal(rules: AddressRules, url: URL, addresses: string[]): RequestError | null {
  const why = addresses.map((address) => whyForbidden(rules, url, address)).find(Boolean);
  return why ? new RequestError(`${url.host} may not be called: ${why}.`) : null;
}

/** The addresses that are checked are the very ones connected to, so a name cannot change in between. */
function checkedLookup(rules: AddressRules, origin: URL): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found = []) => {
      const addresses = found.map(({ address }) => address);
      done(error ?? refusal(rules, origin, addresses), found);
    });
}

async function createDispatcher(rules: AddressRules): Promise<Dispatcher> {
  // It is CommonJS, which a bundle's dynamic import gives only as `default`.
  const { Agent, Pool } = (await import('undici')).default;
  // The caller's signal is the only time limit.
  const limits = { maxResponseSize: LIMITS.replyBytes, headersTimeout: 0, bodyTimeout: 0 };
  return new Agent({
    factory: (origin) =>
      new Pool(origin, {
        ...limits,
        autoSelectFamily: true,
        connect: { lookup: checkedLookup(rules, new URL(origin)) },
      }),
  });
}

function explain(url: URL, error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  const { code, name } = error as NodeJS.ErrnoException;
  return code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE'
    ? new RequestError('The reply is over 8 MiB; ask for less at once.')
    : new RequestError(`${url.host} could not be reached, or broke off (${code ?? name}).`, 'transient');
}

async function* paced(body: AsyncIterable<Buffer>, onLarge: Outgoing['onLarge']): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > SMALL_BYTES) await onLarge?.();
    yield chunk;
  }
}

async function readAll(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const read: Buffer[] = [];
  for await (const chunk of chunks) read.push(chunk);
  return Buffer.concat(read);
}

async function readEvents(chunks: AsyncIterable<Buffer>, onEvent: (data: string) => boolean): Promise<void> {
  let isDone = false;
  const parser = createParser({
    onEvent({ data }) {
      isDone ||= onEvent(data);
    },
  });
  const decoder = new TextDecoder();
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (isDone) return;
  }
}

export function createGuardedClient(rules: AddressRules): GuardedClient {
  const dispatcher = once(() => createDispatcher(rules));
  return async (target, { method = 'POST', headers, body, signal, onLarge, onEvent, ignoreBody }) => {
    const url = new URL(target);
    // An address in the URL is never looked up, so it is checked here.
    const literal = url.hostname.replace(/^\[|\]$/g, '');
    const refused = isIP(literal) ? refusal(rules, url, [literal]) : null;
    if (refused) throw refused;
    const agent = await dispatcher();
    try {
      const path = url.pathname + url.search;
      const reply = await agent.request({ origin: url.origin, path, method, headers, body, signal });
      const named = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
      const head = { status: reply.statusCode, headers: Object.fromEntries(named) };
      if (onEvent && head.status === 200 && /^text\/event-stream/i.test(head.headers['content-type'] ?? '')) {
        await readEvents(paced(reply.body.iterator({ destroyOnReturn: false }), onLarge), onEvent);
      } else if (!ignoreBody) {
        return { ...head, bytes: await readAll(paced(reply.body, onLarge)) };
      }
      reply.body.dump({ limit: LIMITS.replyBytes, signal: AbortSignal.timeout(LINGER_MS) }).catch(() => {});
      return { ...head, bytes: Buffer.alloc(0) };
    } catch (error) {
      signal.throwIfAborted();
      throw explain(url, error);
    }
  };
}
