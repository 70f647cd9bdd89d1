import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { createMeasure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { Message } from '../../shared/store/queue.ts';
import type { WorkerDeps } from './deps.ts';
import { createModels } from './models/providers.ts';
import { Lease } from './queue/lease.ts';
import { Pool, type PoolInvocation } from './queue/pool.ts';
import { type ReceiveMessage, receiveMessage } from './queue/receive.ts';
import { TimeBudget } from './queue/time-budget.ts';
import { createPost } from './tools/remote/post.ts';

export type WorkerHandler = (event: SQSEvent, invocation: PoolInvocation) => Promise<SQSBatchResponse>;

function messageOf({ messageId, receiptHandle, body, attributes }: SQSRecord): Message {
  const receives = Number(attributes.ApproximateReceiveCount);
  return { id: messageId, receiptHandle, session: attributes.MessageGroupId as string, body, receives };
}

/** `receive` is called for each message. The simulation wraps it, to tell an invocation's sessions apart. */
export function createWorkerHandler(services: Services, receive: ReceiveMessage = receiveMessage): WorkerHandler {
  const deps: WorkerDeps = {
    services,
    measure: createMeasure(services.settings),
    models: createModels(services),
    post: createPost(services.settings),
    finalized: new WeakSet(),
    callsUnderWay: new Set(),
  };

  /** Works only what the event source has brought, and leaves the deleting to it. Returns the messages that failed. */
  async function oneByOne(messages: Message[], invocation: PoolInvocation): Promise<Message[]> {
    for (const [index, message] of messages.entries()) {
      const lease = new Lease(services, message.receiptHandle);
      const time = new TimeBudget(invocation);
      await lease.take();
      const result = await receive(deps, message, { lease, time, alone: true });
      lease.release();
      // The messages behind a failed one fail with it, or they would overtake it.
      if (result !== 'done') return messages.slice(index);
    }
    return [];
  }

  return async ({ Records }, invocation) => {
    const messages = Records.map(messageOf);
    const failed =
      services.settings.sessionsPerWorker > 1
        ? await new Pool(deps, invocation, receive).run(messages)
        : await oneByOne(messages, invocation);
    return { batchItemFailures: failed.map(({ id }) => ({ itemIdentifier: id })) };
  };
}
