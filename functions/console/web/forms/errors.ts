import { SubthreadError } from '../../../../shared/client/index.ts';

/** A mistake that the console finds by itself. `field` is the field's `name`; the message is in the user's language. */
export class FieldError extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

/** A write got no answer, so it may or may not have been done. */
export class Unconfirmed extends Error {}

/** Someone else has changed the same thing. Submitting again replaces their version, which has this `etag`. */
export class Conflict extends Error {
  readonly etag: string;

  constructor(etag: string) {
    super('conflict');
    this.etag = etag;
  }
}

export function isAnswerLost(error: unknown): boolean {
  return error instanceof SubthreadError && (error.code === 'connection_failed' || (error.status ?? 0) >= 500);
}

/** For a delete: what is already gone needs no deleting. */
export async function ignoreGone(deleting: Promise<unknown>): Promise<void> {
  try {
    await deleting;
  } catch (error) {
    if (!(error instanceof SubthreadError && error.status === 404)) throw error;
  }
}
