import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateTableCommand,
  DescribeTableCommand,
  type DynamoDBClient,
  type TableDescription,
  UpdateTableCommand,
} from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, type S3Client } from '@aws-sdk/client-s3';
import {
  CreateQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  SetQueueAttributesCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import type { Clients } from '../../shared/runtime/clients.ts';
import type { Settings } from '../../shared/runtime/settings.ts';
import { TIMEOUT_SECONDS } from '../aws/timeouts.ts';
import { StartError } from './start-error.ts';
import { missingIndexes, TABLE_DEFINITION } from './table-definition.ts';

const MAX_RECEIVE_COUNT = 100;
/** SQS's longest, 14 days. */
const RETENTION_SECONDS = 1_209_600;
/** For each server; one that accepts connections and never answers must not hang the start. */
const PATIENCE_MS = 15_000;

export interface QueueAddress {
  url: string;
  arn: string;
}

/** The work queue, and beside it the queue of deliveries. */
export type Queues = QueueAddress & { outbox: QueueAddress };

type Patience = { abortSignal: AbortSignal };

function ignoring(...names: string[]): (error: Error) => void {
  return (error) => {
    if (!names.includes(error.name)) throw error;
  };
}

/** Creates the table, or gives one that an earlier release made the indexes that it lacks. */
async function createTable(dynamodb: DynamoDBClient, TableName: string, patience: Patience): Promise<void> {
  const create = new CreateTableCommand({ TableName, BillingMode: 'PAY_PER_REQUEST', ...TABLE_DEFINITION });
  await dynamodb.send(create, patience).catch(ignoring('ResourceInUseException'));
  const describe = async (): Promise<TableDescription | undefined> =>
    (await dynamodb.send(new DescribeTableCommand({ TableName }), patience)).Table;
  let table = await describe();
  for (; table?.TableStatus === 'CREATING'; table = await describe()) await sleep(10);
  const { AttributeDefinitions } = TABLE_DEFINITION;
  for (const Create of missingIndexes(table?.GlobalSecondaryIndexes)) {
    const update = { TableName, AttributeDefinitions, GlobalSecondaryIndexUpdates: [{ Create }] };
    await dynamodb.send(new UpdateTableCommand(update), patience).catch((error: Error) => {
      throw new Error(
        `an earlier release made it, and the server cannot add the index ${Create.IndexName}: ${error.message}`,
      );
    });
  }
}

/** Attributes are set apart from creation, which refuses an existing queue whose attributes differ. */
async function createQueue(
  sqs: SQSClient,
  QueueName: string,
  attributes: Record<string, string>,
  patience: Patience,
): Promise<QueueAddress> {
  const create = new CreateQueueCommand({
    QueueName,
    Attributes: QueueName.endsWith('.fifo') ? { FifoQueue: 'true' } : {},
  });
  await sqs.send(create, patience).catch(ignoring('QueueNameExists'));
  const { QueueUrl } = await sqs.send(new GetQueueUrlCommand({ QueueName }), patience);
  const Attributes = { MessageRetentionPeriod: String(RETENTION_SECONDS), ...attributes };
  await sqs.send(new SetQueueAttributesCommand({ QueueUrl, Attributes }), patience);
  const described = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }), patience);
  return { url: QueueUrl as string, arn: described.Attributes?.QueueArn as string };
}

async function createQueues(sqs: SQSClient, settings: Settings, patience: Patience): Promise<Queues> {
  // Named after the table, so that one setting keeps two stacks apart on a shared server.
  const name = settings.table.replaceAll('.', '-');
  const deadLetters = await createQueue(sqs, `${name}-dead-letters.fifo`, {}, patience);
  const attributes = {
    // One lease, where AWS needs the function's timeout: a kill just after a receive then blocks no longer than any other.
    VisibilityTimeout: String(settings.leaseSeconds),
    RedrivePolicy: JSON.stringify({ deadLetterTargetArn: deadLetters.arn, maxReceiveCount: MAX_RECEIVE_COUNT }),
  };
  const outbox = await createQueue(
    sqs,
    `${name}-outbox`,
    { VisibilityTimeout: String(TIMEOUT_SECONDS.webhooks) },
    patience,
  );
  return { ...(await createQueue(sqs, `${name}.fifo`, attributes, patience)), outbox };
}

async function createBucket(s3: S3Client, Bucket: string, patience: Patience): Promise<void> {
  await s3.send(new CreateBucketCommand({ Bucket }), patience).catch(ignoring('BucketAlreadyOwnedByYou'));
}

/** Creates whichever of the table, the bucket and the queues are missing. */
export async function createResources(clients: Clients, settings: Settings): Promise<Queues> {
  const on = async <Result>(
    server: keyof Settings['endpoints'],
    what: string,
    create: (patience: Patience) => Promise<Result>,
  ): Promise<Result> => {
    const abortSignal = AbortSignal.timeout(PATIENCE_MS);
    return create({ abortSignal }).catch((error: NodeJS.ErrnoException) => {
      const cause = abortSignal.aborted ? 'no answer in time' : error.message.split('\n')[0] || error.code;
      const { origin } = new URL(settings.endpoints[server] as string);
      const variable = `SUBTHREAD_${server.toUpperCase()}_URL`;
      throw new StartError(`Cannot create ${what} at ${origin} (${cause}); check its name and ${variable}.`);
    });
  };
  const { table, bucket } = settings;
  await on('dynamodb', `the table "${table}"`, (patience) => createTable(clients.dynamodb, table, patience));
  await on('s3', `the bucket "${bucket}"`, async (patience) => createBucket(await clients.s3(), bucket, patience));
  return on('sqs', 'the queue', (patience) => createQueues(clients.sqs, settings, patience));
}
