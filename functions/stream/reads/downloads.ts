import { Readable } from 'node:stream';
import { asAttachment } from '../../../shared/contract/files.ts';
import { Problem } from '../../../shared/contract/problem.ts';
import type { Answer, Handlers, KeyedCall } from '../../../shared/http/call.ts';
import { findAfterRun, findInThread, findRun, findThreadStore } from '../../../shared/runs/find.ts';
import type { FileRef } from '../../../shared/session/entries.ts';
import { MissingObjectError } from '../../../shared/store/errors.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { showsPrompt } from '../../../shared/views/visible.ts';

/** Files are what a user, a model or a tool wrote, and share the console's origin: a browser must never run them. */
export function downloadHeaders(name: string, mediaType: string): Record<string, string> {
  return {
    'Content-Type': mediaType,
    'Content-Disposition': asAttachment(name),
    'Content-Security-Policy': "sandbox; default-src 'none'",
  };
}

async function download(
  { services, baseUrl, query }: KeyedCall & { query: { link?: string } },
  { blobs }: ThreadStore,
  file: FileRef,
): Promise<Answer> {
  if (query.link === 'true') return { json: await blobs.link(file, services.now(), baseUrl) };
  // The first part is read before the status is sent, so that a file which cannot be read is an error and not a 200.
  const parts = blobs.parts(file);
  const first = await parts.next().catch((error) => {
    if (!(error instanceof MissingObjectError)) throw error;
    throw new Problem(
      'file_not_found',
      `name: the bytes of ${JSON.stringify(file.name)} are missing from the service's bucket.`,
    );
  });
  async function* all(): AsyncGenerator<Buffer> {
    if (!first.done) yield first.value;
    yield* parts;
  }
  return { headers: downloadHeaders(file.name, file.mediaType), body: Readable.from(all(), { objectMode: false }) };
}

export const downloads: Handlers<'getDeliverable' | 'getRunFile'> = {
  async getDeliverable(call) {
    const { thread, session, name } = call.params;
    const store = await findThreadStore(call.workspace, thread);
    const { version, run } = call.query;
    const file = run
      ? findAfterRun(store, run, { session, name, version })
      : findInThread(store, { session, name, version });
    return download(call, store, await file);
  },

  async getRunFile(call) {
    const { thread, run, name } = call.params;
    const store = await findThreadStore(call.workspace, thread);
    const { files = [], mode } = await (await findRun(store, run)).request();
    const file = showsPrompt(store, mode) && files.find((candidate) => candidate.name === name);
    if (file) return download(call, store, file);
    throw new Problem(
      'file_not_found',
      `name: the run was sent no file ${JSON.stringify(name)}; use a url from its "files".`,
    );
  },
};
