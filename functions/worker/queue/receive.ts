import { type Message, parseWake } from '../../../shared/store/queue.ts';
import type { WorkerDeps } from '../deps.ts';
import { deferSession, processSession, type SessionResult } from '../session/process.ts';
import type { Delivery } from '../session/scope.ts';
import { FencedError } from '../session/writer.ts';

/** What is to be done with a leased message. */
export interface Handling extends Pick<Delivery, 'lease' | 'time' | 'alone'> {
  /** Send it to the back of the queue, and execute nothing. */
  defer?: boolean;
}

/** Processes or defers the session that a message names. After `failed`, the message must be delivered again. */
export async function receiveMessage(
  deps: WorkerDeps,
  message: Message,
  { defer, ...handling }: Handling,
): Promise<SessionResult | 'failed'> {
  const { services, measure } = deps;
  const ids: Record<string, string> = { messageId: message.id };
  try {
    const wake = parseWake(message.body);
    Object.assign(ids, { ...wake, workspace: wake.thread.workspace, thread: wake.thread.id });
    const redelivered = message.receives > 1 || Boolean(wake.redelivered);
    // The message may have waited in a process that was frozen meanwhile.
    await handling.lease.confirm();
    if (handling.lease.lost.aborted) throw new FencedError();
    return await (defer ? deferSession : processSession)(deps, { ...handling, wake, redelivered });
  } catch (error) {
    if (error instanceof FencedError) {
      services.log.warn('another worker has the session', ids);
    } else {
      services.log.error('message failed', { ...ids, error });
      // Lambda's own error metric misses a message that is reported as failed, so it is counted here.
      measure({ MessagesFailed: 1 });
    }
    return 'failed';
  }
}

export type ReceiveMessage = typeof receiveMessage;
