import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { createGuardedClient } from '../../shared/runtime/guarded-client.ts';
import { createMeasure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { parseNotice } from '../../shared/store/outbox-queue.ts';
import { deliver } from './deliver.ts';
import type { Sender } from './send.ts';

export type WebhooksHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

/** Drains the outbox. A receiver's failure is recorded on its delivery; only the service's own fails a message. */
export function createWebhooksHandler(services: Services): WebhooksHandler {
  const { settings, log } = services;
  const sender: Sender = { services, measure: createMeasure(settings), request: createGuardedClient(settings) };

  async function receive({ messageId, body }: SQSRecord): Promise<SQSBatchResponse['batchItemFailures']> {
    try {
      await deliver(sender, parseNotice(body));
      return [];
    } catch (error) {
      log.error('message failed', { messageId, error });
      sender.measure({ MessagesFailed: 1 });
      return [{ itemIdentifier: messageId }];
    }
  }
  return async ({ Records }) => ({ batchItemFailures: (await Promise.all(Records.map(receive))).flat() });
}
