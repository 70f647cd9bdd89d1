import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { onTestFinished } from 'vitest';
import { startDynalite } from '../../../infra/local/dynalite.ts';
import { createEmulatorClients } from '../../../infra/local/emulator-clients.ts';
import { startFauxqs } from '../../../infra/local/fauxqs.ts';
import { readLocalSettings, withEndpoints } from '../../../infra/local/local-settings.ts';
import { openQueue } from '../../../infra/local/queue.ts';
import { createResources } from '../../../infra/local/resources.ts';
import { once } from '../../../shared/runtime/once.ts';
import { tempFolder } from '../../support/temp-folder.ts';

/** Both emulators with the table, bucket and queues, until the test ends. */
export async function startEmulators({ data = tempFolder(), env = {} } = {}) {
  const given = readLocalSettings(env);
  const dynalite = await startDynalite(join(data, 'dynamodb'), given.table);
  const fauxqs = await startFauxqs(join(data, 'sqs-s3'));
  const stopped = new AbortController();
  const close = once(async () => {
    stopped.abort(new Error('stopped'));
    await Promise.all([dynalite.close(), fauxqs.close()]);
  });
  onTestFinished(close);

  const settings = withEndpoints(given, { dynamodb: dynalite.url, sqs: fauxqs.url, s3: fauxqs.url });
  const clients = createEmulatorClients(settings, stopped.signal);
  const address = await createResources(clients, settings);
  const send = (MessageGroupId: string, MessageBody: string) =>
    clients.sqs.send(
      new SendMessageCommand({
        QueueUrl: address.url,
        MessageGroupId,
        MessageBody,
        MessageDeduplicationId: randomUUID(),
      }),
    );
  return { data, dynalite, fauxqs, settings, clients, address, queue: openQueue(clients.sqs, address), send, close };
}
