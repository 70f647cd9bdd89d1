import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { tokensIn } from './blocks.ts';
import type { CacheLookup } from './cache.ts';
import type { Conversation } from './conversation.ts';
import type { Dialect, ErrorFacts, Frame, HttpError, OutputUsage } from './dialect.ts';
import { traitsOf } from './models.ts';
import type { Answer, HttpFault, Reply, StreamFault } from './types.ts';

/** A failed web stream drops what was not yet read, so a cut gives the client a moment to read. */
const CUT_DELAY_MS = 25;

export interface Exchange {
  dialect: Dialect;
  conversation: Conversation;
  facts: ErrorFacts;
  cache: CacheLookup;
  sign(text: string, hiddenTokens: number): string;
}

export const randomId = (prefix: string) => prefix + randomBytes(12).toString('hex');

export function sendError(response: ServerResponse, { status, headers, body }: HttpError): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export async function respond(response: ServerResponse, reply: Reply, exchange: Exchange): Promise<void> {
  const { dialect, facts } = exchange;
  if (typeof reply === 'string') return answer(response, { text: reply }, exchange);
  if ('status' in reply) return sendError(response, { ...dialect.invalid(reply.message), status: reply.status });
  if (!isHttpFault(reply)) return answer(response, reply, exchange);
  if (reply.retryAfterSeconds !== undefined) response.setHeader('retry-after', reply.retryAfterSeconds);
  sendError(response, dialect.fault(reply.fault, facts));
}

function isHttpFault(reply: Answer | HttpFault | StreamFault): reply is HttpFault {
  return 'fault' in reply && !['cut', 'truncated', 'stream-error'].includes(reply.fault);
}

type Scripted = Answer & Partial<StreamFault>;

/** What is left of a scripted reply under the request's output limit and schema. */
function possible(reply: Scripted, { model, maxOutputTokens = Infinity, outputSchema }: Conversation): Scripted {
  if ((reply.thinkingTokens ?? 0) >= maxOutputTokens) return { thinkingTokens: maxOutputTokens, finish: 'length' };
  return outputSchema && traitsOf(model).schemaBlocksCalls ? { ...reply, calls: [] } : reply;
}

async function answer(response: ServerResponse, scripted: Scripted, exchange: Exchange) {
  const { dialect, conversation, facts, cache, sign } = exchange;
  const reply = possible(scripted, conversation);
  const { text = [], thinkingTokens = 0, usage, fault } = reply;
  const total = usage?.inputTokens ?? facts.tokens;
  const read = Math.min(cache.read, total);
  const input = { total, read, written: Math.min(cache.written, total - read) };

  const thought = reply.reasoning ?? (thinkingTokens > 0 ? '' : undefined);
  const reasoning = thought === undefined ? undefined : { text: thought, signature: sign(thought, thinkingTokens) };
  const deltas = typeof text === 'string' ? [text] : text;
  const calls = (reply.calls ?? []).map(({ id = randomId(dialect.toolCallId.prefix), name, input }) => ({
    id,
    name,
    json: typeof input === 'string' ? input : JSON.stringify(input),
  }));
  const ending = reply.finish ?? (calls.length > 0 ? 'calls' : 'stop');
  const thoughtBytes = Buffer.byteLength(thought ?? '');
  const otherBytes = thoughtBytes + Buffer.byteLength(calls.map(({ name, json }) => name + json).join(''));
  const output = (textBytes: number): OutputUsage => ({
    total: usage?.outputTokens ?? thinkingTokens + tokensIn(otherBytes + textBytes),
    reasoning: thinkingTokens + tokensIn(thoughtBytes),
  });

  cache.commit();
  if (!conversation.stream) {
    let all = '';
    for await (const delta of deltas) all += delta;
    if (fault) return void response.destroy();
    const whole = { reasoning, text: all, calls, ending, usage: output(Buffer.byteLength(all)) } as const;
    // A call's input is put in as text, so that it keeps the digits that the test wrote.
    const json = JSON.stringify(dialect.whole(conversation, input, whole)).replace(
      /\{"inputOfCall":(\d+)\}/g,
      (_, index) => calls[index]?.json ?? '',
    );
    return void response.writeHead(200, { 'content-type': 'application/json' }).end(json);
  }

  const encoder = dialect.encoder(conversation, input);
  const send = (frames: Frame[]) => {
    for (const frame of frames) response.write(frame);
  };
  response.writeHead(200, { 'content-type': dialect.contentType });
  send(encoder.start());
  if (reasoning) send(encoder.reasoning(reasoning.text, reasoning.signature));
  let textBytes = 0;
  for await (const delta of deltas) {
    if (response.destroyed) return;
    textBytes += Buffer.byteLength(delta);
    if (delta) send(encoder.text(delta));
  }
  for (const { id, name, json } of calls) send(encoder.call(id, name, halves(json)));

  if (fault === 'cut') {
    await sleep(CUT_DELAY_MS);
    response.destroy();
    return;
  }
  if (fault === 'stream-error') send(encoder.error());
  if (!fault) send(encoder.finish(ending, output(textBytes)));
  response.end();
}

/** Real input arrives in pieces that are not JSON by themselves, though never in the middle of a character. */
function halves(json: string): string[] {
  const characters = [...json];
  const middle = characters.length >> 1;
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')];
}
