import { SubthreadError } from './error.ts';
import type { ApiRequest, Transport } from './transport.ts';

/** `crypto.randomUUID` is missing from pages that are not served over HTTPS. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

export function withKey(error: unknown, idempotencyKey: string): unknown {
  return error instanceof SubthreadError ? Object.assign(error, { idempotencyKey }) : error;
}

/** A POST that acts once, however often it is retried. An error carries the key, for a retry by the caller. */
export async function postOnce<Answer>(
  transport: Transport,
  request: ApiRequest,
  idempotencyKey = randomKey(),
): Promise<Answer> {
  try {
    return await transport.json({ ...request, method: 'POST', headers: { 'Idempotency-Key': idempotencyKey } });
  } catch (error) {
    throw withKey(error, idempotencyKey);
  }
}
