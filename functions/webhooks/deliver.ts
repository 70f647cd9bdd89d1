import { WEBHOOK_LIMITS } from '../../shared/contract/webhooks.ts';
import { backOff, backOffMs } from '../../shared/runtime/back-off.ts';
import type { StoredDelivery } from '../../shared/store/deliveries.ts';
import { MissingObjectError } from '../../shared/store/errors.ts';
import { type DeliveryNotice, LONGEST_DELAY_MS } from '../../shared/store/outbox-queue.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import type { StoredWebhook } from '../../shared/store/webhooks.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { eventOf } from './event.ts';
import { type Refusal, type Sender, sendToBus, sendToWebhook } from './send.ts';
import { sendToCollector } from './traces/export.ts';

/** From 3 s to about 50 minutes. */
const RETRIES = { firstMs: 3_000, mostDoublings: 10 };

/** A slot outlasts its attempt, and frees itself if its sender dies. */
const SLOT_MS = (WEBHOOK_LIMITS.attemptSeconds + 5) * 1000;

/** In a burst, a healthy receiver frees a slot within this time. */
const SLOT_WAIT_MS = 200;

const BUSY: Refusal = { error: 'The receiver was too slow to take this event beside the others.' };

/** Only a new delivery waits for a slot. One that has been put off is part of a backlog, where waiting would not help. */
async function slotFor(
  { webhooks }: WorkspaceStore,
  { id }: StoredWebhook,
  { round }: StoredDelivery,
): Promise<(() => unknown) | undefined> {
  const release = await webhooks.takeSlot(id, SLOT_MS);
  if (release || round > 0) return release;
  await backOff(1, { firstMs: SLOT_WAIT_MS });
  return webhooks.takeSlot(id, SLOT_MS);
}

async function attempt(
  sender: Sender,
  store: ThreadStore,
  delivery: StoredDelivery,
  target: StoredWebhook | 'bus' | 'collector',
): Promise<Refusal | undefined> {
  if (target === 'collector') return sendToCollector(sender, store, delivery.run);
  // A lost object is recorded like any failure. An error would come back for good, and be listed nowhere.
  const event = await eventOf(store, delivery).catch((error) => {
    if (!(error instanceof MissingObjectError)) throw error;
  });
  if (!event) return { error: "The run's stored data is missing." };
  return target === 'bus' ? sendToBus(sender, delivery, event) : sendToWebhook(sender, delivery, event, target);
}

/** Schedules the next attempt, or gives up. Waiting for a slot is no attempt, though it uses up the day. */
async function recordFailure({ services, measure }: Sender, delivery: StoredDelivery, refusal: Refusal): Promise<void> {
  const { thread, receiver, retryUntil } = delivery;
  const { deliveries } = services.deployment.workspace(thread.workspace);
  const now = services.now();
  const leftMs = retryUntil - now;
  if (refusal === BUSY && leftMs > 0) {
    // The longer it has waited, the less often it looks, so a large backlog costs little. Chance spreads the looks out.
    const waitedMs = WEBHOOK_LIMITS.retrySeconds * 1000 - leftMs;
    const delayMs = Math.min(1_000 + Math.random() * Math.min(waitedMs, LONGEST_DELAY_MS), leftMs);
    return void (await deliveries.schedule(delivery, delayMs));
  }

  const { isFinal, ...cause } = refusal;
  const progress = { attempts: delivery.attempts + 1, failure: { at: now, ...cause } };
  const webhook = typeof receiver === 'string' ? undefined : receiver.id;
  const ids = { workspace: thread.workspace, thread: thread.id, run: delivery.run, delivery: delivery.id, webhook };
  if (leftMs > 0 && !isFinal) {
    await deliveries.schedule(delivery, Math.min(backOffMs(progress.attempts, RETRIES), leftMs), progress);
    services.log.info('delivery will be retried', { ...ids, cause: refusal.error });
    measure({ DeliveryRetries: 1 });
  } else if (receiver === 'collector') {
    // Nobody can ask for spans again, so their delivery is not kept.
    await deliveries.delete(delivery);
    services.log.warn('spans dropped', { ...ids, cause: refusal.error });
    measure({ TraceExportsFailed: 1 });
  } else if (await deliveries.giveUp(delivery, progress)) {
    services.log.warn('delivery failed', { ...ids, cause: refusal.error });
    measure({ DeliveriesFailed: 1 });
  }
}

/** Makes one attempt at the delivery that a notice names, unless the notice is out of date. */
export async function deliver(sender: Sender, notice: DeliveryNotice): Promise<void> {
  const workspace = sender.services.deployment.workspace(notice.workspace);
  const delivery = await workspace.deliveries.get(notice.delivery);
  if (delivery?.round !== notice.round) return;
  const { receiver } = delivery;
  const [thread, target] = await Promise.all([
    workspace.threads.living(delivery.thread),
    typeof receiver === 'string' ? receiver : workspace.webhooks.living(receiver),
  ]);
  if (!thread || !target) return workspace.deliveries.delete(delivery);

  const release = typeof target === 'string' ? () => {} : await slotFor(workspace, target, delivery);
  if (!release) return recordFailure(sender, delivery, BUSY);
  try {
    const refusal = await attempt(sender, workspace.thread(thread), delivery, target);
    if (refusal) return await recordFailure(sender, delivery, refusal);
    await workspace.deliveries.delete(delivery);
    sender.measure({ DeliveriesSent: 1 });
  } finally {
    await release();
  }
}
