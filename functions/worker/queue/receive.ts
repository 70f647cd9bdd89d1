import type { SQSRecord } from 'aws-lambda';
import { parseWake } from '../../../shared/store/queue.ts';
import type { WorkerDeps } from '../deps.ts';
import { processSession } from '../session/process.ts';
import { FencedError } from '../session/writer.ts';
import { Lease } from './lease.ts';
import { type Invocation, TimeBudget } from './time-budget.ts';

/** Processes the session that a message names. Returns false if the message must be delivered again. */
export async function receiveMessage(deps: WorkerDeps, record: SQSRecord, invocation: Invocation): Promise<boolean> {
  const { services, measure } = deps;
  const ids: Record<string, string> = { messageId: record.messageId };
  const lease = new Lease(services, record.receiptHandle);
  try {
    const wake = parseWake(record.body);
    Object.assign(ids, { ...wake, workspace: wake.thread.workspace, thread: wake.thread.id });
    const redelivered = Number(record.attributes.ApproximateReceiveCount) > 1;
    const time = new TimeBudget(invocation);
    await lease.take();
    await processSession(deps, { wake, redelivered, lease, time });
    return true;
  } catch (error) {
    if (error instanceof FencedError) {
      services.log.warn('another worker has the session', ids);
    } else {
      services.log.error('message failed', { ...ids, error });
      // Lambda's own error metric misses a message that is reported as failed, so it is counted here.
      measure({ MessagesFailed: 1 });
    }
    return false;
  } finally {
    lease.release();
  }
}
