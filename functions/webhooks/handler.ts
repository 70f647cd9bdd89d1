import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { createGuardedClient } from '../../shared/runtime/guarded-client.ts';
import { createMeasure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { parseNotice } from '../../shared/store/outbox-queue.ts';
import { type Handle, type Invocation, workBacklog } from './backlog.ts';
import { deliver } from './deliver.ts';
import type { Sender } from './send.ts';

export type WebhooksHandler = (event: SQSEvent, invocation: Invocation) => Promise<SQSBatchResponse>;

/** Drains the outbox. A receiver's failure is recorded on its delivery; only the service's own fails a message. */
export function createWebhooksHandler(services: Services): WebhooksHandler {
  const { settings, log } = services;
  const sender: Sender = { services, measure: createMeasure(settings), request: createGuardedClient(settings) };

  const handle: Handle = async ({ id: messageId, body }) => {
    try {
      await deliver(sender, parseNotice(body));
      return true;
    } catch (error) {
      log.error('message failed', { messageId, error });
      sender.measure({ MessagesFailed: 1 });
      return false;
    }
  };
  return async ({ Records }, invocation) => {
    const given = Records.map(async ({ messageId: id, body }) =>
      (await handle({ id, body })) ? [] : { itemIdentifier: id },
    );
    await workBacklog(services, invocation, given, handle);
    return { batchItemFailures: (await Promise.all(given)).flat() };
  };
}
