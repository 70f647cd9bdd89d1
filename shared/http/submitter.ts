import { IdempotencyKey, ThreadId } from '../contract/common.ts';
import { validate } from '../contract/validate.ts';
import type { Submitter } from '../runs/submit.ts';
import { readTrace } from '../runtime/trace.ts';
import type { KeyedCall } from './call.ts';

export function idempotencyKeyOf({ headers }: KeyedCall): string | undefined {
  return validate(IdempotencyKey.optional(), headers['idempotency-key'], 'Idempotency-Key');
}

export function submitterOf(call: KeyedCall, thread: string): Submitter {
  const { services, caller, workspace } = call;
  return {
    services,
    caller,
    workspace,
    thread,
    idempotencyKey: idempotencyKeyOf(call),
    trace: readTrace(call.headers),
  };
}

export function threadHeader({ headers }: KeyedCall): string | undefined {
  return validate(ThreadId.optional(), headers['x-thread-id'], 'X-Thread-Id');
}
