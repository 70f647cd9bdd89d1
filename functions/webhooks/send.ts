import { WEBHOOK_LIMITS, type WebhookEvent } from '../../shared/contract/webhooks.ts';
import { type GuardedClient, RequestError } from '../../shared/runtime/guarded-client.ts';
import type { Measure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { openSecret, signedHeaders, unexpired } from '../../shared/runtime/signing.ts';
import type { Failure, StoredDelivery } from '../../shared/store/deliveries.ts';
import type { StoredWebhook } from '../../shared/store/webhooks.ts';
import { busDetail, webhookBody } from './event.ts';

/** What a process builds once, and uses for every delivery. */
export interface Sender {
  services: Services;
  measure: Measure;
  request: GuardedClient;
  /** Until then this process does not call the collector, which gave no answer. */
  collectorRestsUntil?: number;
}

/** Why an attempt failed. It quotes nothing that the receiver sent. */
export interface Refusal extends Omit<Failure, 'at'> {
  /** Another attempt would fail too. */
  isFinal?: boolean;
}

const { attemptSeconds } = WEBHOOK_LIMITS;

/** Undefined if the receiver accepted the event. */
export async function sendToWebhook(
  { services, request }: Sender,
  { id, thread }: StoredDelivery,
  event: WebhookEvent,
  webhook: StoredWebhook,
): Promise<Refusal | undefined> {
  const owner = { workspace: thread.workspace, inner: webhook.inner };
  const opened = unexpired(webhook.secrets, services.now()).map((sealed) => openSecret(services, owner, sealed));
  const secrets = (await Promise.all(opened)).filter((secret) => secret !== undefined);
  if (secrets.length === 0) return { error: "No header key opens the webhook's secret; rotate the secret." };

  const body = webhookBody(event, webhook.baseUrl);
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'Subthread',
    ...signedHeaders(secrets, id, services.now(), body),
  };
  const signal = AbortSignal.timeout(attemptSeconds * 1000);
  try {
    const { status } = await request(webhook.url, { headers, body, signal, ignoreBody: true });
    if (status >= 200 && status < 300) return undefined;
    const hint = status >= 300 && status < 400 ? ', and no redirect is followed' : '';
    return { error: `The receiver answered ${status}${hint}.`, responseStatus: status };
  } catch (error) {
    if (signal.aborted) return { error: `The receiver gave no answer in ${attemptSeconds} s.` };
    if (error instanceof RequestError) return { error: error.message };
    throw error;
  }
}

/** Undefined if EventBridge accepted the event, or the operator has taken the bus away since. */
export async function sendToBus(
  { services }: Sender,
  delivery: StoredDelivery,
  event: WebhookEvent,
): Promise<Refusal | undefined> {
  const { eventBus } = services.settings;
  if (!eventBus) return undefined;
  const { PutEventsCommand } = await import('@aws-sdk/client-eventbridge');
  const entry = {
    EventBusName: eventBus,
    Source: 'subthread',
    DetailType: event.type,
    Time: new Date(event.timestamp),
    Detail: busDetail(delivery, event),
  };
  const abortSignal = AbortSignal.timeout(attemptSeconds * 1000);
  // EventBridge answers 200 also when it refuses an entry.
  const code = await (await services.events()).send(new PutEventsCommand({ Entries: [entry] }), { abortSignal }).then(
    ({ Entries }) => Entries?.[0]?.ErrorCode,
    (error: Error) => error.name,
  );
  return code ? { error: `EventBridge did not take the event (${code}).` } : undefined;
}
