import { createHash } from 'node:crypto';
import type { Clients } from '../runtime/clients.ts';

const sdk = () => import('@aws-sdk/client-s3');
const presigner = () => import('@aws-sdk/s3-request-presigner');

/** The bucket has no such object. Asking again will not bring it back. */
export class MissingObjectError extends Error {
  override readonly name = 'MissingObjectError';

  constructor(key: string, options?: ErrorOptions) {
    super(`The bucket has no object ${key}.`, options);
  }
}

/** Bytes from `start` up to, but not including, `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

/** How long a signed request holds, and the base URL that its user reached the service at, if there is a user. */
export interface Signing {
  seconds: number;
  baseUrl?: string;
}

/** A HEAD request has no body to carry S3's own code, so the SDK names its error after the status. */
async function ofObject<Answer>(key: string, request: Promise<Answer>): Promise<Answer> {
  try {
    return await request;
  } catch (cause) {
    const { name } = cause as Error;
    throw name === 'NoSuchKey' || name === 'NotFound' ? new MissingObjectError(key, { cause }) : cause;
  }
}

export function undefinedIfMissing(error: unknown): undefined {
  if (error instanceof MissingObjectError) return undefined;
  throw error;
}

/** An object's name fixes its content, usually as the hash of its bytes, so a repeated or stale write changes none. */
export class Bucket {
  readonly #clients: Clients;
  readonly #name: string;

  constructor(clients: Clients, name: string) {
    this.#clients = clients;
    this.#name = name;
  }

  /** Resolves to the object's name under the prefix. */
  async put(
    prefix: string,
    bytes: Uint8Array,
    name = createHash('sha256').update(bytes).digest('hex'),
  ): Promise<string> {
    const [client, { PutObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    await client.send(new PutObjectCommand({ Bucket: this.#name, Key: prefix + name, Body: bytes }));
    return name;
  }

  async get(prefix: string, name: string, range?: ByteRange): Promise<Buffer> {
    const [client, { GetObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    const Key = prefix + name;
    const Range = range && `bytes=${range.start}-${range.end - 1}`;
    const { Body } = await ofObject(Key, client.send(new GetObjectCommand({ Bucket: this.#name, Key, Range })));
    const { buffer, byteOffset, byteLength } = (await Body?.transformToByteArray()) ?? new Uint8Array();
    return Buffer.from(buffer, byteOffset, byteLength);
  }

  /** Undefined if there is no such object. */
  async sizeOf(Key: string): Promise<number | undefined> {
    const [client, { HeadObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    const head = client.send(new HeadObjectCommand({ Bucket: this.#name, Key }));
    return (await ofObject(Key, head).catch(undefinedIfMissing))?.ContentLength;
  }

  /** The bytes stay inside S3. */
  async copy(from: string, to: string): Promise<void> {
    const [client, { CopyObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    const copy = new CopyObjectCommand({ Bucket: this.#name, Key: to, CopySource: `${this.#name}/${from}` });
    await ofObject(from, client.send(copy));
  }

  /** A URL that takes a PUT of exactly `size` bytes: the length is among what is signed. */
  async signPut(Key: string, size: number, { seconds, baseUrl }: Signing): Promise<string> {
    const [client, { PutObjectCommand }, { getSignedUrl }] = await Promise.all([
      this.#clients.s3Signer(baseUrl),
      sdk(),
      presigner(),
    ]);
    const put = new PutObjectCommand({ Bucket: this.#name, Key, ContentLength: size });
    return getSignedUrl(client, put, { expiresIn: seconds, signableHeaders: new Set(['content-length']) });
  }

  /** A URL that answers a GET with the object, under these two headers. */
  async signGet(
    Key: string,
    headers: { contentType: string; contentDisposition: string },
    { seconds, baseUrl }: Signing,
  ): Promise<string> {
    const [client, { GetObjectCommand }, { getSignedUrl }] = await Promise.all([
      this.#clients.s3Signer(baseUrl),
      sdk(),
      presigner(),
    ]);
    const overrides = {
      ResponseContentType: headers.contentType,
      ResponseContentDisposition: headers.contentDisposition,
    };
    return getSignedUrl(client, new GetObjectCommand({ Bucket: this.#name, Key, ...overrides }), {
      expiresIn: seconds,
    });
  }

  /** Deletes all under a prefix, a page at a time. It yields after each, so that a caller can stop. */
  async *erase(prefix: string): AsyncGenerator<void> {
    const [client, { DeleteObjectsCommand, ListObjectsV2Command }] = await Promise.all([this.#clients.s3(), sdk()]);
    for (;;) {
      const { Contents = [] } = await client.send(new ListObjectsV2Command({ Bucket: this.#name, Prefix: prefix }));
      if (Contents.length === 0) return;
      const Delete = { Objects: Contents.map(({ Key }) => ({ Key })), Quiet: true };
      const { Errors = [] } = await client.send(new DeleteObjectsCommand({ Bucket: this.#name, Delete }));
      if (Errors.length > 0) throw new Error(`S3 kept ${Errors.length} objects under ${prefix}: ${Errors[0]?.Code}`);
      yield;
    }
  }
}
