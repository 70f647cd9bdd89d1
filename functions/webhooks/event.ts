import type { PendingCall } from '../../shared/contract/pending.ts';
import type { Run } from '../../shared/contract/runs.ts';
import { byteLength } from '../../shared/contract/text.ts';
import { WEBHOOK_LIMITS, type WebhookEvent } from '../../shared/contract/webhooks.ts';
import type { StoredDelivery } from '../../shared/store/deliveries.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import { cutToFit } from '../../shared/views/cut.ts';
import { viewRun } from '../../shared/views/run.ts';
import { timestamp } from '../../shared/views/timeline.ts';

/** The event whole, with links that lack their base URL. Undefined if its run has been erased. */
export async function eventOf(store: ThreadStore, delivery: StoredDelivery): Promise<WebhookEvent | undefined> {
  const { type, createdAt, call, snapshot } = delivery;
  if (call && snapshot) {
    const run = await store.blobs.unpack<Run>(snapshot);
    const isCall = ({ run, callId }: PendingCall): boolean => run === call.run && callId === call.callId;
    const pending = [...run.pending.filter(isCall), ...run.pending.filter((other) => !isCall(other))];
    return { type, timestamp: timestamp(createdAt), data: { ...run, pending } };
  }
  const run = await store.runs.get(delivery.run);
  const data = run && (await viewRun('', store, run));
  return data && { type, timestamp: data.endedAt ?? timestamp(createdAt), data };
}

/** What a webhook is sent. */
export function webhookBody({ data: whole, ...head }: WebhookEvent, baseUrl: string): string {
  const linked = <File extends { url: string }>(file: File): File => ({ ...file, url: baseUrl + file.url });
  const run = { ...whole, files: whole.files.map(linked), deliverables: whole.deliverables.map(linked) };
  const bodyWith = (data: Run): string => JSON.stringify({ ...head, data });
  return bodyWith(cutToFit(run, (data) => byteLength(bodyWith(data)) <= WEBHOOK_LIMITS.bodyBytes));
}

/** What the event bus is sent. Fields are named one by one, so that no later field carries a tenant's text there. */
export function busDetail({ id, thread }: StoredDelivery, { data: run, ...head }: WebhookEvent): string {
  const data = {
    id: run.id,
    kind: run.kind,
    thread: run.thread,
    parent: run.parent,
    attachment: run.attachment,
    agent: run.agent,
    metadata: run.metadata,
    status: run.status,
    stopReason: run.stopReason,
    error: run.error && { code: run.error.code, retryable: run.error.retryable },
    // An event names only its own call, so that it stays under EventBridge's size limit.
    pending: run.pending
      .slice(0, 1)
      .map(({ run, callId, kind, name, expiresAt }) => ({ run, callId, kind, name, expiresAt })),
    session: run.session,
    usage: run.usage,
    treeUsage: run.treeUsage,
    createdAt: run.createdAt,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
  };
  return JSON.stringify({ id, workspace: thread.workspace, ...head, data });
}
