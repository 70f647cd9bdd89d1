import { fork } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { clip } from '../../../../shared/contract/text.ts';
import { DOCUMENT_LIMITS, type DocumentLimits, type Extraction, mebibytes } from './types.ts';

/** A bundle has the reader beside this module's chunk, under the same extension: see `infra/build`. */
const READER = new URL(`document-reader${extname(import.meta.url)}`, import.meta.url);

export interface DocumentBytes {
  size: number;
  parts: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Resolves at the end of the bytes, or as soon as the reader has gone. It throws only if they cannot be read. */
async function feed(stdin: Writable, { parts }: DocumentBytes): Promise<void> {
  stdin.on('error', () => {});
  for await (const part of parts) if (await new Promise((written) => stdin.write(part, written))) return;
  stdin.end();
}

async function runReader(document: DocumentBytes, limits: DocumentLimits, signal?: AbortSignal): Promise<Extraction> {
  signal?.throwIfAborted();
  const reader = fork(READER, [JSON.stringify({ size: document.size, limits })], {
    // The parsers get no credentials. Node itself needs this one variable on Lambda.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, TZ: 'UTC' },
    // With a heap that stays well under the watchdog's limit, garbage is collected before it counts.
    execArgv: [`--max-old-space-size=${Math.floor((limits.memoryBytes * 0.7) / 2 ** 20)}`, '--max-semi-space-size=4'],
    stdio: ['pipe', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  let answer: Extraction | undefined;
  let complaint = '';
  reader.on('message', (message: Extraction) => {
    answer = message;
  });
  (reader.stderr as Readable).on('data', (chunk) => {
    complaint = (complaint + chunk).slice(-2_000);
  });
  const timeout = AbortSignal.timeout(limits.seconds * 1000);
  try {
    const closed = once(reader, 'close', { signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
    const [[, killedBy]] = await Promise.all([closed, feed(reader.stdin as Writable, document)]);
    if (answer) return answer;
    if (killedBy) {
      return { fault: 'too_large', detail: `takes more than ${mebibytes(limits.memoryBytes)} to read; split it` };
    }
    const cause = /^\w*Error.*/m.exec(complaint)?.[0] ?? 'no cause given';
    return { fault: 'corrupt', detail: `made its reader fail (${clip(cause, 200)}), so it may be corrupt` };
  } catch (error) {
    signal?.throwIfAborted();
    if (!timeout.aborted) throw error;
    return { fault: 'too_slow', detail: `takes more than ${limits.seconds} s to read; split it` };
  } finally {
    reader.kill('SIGKILL');
  }
}

let lastReader: Promise<unknown> = Promise.resolve();

/**
 * The text of a document, read in a process of its own, so that no file can hang or kill the worker. One runs at a
 * time, because the limit on memory is for each. All sessions wait in one line, which `signal` leaves at once.
 */
export async function extractText(
  document: DocumentBytes,
  { limits = DOCUMENT_LIMITS, signal }: { limits?: DocumentLimits; signal?: AbortSignal } = {},
): Promise<Extraction> {
  signal?.throwIfAborted();
  const extraction = lastReader.then(() => runReader(document, limits, signal));
  // Only the turn is kept, and not the text.
  lastReader = extraction.then(
    () => {},
    () => {},
  );
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', leave);
    void extraction.then(resolve, reject).then(() => signal?.removeEventListener('abort', leave));
  });
}
