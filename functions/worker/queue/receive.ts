import type { SQSRecord } from 'aws-lambda';
import { parseWake } from '../../../shared/store/queue.ts';
import type { WorkerDeps } from '../deps.ts';
import { processSession } from '../session/process.ts';
import { FencedError } from '../session/writer.ts';
import { withLease } from './lease.ts';
import { type Invocation, TimeBudget } from './time-budget.ts';

/** Works the session that a message names. False leaves the message in the queue, to be delivered again. */
export async function receiveMessage(deps: WorkerDeps, record: SQSRecord, invocation: Invocation): Promise<boolean> {
  const { services, measure } = deps;
  const ids: Record<string, string> = { messageId: record.messageId };
  try {
    const wake = parseWake(record.body);
    Object.assign(ids, { ...wake, workspace: wake.thread.workspace, thread: wake.thread.id });
    const delivery = { wake, receives: Number(record.attributes.ApproximateReceiveCount) };
    const time = new TimeBudget(invocation);
    await withLease(services, record.receiptHandle, () => processSession(deps, delivery, time));
    return true;
  } catch (error) {
    if (error instanceof FencedError) {
      services.log.warn('another worker has the session', ids);
    } else {
      services.log.error('message failed', { ...ids, error });
      // Lambda counts no error for a message that is reported as failed.
      measure({ MessagesFailed: 1 });
    }
    return false;
  }
}
