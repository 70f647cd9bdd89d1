/** The store's faults that other code may tell apart. */

export { MissingObjectError } from './bucket.ts';

/** A fork's source can no longer be trusted to have all that is to be copied. Trying again will not help. */
export class LostSourceError extends Error {
  override readonly name = 'LostSourceError';
}

/** Whether DynamoDB, SQS or S3 failed for a reason of their own. The SDK sends a request again only after such faults. */
export function isOutage(error: unknown): boolean {
  const { $metadata } = Object(error) as { $metadata?: { attempts?: number } };
  return ($metadata?.attempts ?? 1) > 1;
}
