import type { Context } from 'aws-lambda';
import { WEBHOOK_LIMITS } from '../../shared/contract/webhooks.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { OutboxMessage } from '../../shared/store/outbox-queue.ts';

/** One attempt at a delivery, and as long again for the reads and writes around it. */
const DELIVERY_SECONDS = 2 * WEBHOOK_LIMITS.attemptSeconds;
/** SQS gives no more in one receive. */
const BATCH = 10;
/** How soon an empty queue is asked again. */
const REST_MS = 250;

export type Invocation = Pick<Context, 'getRemainingTimeInMillis'>;
/** Resolves to false if the message must be delivered again. It never rejects. */
export type Handle = (message: Pick<OutboxMessage, 'id' | 'body'>) => Promise<boolean>;

/**
 * For as long as any delivery is under way, receives others and makes them beside it. So a slow receiver takes a place
 * in an invocation and not a whole one, of which a new account may have only ten. Resolves when all are over.
 */
export async function workBacklog(
  { deployment: { outboxQueue }, settings, log }: Services,
  invocation: Invocation,
  given: Promise<unknown>[],
  handle: Handle,
): Promise<void> {
  const underWay = new Set<Promise<unknown>>();
  let onEnd: (() => void) | undefined;

  function track(work: Promise<unknown>): void {
    underWay.add(work);
    void work.then(() => {
      underWay.delete(work);
      onEnd?.();
    });
  }
  async function handleAndDelete(message: OutboxMessage): Promise<void> {
    if (!(await handle(message))) return;
    const kept = (error: unknown): void => log.warn('message not deleted', { messageId: message.id, error });
    await outboxQueue.delete(message.receiptHandle).catch(kept);
  }
  function receive(most: number): Promise<OutboxMessage[]> {
    return outboxQueue.receive({ most, hideSeconds: DELIVERY_SECONDS }).catch((error) => {
      log.warn('nothing received', { error });
      return [];
    });
  }
  /** It ends early when the last delivery does, or when one frees a place in a full invocation. */
  async function rest(isFull: boolean): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, REST_MS);
    onEnd = () => (isFull || underWay.size === 0) && resolve();
    await promise;
    clearTimeout(timer);
  }

  for (const work of given) track(work);
  while (underWay.size > 0 && invocation.getRemainingTimeInMillis() > DELIVERY_SECONDS * 1000) {
    const most = Math.min(BATCH, settings.deliveriesPerInvocation - underWay.size);
    const messages = most > 0 ? await receive(most) : [];
    for (const message of messages) track(handleAndDelete(message));
    if (messages.length === 0 && underWay.size > 0) await rest(most <= 0);
  }
  await Promise.all(underWay);
}
