import type { Link, Upload, UploadInput } from '../contract/files.ts';
import { LIMITS } from '../contract/limits.ts';
import type { FileInput } from '../contract/runs.ts';
import { SubthreadError } from './error.ts';
import { type ApiRequest, type CallOptions, path, type Transport } from './transport.ts';

/** A file given as its bytes. Without a `mediaType`, a blob's own type is used. */
export interface FileBytes {
  name: string;
  mediaType?: string;
  data: Blob | Uint8Array;
}

/** What `files` may hold in this client: all that the API takes, and also bytes or a `File`. */
export type ClientFile = FileInput | FileBytes | File;

export interface UploadOptions extends CallOptions {
  /** The same key and the same name, type and size give the same id. */
  idempotencyKey?: string;
}

/** The room in a request that is left for what is neither measured here nor a file's data. */
const SPARE_BYTES = 16 * 1024;

function blobOf(file: FileBytes | File): { name: string; mediaType: string; blob: Blob } {
  const { name, mediaType, data } = 'data' in file ? file : { name: file.name, mediaType: undefined, data: file };
  const blob = data instanceof Blob ? data : new Blob([data as Uint8Array<ArrayBuffer>]);
  return { name, mediaType: mediaType || blob.type || 'application/octet-stream', blob };
}

async function toBase64(blob: Blob): Promise<string> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  let binary = '';
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

function fromBase64(name: string, base64: string): Uint8Array {
  try {
    const binary = atob(base64);
    return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  } catch {
    throw new SubthreadError('invalid_request', `files: the data of ${JSON.stringify(name)} is not base64.`);
  }
}

export function downloadBlob(transport: Transport, request: ApiRequest): Promise<Blob> {
  return transport.send(request, async (response) => {
    const chunks = [];
    for await (const chunk of transport.bytes(response, request.signal)) chunks.push(chunk);
    return new Blob(chunks, { type: response.headers.get('content-type') ?? '' });
  });
}

export class Files {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Announces a file, for someone else to send its bytes: a browser, say, which then needs no API key. */
  async createUpload(thread: string, input: UploadInput, options: UploadOptions = {}): Promise<Upload> {
    const { idempotencyKey, signal } = options;
    const headers = { 'Idempotency-Key': idempotencyKey };
    const to = path`/v1/threads/${thread}/files`;
    return this.#transport.json({ method: 'POST', path: to, headers, body: input, signal });
  }

  /** Uploads up to 100 MiB. Any number of the thread's runs may then have the result among their `files`. */
  async upload(thread: string, file: FileBytes | File, options: UploadOptions = {}): Promise<{ id: string }> {
    const { name, mediaType, blob } = blobOf(file);
    const { id, upload } = await this.createUpload(thread, { name, mediaType, size: blob.size }, options);
    await this.#transport.sendSigned(upload, blob, options.signal);
    return { id };
  }

  /** The bytes of a file that a run was sent, with its media type as the blob's `type`. */
  async download(thread: string, run: string, name: string, { signal }: CallOptions = {}): Promise<Blob> {
    return downloadBlob(this.#transport, { path: path`/v1/threads/${thread}/runs/${run}/files/${name}`, signal });
  }

  /** A short-lived address of a file that a run was sent. It needs no key. */
  async link(thread: string, run: string, name: string, { signal }: CallOptions = {}): Promise<Link> {
    const of = path`/v1/threads/${thread}/runs/${run}/files/${name}`;
    return this.#transport.json({ path: of, query: { link: true }, signal });
  }
}

/** Puts a run's files in the API's form: in the request while they fit there, and otherwise uploaded. */
export async function prepareFiles(
  uploader: Files,
  { thread, files, ...rest }: { thread: string; files?: ClientFile[] },
  options: UploadOptions,
): Promise<FileInput[] | undefined> {
  if (!Array.isArray(files)) return files;
  let room = LIMITS.requestBytes - SPARE_BYTES - new Blob([JSON.stringify({ ...rest, stream: true })]).size;
  const fits = (base64Length: number): boolean => {
    if (base64Length > room) return false;
    room -= base64Length;
    return true;
  };
  const prepare = async (file: ClientFile): Promise<FileInput> => {
    // What is not a file with content, even if it is no object at all, is the service's to find or to refuse.
    if (!(file instanceof Blob) && !(file as FileBytes | undefined)?.data) return file as FileInput;
    if ('data' in file && typeof file.data === 'string') {
      const { name, mediaType, data } = file;
      if (fits(data.length)) return file as FileInput;
      return uploader.upload(thread, { name, mediaType, data: fromBase64(name, data) }, options);
    }
    const { name, mediaType, blob } = blobOf(file as FileBytes | File);
    if (fits(Math.ceil(blob.size / 3) * 4)) return { name, mediaType, data: await toBase64(blob) };
    return uploader.upload(thread, { name, mediaType, data: blob }, options);
  };
  const prepared: FileInput[] = [];
  for (const file of files) prepared.push(await prepare(file));
  return prepared;
}
