import { type FileInput, type SubthreadClient, SubthreadError, type Upload } from '../../../../shared/client/index.ts';

/** A smaller file goes inside the message's own request, which is over before a progress bar could be read. */
const INLINE_BYTES = 256 * 1024;

export interface UploadProgress {
  name: string;
  /** Bytes, of all the message's large files together. */
  done: number;
  total: number;
}

export interface UploadOptions {
  idempotencyKey: string;
  signal: AbortSignal;
  onProgress(progress: UploadProgress): void;
}

/** `fetch` does not report how much of a body has left, so this is the console's one XMLHttpRequest. */
function put({ upload }: Upload, file: File, signal: AbortSignal, onSent: (bytes: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(upload.method, upload.url);
    for (const [name, value] of Object.entries(upload.headers)) {
      // The browser sets the length itself, and refuses to be told it.
      if (name.toLowerCase() !== 'content-length') request.setRequestHeader(name, value);
    }
    request.upload.onprogress = ({ loaded }) => onSent(loaded);
    request.onloadend = () => {
      if (signal.aborted) reject(signal.reason);
      else if (request.status >= 200 && request.status < 300) resolve();
      else reject(new SubthreadError('upload_failed', `The upload of ${file.name} failed.`));
    };
    signal.addEventListener('abort', () => request.abort());
    request.send(file);
  });
}

/** Sends the large files straight to the bucket, one after another. The result is a message's `files`. */
export async function uploadLarge(
  client: SubthreadClient,
  thread: string,
  files: File[],
  { onProgress, ...options }: UploadOptions,
): Promise<(File | FileInput)[]> {
  const large = files.filter(({ size }) => size > INLINE_BYTES);
  const total = large.reduce((sum, { size }) => sum + size, 0);
  const ids = new Map<File, FileInput>();
  let done = 0;
  for (const file of large) {
    const { name, size, type } = file;
    onProgress({ name, done, total });
    const mediaType = type || 'application/octet-stream';
    const upload = await client.files.createUpload(thread, { name, mediaType, size }, options);
    await put(upload, file, options.signal, (bytes) => onProgress({ name, done: done + bytes, total }));
    ids.set(file, { id: upload.id });
    done += size;
  }
  return files.map((file) => ids.get(file) ?? file);
}
