import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { parseJson } from '../contract/json.ts';
import type { FileWithData } from '../contract/streamed.ts';
import type { FileRef } from '../session/entries.ts';
import type { Bucket } from './bucket.ts';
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
