import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { createMeasure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { WorkerDeps } from './deps.ts';
import { createModels } from './models/providers.ts';
import { receiveMessage } from './queue/receive.ts';
import type { Invocation } from './queue/time-budget.ts';
import { createPost } from './tools/remote/post.ts';

export type WorkerHandler = (event: SQSEvent, invocation: Invocation) => Promise<SQSBatchResponse>;

export function createWorkerHandler(services: Services): WorkerHandler {
  const deps: WorkerDeps = {
    services,
    measure: createMeasure(services.settings),
    models: createModels(services),
    post: createPost(services.settings),
    finalized: new WeakSet(),
  };
  return async ({ Records }, invocation) => {
    for (const [index, record] of Records.entries()) {
      if (await receiveMessage(deps, record, invocation)) continue;
      // The messages behind a failed one fail with it, or they would overtake it.
      return { batchItemFailures: Records.slice(index).map(({ messageId }) => ({ itemIdentifier: messageId })) };
    }
    return { batchItemFailures: [] };
  };
}
