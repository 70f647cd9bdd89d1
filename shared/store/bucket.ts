import { createHash } from 'node:crypto';
import type { Clients } from '../runtime/clients.ts';

const sdk = () => import('@aws-sdk/client-s3');

/** The bucket has no such object. Asking again will not bring it back. */
export class MissingObjectError extends Error {
  override readonly name = 'MissingObjectError';

  constructor(key: string, options?: ErrorOptions) {
    super(`The bucket has no object ${key}.`, options);
  }
}

/** Objects are named by the hash of their bytes, so a repeated or stale write can change none. */
export class Bucket {
  readonly #clients: Clients;
  readonly #name: string;

  constructor(clients: Clients, name: string) {
    this.#clients = clients;
    this.#name = name;
  }

  async put(prefix: string, bytes: Uint8Array): Promise<string> {
    const [client, { PutObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    const hash = createHash('sha256').update(bytes).digest('hex');
    await client.send(new PutObjectCommand({ Bucket: this.#name, Key: prefix + hash, Body: bytes }));
    return hash;
  }

  async get(prefix: string, hash: string): Promise<Buffer> {
    const [client, { GetObjectCommand }] = await Promise.all([this.#clients.s3(), sdk()]);
    const Key = prefix + hash;
    const { Body } = await client.send(new GetObjectCommand({ Bucket: this.#name, Key })).catch((cause: Error) => {
      throw cause.name === 'NoSuchKey' ? new MissingObjectError(Key, { cause }) : cause;
    });
    return Buffer.from((await Body?.transformToByteArray()) ?? []);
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
