import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { once } from '../../../../shared/runtime/once.ts';
import { ToolError } from '../tool.ts';
import { type AddressRules, whyForbidden } from './address.ts';

export interface Outgoing {
  method?: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** With this, an event stream is handed over as it comes, and this is told if it breaks off. */
  onBreak?(error: ToolError): void;
}

export interface Incoming {
  status: number;
  headers: Record<string, string>;
  bytes: Buffer;
  /** In the place of `bytes`. */
  events?: ReadableStream;
}

/** The one way to a server that a tenant has named. It follows no redirect, and reads a bounded reply. */
export type Post = (url: string, outgoing: Outgoing) => Promise<Incoming>;

function refusal(rules: AddressRules, url: URL, addresses: string[]): ToolError | null {
  const why = addresses.map((address) => whyForbidden(rules, url, address)).find(Boolean);
  return why ? new ToolError(`${url.host} may not be called: ${why}.`) : null;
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

function explain(url: URL, error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const { code, name } = error as NodeJS.ErrnoException;
  return code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE'
    ? new ToolError('The reply is over 8 MiB; ask for less at once.')
    : new ToolError(`${url.host} could not be reached, or broke off (${code ?? name}).`, 'transient');
}

export function createPost(rules: AddressRules): Post {
  const dispatcher = once(() => createDispatcher(rules));
  return async (target, { method = 'POST', headers, body, signal, onBreak }) => {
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
      if (onBreak && head.status === 200 && head.headers['content-type']?.startsWith('text/event-stream')) {
        reply.body.on('error', (error) => onBreak(explain(url, error)));
        return { ...head, bytes: Buffer.alloc(0), events: Readable.toWeb(reply.body) as ReadableStream };
      }
      return { ...head, bytes: Buffer.from(await reply.body.arrayBuffer()) };
    } catch (error) {
      signal.throwIfAborted();
      throw explain(url, error);
    }
  };
}
