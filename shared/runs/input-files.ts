import type { Upload, UploadInput } from '../contract/files.ts';
import { LIMITS } from '../contract/limits.ts';
import { Problem } from '../contract/problem.ts';
import type { FileInput, InlineFile } from '../contract/runs.ts';
import type { Services } from '../runtime/services.ts';
import type { FileRef } from '../session/entries.ts';
import { digest } from '../session/key.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import type { ArrivedUpload } from '../store/uploads.ts';
import { assertCopied, findInThread, noSuchSession } from './find.ts';

/** A file of a request that has passed its checks: one that the thread has already, or one that it must keep. */
export type FoundFile = FileRef | InlineFile | ArrivedUpload;

/** With an idempotency key, the same file gets the same id, so a run that names it can be repeated too. */
export async function announceUpload(
  { services, baseUrl, idempotencyKey }: { services: Services; baseUrl: string; idempotencyKey?: string },
  store: ThreadStore,
  { name, mediaType, size }: UploadInput,
): Promise<Upload> {
  const id = `file_${digest(store.ref.inner, idempotencyKey ?? services.randomId(), name, mediaType, size)}`;
  const expiresAt = new Date(services.now() + LIMITS.signedSeconds * 1000).toISOString();
  const url = await store.uploads.announce({ id, name, mediaType, size }, baseUrl);
  return { id, upload: { url, method: 'PUT', headers: { 'Content-Type': mediaType }, expiresAt } };
}

async function findUpload(store: ThreadStore | undefined, id: string, index: number): Promise<ArrivedUpload> {
  const field = `files[${index}]`;
  const upload = await store?.uploads.get(id);
  if (!store || !upload) {
    if (store) assertCopied(store);
    throw new Problem(
      'invalid_request',
      `${field}: this thread has no upload "${id}"; use an id that POST /v1/threads/{thread}/files gave for it.`,
    ).at(['files', index], 'not_uploaded');
  }
  const arrived = await store.uploads.arrived(upload);
  if (arrived) return arrived;
  throw new Problem(
    'invalid_request',
    `${field}: ${JSON.stringify(upload.name)} was not uploaded whole, or went unused for a day; PUT its ${upload.size} bytes to its upload URL first.`,
  ).at(['files', index], 'not_uploaded');
}

/** Finds what `files` name, or throws the refusal. It writes nothing. `store` is undefined for a new thread. */
export async function findFiles(
  store: ThreadStore | undefined,
  thread: string,
  files: FileInput[],
): Promise<FoundFile[]> {
  const find = async (file: FileInput, index: number): Promise<FoundFile> => {
    const field = `files[${index}]`;
    if ('data' in file) return file;
    if ('id' in file) return findUpload(store, file.id, index);
    if (!store) throw noSuchSession(thread, file.session, field);
    const { version: _, ...found } = await findInThread(store, file, field);
    return found;
  };
  const found = await Promise.all(files.map(find));
  if (new Set(found.map(({ name }) => name)).size === found.length) return found;
  throw new Problem('invalid_request', 'files: holds a name twice; rename one.').at(['files'], 'repeated');
}

export async function keepFile(store: ThreadStore, file: FoundFile): Promise<FileRef> {
  if ('data' in file) return store.blobs.putFile(file.name, file.mediaType, Buffer.from(file.data, 'base64'));
  return 'staged' in file ? store.uploads.keep(file) : file;
}
