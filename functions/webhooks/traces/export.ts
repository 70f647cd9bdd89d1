import { unescape as unquote } from 'node:querystring';
import type { Services } from '../../../shared/runtime/services.ts';
import type { OtlpSettings } from '../../../shared/runtime/settings.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import type { Refusal, Sender } from '../send.ts';
import { ENCODINGS, encodeSpans } from './otlp.ts';
import { type Span, spansOf } from './spans.ts';

/** How long the collector has for one request. */
const REQUEST_MS = 5_000;
/** No request begins after this long, so that the last ends within the function's time. */
const EXPORT_MS = 15_000;
/** How long a process leaves alone a collector that gave no answer. Waiting for it takes invocations from webhooks. */
const REST_MS = 60_000;
/** A request is sent once it has about this size. */
const BATCH_BYTES = 512 * 1024;
/** The only statuses after which OTLP allows a retry. */
const RETRYABLE = [429, 502, 503, 504];

/** From `name=value,name=value`, with percent-encoded values. Undefined if the text is not of that form. */
function parseHeaders(text: string): Headers | undefined {
  const entries = text.split(',').filter((entry) => entry.trim());
  try {
    const pairs = entries.map((entry) => entry.split(/=(.*)/s, 2).map((part) => unquote(part.trim())));
    return new Headers(pairs as [string, string][]);
  } catch {
    // The error quotes the value, which is a credential.
    return undefined;
  }
}

async function* batches(store: ThreadStore, run: StoredRun, { content }: OtlpSettings): AsyncGenerator<Span[]> {
  const { workspace, id: thread } = store.ref;
  const ids = { 'gen_ai.conversation.id': thread, 'subthread.workspace': workspace, 'subthread.run.id': run.id };
  let batch: Span[] = [];
  let bytes = 0;
  for await (const { content: written, ...span } of spansOf(store, run)) {
    if (bytes > BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push({ ...span, attributes: { ...span.attributes, ...ids, ...(content && written) } });
    bytes += Buffer.byteLength(JSON.stringify(batch.at(-1)));
  }
  yield batch;
}

async function headersOf({ secrets }: Services, otlp: OtlpSettings): Promise<Headers | Refusal> {
  const text = otlp.headers ? await secrets.read(otlp.headers).catch((error: Error) => error) : '';
  // Only a refusal ends with the delivery's retries. An error would come back for good, for every run.
  if (typeof text !== 'string') return { error: `The secret with the collector's headers cannot be read: ${text}` };
  const headers = parseHeaders(text);
  headers?.set('content-type', ENCODINGS[otlp.encoding].mediaType);
  return headers ?? { error: "The collector's headers are not of the form name=value,name=value." };
}

/** The collector is the operator's own, so it may be on a private address, and the guarded client is not used. */
async function post(sender: Sender, url: string, headers: Headers, body: Uint8Array): Promise<Refusal | undefined> {
  const signal = AbortSignal.timeout(REQUEST_MS);
  try {
    const response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' });
    await response.body?.cancel();
    const { ok, status } = response;
    return ok ? undefined : { error: `The collector answered ${status}.`, isFinal: !RETRYABLE.includes(status) };
  } catch (error) {
    if (!signal.aborted) return { error: `The collector could not be reached (${Object(error).cause?.code}).` };
    sender.collectorRestsUntil = sender.services.now() + REST_MS;
    return { error: `The collector gave no answer in ${REQUEST_MS / 1000} s.` };
  }
}

/** Sends a final run's spans. Undefined if the collector took them all, or the operator has taken it away since. */
export async function sendToCollector(sender: Sender, store: ThreadStore, id: string): Promise<Refusal | undefined> {
  const { services, collectorRestsUntil = 0 } = sender;
  const { otlp } = services.settings;
  const began = services.now();
  if (!otlp) return undefined;
  if (began < collectorRestsUntil) return { error: 'The collector gave no answer a moment ago.' };
  const [run, headers] = await Promise.all([store.runs.get(id), headersOf(services, otlp)]);
  if (!run?.trace) return undefined;
  if ('error' in headers) return headers;
  try {
    for await (const batch of batches(store, run, otlp)) {
      if (services.now() - began > EXPORT_MS) return { error: 'The export took too long.' };
      const refusal = await post(sender, otlp.url, headers, encodeSpans(otlp, run.trace, batch));
      if (refusal) return refusal;
    }
    return undefined;
  } catch (error) {
    if (error instanceof MissingObjectError) return { error: "The run's stored data is missing.", isFinal: true };
    throw error;
  }
}
