import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { SignatureV4 } from '@smithy/signature-v4';

export interface SigningKey {
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
}

/** SHA-256 in the shape that the signer asks for: keyed if it is given a secret. */
class Sha256 {
  readonly #hash: { update(data: Uint8Array): unknown; digest(): Buffer };

  constructor(secret?: unknown) {
    this.#hash = secret ? createHmac('sha256', secret as Uint8Array) : createHash('sha256');
  }

  update(data: unknown): void {
    this.#hash.update(data as Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

/**
 * Checks a presigned request as S3 does: it signs the request that came, and compares. So a change to the method, the
 * path, the query, the host or the length shows. Resolves to why the request is refused, or to undefined.
 */
export async function whyRefused(request: IncomingMessage, url: URL, key: SigningKey): Promise<string | undefined> {
  const { 'X-Amz-Signature': given = '', ...query } = Object.fromEntries(url.searchParams);
  const stamp = query['X-Amz-Date'] ?? '';
  const signingDate = new Date(stamp.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'));
  const expiresIn = Number(query['X-Amz-Expires']);
  const names = (query['X-Amz-SignedHeaders'] ?? '').split(';');
  const headers = Object.fromEntries(names.map((name) => [name, String(request.headers[name])]));

  const signer = new SignatureV4({ ...key, service: 's3', sha256: Sha256, uriEscapePath: false });
  const asked = { method: request.method ?? '', protocol: url.protocol, hostname: url.hostname, path: url.pathname };
  // The signer throws on a date or a lifetime that it would never have signed.
  const signed = await signer
    .presign(
      { ...asked, query, headers: { ...headers, 'X-Amz-Content-Sha256': 'UNSIGNED-PAYLOAD' } },
      { signingDate, expiresIn },
    )
    .catch(() => undefined);
  const [expected, actual] = [Buffer.from(String(signed?.query?.['X-Amz-Signature'])), Buffer.from(given)];
  if (!signed || expected.length !== actual.length || !timingSafeEqual(expected, actual)) {
    return 'The signature does not match. Use the URL unchanged, and upload exactly the declared number of bytes, with a Content-Length.';
  }
  return Date.now() > signingDate.getTime() + expiresIn * 1000 ? 'The URL has expired. Ask for a new one.' : undefined;
}
