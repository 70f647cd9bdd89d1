import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { admit } from './admit.ts';
import { anthropic } from './anthropic/index.ts';
import { bedrock } from './bedrock/index.ts';
import { createCache } from './cache.ts';
import { toRequest } from './conversation.ts';
import { openai } from './openai/index.ts';
import { randomId, respond, sendError } from './respond.ts';
import { responses } from './responses/index.ts';
import type { Provider, ProviderName, ProviderOptions } from './types.ts';

export const PROVIDERS = ['anthropic', 'bedrock', 'openai'] as const satisfies ProviderName[];

/** Starts a loopback server that streams as the named provider does and refuses what it refuses. */
export async function startProvider(name: ProviderName, options: ProviderOptions = {}): Promise<Provider> {
  const { reply = () => 'ok', contextWindow = 1_000_000, record = true, media = true } = options;
  const main = { anthropic, bedrock, openai }[name];
  const lookUp = createCache(main.caching);

  // Idle connections stay open: closing one races with the client's next request on a busy machine.
  const server = createServer({ keepAliveTimeout: 0 }, serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const provider: Provider = {
    url,
    env: { ...main.env(url), ...(options.api && { SUBTHREAD_OPENAI_API: options.api }) },
    model: `${name}/${main.model}`,
    reply,
    requests: [],
    refusals: [],
    totals: { requests: 0, inputTokens: 0, cachedInputTokens: 0 },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
  return provider;

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const dialect = name === 'openai' && responses.route.test(incoming.url ?? '') ? responses : main;
    const gone = new AbortController();
    response.on('close', () => response.writableFinished || gone.abort());
    response.setHeader(dialect.requestIdHeader, randomId('req_'));
    let body: unknown;
    try {
      const raw = (await buffer(incoming)).toString();
      const admission = admit({ dialect, contextWindow, media }, incoming, raw);
      body = admission.body;
      if (admission.outcome === 'refused') {
        provider.refusals.push({ reason: admission.reason, body });
        return sendError(response, admission.error);
      }

      const { conversation, blocks, facts, sign } = admission;
      const cache = lookUp(conversation, blocks);
      const request = toRequest(conversation, {
        inputTokens: facts.tokens,
        cachedInputTokens: cache.read,
        headers: incoming.headers,
        body,
        raw,
        signal: gone.signal,
      });
      if (record) provider.requests.push(request);
      provider.totals.requests += 1;
      provider.totals.inputTokens += request.inputTokens;
      provider.totals.cachedInputTokens += request.cachedInputTokens;

      const reply = await provider.reply(request);
      if (!gone.signal.aborted) await respond(response, reply, { dialect, conversation, facts, cache, sign });
    } catch (error) {
      if (gone.signal.aborted || !incoming.complete) return;
      const reason = `reply-threw: ${error}`;
      provider.refusals.push({ reason, body });
      if (response.headersSent) response.destroy();
      else sendError(response, dialect.invalid(reason));
    }
  }
}
