import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { asAttachment, type Link } from '../contract/files.ts';
import { parseJson } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import type { FileWithData } from '../contract/streamed.ts';
import type { FileRef } from '../session/entries.ts';
import { type Bucket, type ByteRange, undefinedIfMissing } from './bucket.ts';
import { partitions } from './partitions.ts';
import type { ThreadRef } from './thread-ref.ts';

/** A value in an item: JSON text, that text compressed, or the hash of an object that holds it compressed. */
export interface Packed {
  json?: string;
  br?: Uint8Array;
  blob?: string;
}

/** Below this, compression saves no write unit. */
const PLAIN_BYTES = 400;

/** How much of a file is in memory at once while it is passed on. */
const PART_BYTES = 8 * 1024 * 1024;

/** A thread's objects: its files, and the values that are too large for an item. */
export class Blobs {
  readonly #bucket: Bucket;
  readonly #prefix: string;

  constructor(bucket: Bucket, thread: ThreadRef) {
    this.#bucket = bucket;
    this.#prefix = partitions.objects(thread);
  }

  async putFile(name: string, mediaType: string, bytes: Uint8Array): Promise<FileRef> {
    return { name, mediaType, size: bytes.length, blob: await this.#bucket.put(this.#prefix, bytes) };
  }

  getFile({ blob }: FileRef): Promise<Buffer> {
    return this.#bucket.get(this.#prefix, blob);
  }

  /** The file's bytes in a range, as far as the file goes. */
  async getRange(file: FileRef, { start, end }: ByteRange): Promise<Buffer> {
    if (start === 0 && end >= file.size) return this.getFile(file);
    // S3 refuses a range that starts past the end.
    if (start >= Math.min(end, file.size)) return Buffer.alloc(0);
    return this.#bucket.get(this.#prefix, file.blob, { start, end: Math.min(end, file.size) });
  }

  /** All of a file of any size, a part at a time. */
  async *parts(file: FileRef): AsyncGenerator<Buffer> {
    for (let start = 0; start < file.size; start += PART_BYTES) {
      yield await this.getRange(file, { start, end: start + PART_BYTES });
    }
  }

  /** A short-lived address of the file, which needs no key. */
  async link({ name, mediaType, blob }: FileRef, now: number, baseUrl?: string): Promise<Link> {
    const seconds = LIMITS.signedSeconds;
    const headers = { contentType: mediaType, contentDisposition: asAttachment(name) };
    const url = await this.#bucket.signGet(this.#prefix + blob, headers, { seconds, baseUrl });
    return { url, expiresAt: new Date(now + seconds * 1000).toISOString() };
  }

  /** What was once worked out from a file's bytes and kept beside them under `label`, if anything was. */
  async getDerived<Value>({ blob }: FileRef, label: string): Promise<Value | undefined> {
    const json = await this.#bucket.get(this.#prefix, `${blob}.${label}`).catch(undefinedIfMissing);
    return json && JSON.parse(json.toString());
  }

  async putDerived({ blob }: FileRef, label: string, value: object): Promise<void> {
    await this.#bucket.put(this.#prefix, Buffer.from(JSON.stringify(value)), `${blob}.${label}`);
  }

  async withData(file: FileRef): Promise<FileWithData> {
    const { name, mediaType, size } = file;
    return { name, mediaType, size, data: (await this.getFile(file)).toString('base64') };
  }

  /** JSON text and not a DynamoDB map: a map's keys come back in another order, which would miss the prompt cache. */
  async pack(value: unknown, mostInlineBytes: number): Promise<Packed> {
    const json = JSON.stringify(value);
    const bytes = Buffer.from(json);
    if (bytes.length <= PLAIN_BYTES) return { json };
    const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
    const br = new Uint8Array(brotliCompressSync(bytes, { params }));
    return br.length <= mostInlineBytes ? { br } : { blob: await this.#bucket.put(this.#prefix, br) };
  }

  async unpack<Value>({ json, br, blob = '' }: Packed): Promise<Value> {
    return parseJson(json ?? brotliDecompressSync(br ?? (await this.#bucket.get(this.#prefix, blob))).toString());
  }
}
