import { Problem } from '../../shared/contract/problem.ts';
import { type Delivery, WEBHOOK_LIMITS } from '../../shared/contract/webhooks.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import type { StoredDelivery } from '../../shared/store/deliveries.ts';
import type { Listing } from '../../shared/store/listing.ts';
import type { StoredWebhook } from '../../shared/store/webhooks.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { timestamp } from '../../shared/views/timeline.ts';
import { untilWritten } from './versioned.ts';
import { findWebhook } from './webhooks.ts';

function viewDelivery({ id, type, thread, run, attempts, failure, createdAt, nextAt }: StoredDelivery): Delivery {
  return {
    id,
    type,
    thread: thread.id,
    run,
    status: nextAt === undefined ? 'failed' : 'retrying',
    attempts,
    responseStatus: failure?.responseStatus ?? null,
    error: failure?.error ?? '',
    createdAt: timestamp(createdAt),
    lastAttemptAt: timestamp(failure?.at ?? createdAt),
    nextAttemptAt: nextAt === undefined ? null : timestamp(nextAt),
  };
}

/** A deleted thread's deliveries are hidden at once, though the janitor erases them later. */
async function* markingGone(
  workspace: WorkspaceStore,
  listing: Listing<StoredDelivery>,
): Listing<StoredDelivery & { isGone: boolean }> {
  const gone = new Map<string, boolean>();
  for await (const { position, value } of listing) {
    const isGone = gone.get(value.thread.inner) ?? !(await workspace.threads.living(value.thread));
    gone.set(value.thread.inner, isGone);
    yield { position, value: { ...value, isGone } };
  }
}

async function findDelivery(workspace: WorkspaceStore, webhook: StoredWebhook, id: string): Promise<StoredDelivery> {
  const delivery = await workspace.deliveries.get(id);
  const isListed =
    delivery?.failure && typeof delivery.receiver !== 'string' && delivery.receiver.inner === webhook.inner;
  if (isListed && (await workspace.threads.living(delivery.thread))) return delivery;
  throw new Problem(
    'delivery_not_found',
    `delivery: the webhook "${webhook.id}" has no failed delivery "${id}"; it may have arrived since it was listed.`,
  );
}

export const deliveries: Handlers<'listDeliveries' | 'resendDelivery'> = {
  async listDeliveries({ workspace, params, query }) {
    const webhook = await findWebhook(workspace, params.webhook);
    const json = await page(query, {
      name: 'deliveries',
      order: 'desc',
      list: (from) => markingGone(workspace, workspace.deliveries.failed(webhook, from)),
      keep: ({ isGone }) => !isGone,
      view: (delivery) => viewDelivery(delivery),
    });
    return { json };
  },

  async resendDelivery({ services, workspace, params }) {
    const webhook = await findWebhook(workspace, params.webhook);
    const afresh = { attempts: 0, retryUntil: services.now() + WEBHOOK_LIMITS.retrySeconds * 1000 };
    const scheduled = await untilWritten(async () =>
      workspace.deliveries.schedule(await findDelivery(workspace, webhook, params.delivery), 0, afresh),
    );
    return { json: viewDelivery(scheduled) };
  },
};
