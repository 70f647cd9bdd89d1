import { LIMITS } from '../contract/limits.ts';
import type { FileRef } from '../session/entries.ts';
import type { Backend } from './backend.ts';
import { IS_NEW } from './expressions.ts';
import { partitions } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

export const UPLOAD_PREFIX = 'upload#';

/** A file that a caller has announced. Its bytes may or may not have come. */
export interface StoredUpload {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

/** An upload whose bytes have all come. It is `staged` until a run first names it. */
export interface ArrivedUpload extends StoredUpload {
  staged: boolean;
}

/**
 * A thread's uploads. A signed request cannot be taken back, so it writes only to a staging area, which expires by
 * itself. The first run that names an upload copies it to the thread's own objects, where no such request reaches.
 */
export class Uploads {
  readonly #backend: Backend;
  readonly #thread: ThreadRef;

  constructor(backend: Backend, thread: ThreadRef) {
    this.#backend = backend;
    this.#thread = thread;
  }

  /** Stores the upload unless its id is taken, and resolves to the URL for its bytes. */
  async announce(upload: StoredUpload, baseUrl: string): Promise<string> {
    const { table, bucket } = this.#backend;
    await table.put({ ...this.#key(upload.id), ...upload }, IS_NEW);
    return bucket.signPut(this.#staged(upload.id), upload.size, { seconds: LIMITS.signedSeconds, baseUrl });
  }

  async get(id: string): Promise<StoredUpload | undefined> {
    const item = await this.#backend.table.get<Key & StoredUpload>(this.#key(id));
    return item && { id, name: item.name, mediaType: item.mediaType, size: item.size };
  }

  /** Undefined unless exactly the announced number of bytes has come. */
  async arrived(upload: StoredUpload): Promise<ArrivedUpload | undefined> {
    const { bucket } = this.#backend;
    if ((await bucket.sizeOf(this.#kept(upload.id))) !== undefined) return { ...upload, staged: false };
    return (await bucket.sizeOf(this.#staged(upload.id))) === upload.size ? { ...upload, staged: true } : undefined;
  }

  /** Makes the upload a file of the thread. */
  async keep({ id, name, mediaType, size, staged }: ArrivedUpload): Promise<FileRef> {
    if (staged) await this.#backend.bucket.copy(this.#staged(id), this.#kept(id));
    return { name, mediaType, size, blob: id };
  }

  #staged(id: string): string {
    return partitions.staging(this.#thread) + id;
  }

  #kept(id: string): string {
    return partitions.objects(this.#thread) + id;
  }

  #key(id: string): Key {
    return { pk: partitions.thread(this.#thread), sk: UPLOAD_PREFIX + id };
  }
}
