import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as s3 from '@aws-sdk/client-s3';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import * as dynamo from '@aws-sdk/lib-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startDynalite } from '../../../infra/local/dynalite.ts';
import { createResources } from '../../../infra/local/resources.ts';
import { createClients } from '../../../shared/runtime/clients.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { parseWake, type Wake } from '../../../shared/store/queue.ts';

const sendForReal = dynamo.DynamoDBDocumentClient.prototype.send;

export type Aws = Awaited<ReturnType<ReturnType<typeof mockAws>>>;

/** Objects in a map, listed two at a time. */
function mockBucket() {
  const objects = new Map<string, Uint8Array>();
  const mock = mockClient(s3.S3Client).resolves({});
  mock.on(s3.PutObjectCommand).callsFake(({ Key, Body }) => void objects.set(Key, Body));
  mock.on(s3.GetObjectCommand).callsFake(({ Key }) => {
    if (!objects.has(Key)) throw new s3.NoSuchKey({ message: Key, $metadata: {} });
    return { Body: { transformToByteArray: async () => objects.get(Key) } };
  });
  mock.on(s3.ListObjectsV2Command).callsFake(({ Prefix }) => {
    const keys = [...objects.keys()].filter((key) => key.startsWith(Prefix));
    return { Contents: keys.slice(0, 2).map((Key) => ({ Key })), IsTruncated: keys.length > 2 };
  });
  mock.on(s3.DeleteObjectsCommand).callsFake(({ Delete }) => {
    for (const { Key } of Delete.Objects) objects.delete(Key);
    return {};
  });
  return Object.assign(mock, { objects });
}

/** Like SQS, it reports success for a dedup id that it has seen, and drops the message. */
function mockQueue() {
  const seen = new Set<string>();
  const mock = mockClient(SQSClient).resolves({});
  const queue = Object.assign(mock, { wakes: [] as (Wake & { group: string })[], down: false });
  mock.on(SendMessageCommand).callsFake(({ MessageBody, MessageGroupId: group, MessageDeduplicationId: id }) => {
    if (queue.down) throw new Error('SQS is unavailable');
    if (![group, id].every((text) => /^[!-~]{1,128}$/.test(text))) throw new Error('InvalidParameterValue');
    if (!seen.has(id)) queue.wakes.push({ ...parseWake(MessageBody), group });
    seen.add(id);
    return {};
  });
  return queue;
}

function mockSecrets() {
  const values = new Map<string, string>();
  const mock = mockClient(SecretsManagerClient);
  mock.on(GetSecretValueCommand).callsFake(({ SecretId }) => {
    if (!values.has(SecretId)) throw new Error(`AccessDeniedException: ${SecretId}`);
    return { SecretString: values.get(SecretId) };
  });
  return Object.assign(mock, { values });
}

/**
 * What a test leaves alone goes on to dynalite, which judges the expressions. A read of the table that does not
 * ask to be consistent is as stale as DynamoDB may make it: it finds nothing.
 */
function mockTable(real: (command) => Promise<unknown>) {
  const mock = mockClient(dynamo.DynamoDBDocumentClient);
  const { PutCommand, UpdateCommand, DeleteCommand, BatchWriteCommand, ScanCommand } = dynamo;
  for (const Command of [PutCommand, UpdateCommand, DeleteCommand, BatchWriteCommand, ScanCommand]) {
    mock.on(Command).callsFake((input) => real(new Command(input)));
  }
  mock.on(dynamo.GetCommand).callsFake((input) => (input.ConsistentRead ? real(new dynamo.GetCommand(input)) : {}));
  mock
    .on(dynamo.QueryCommand)
    .callsFake((input) => (input.ConsistentRead || input.IndexName ? real(new dynamo.QueryCommand(input)) : {}));
  mock.on(dynamo.BatchGetCommand).callsFake((input) => {
    const consistent = Object.values(input.RequestItems).every(({ ConsistentRead }) => ConsistentRead);
    return consistent ? real(new dynamo.BatchGetCommand(input)) : {};
  });
  return mock;
}

/** Call it at the top of a file. What it returns gives a test a deployment of its own, with every SDK client mocked. */
export function mockAws() {
  let folder: string;
  let dynalite: Awaited<ReturnType<typeof startDynalite>>;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'subthread-'));
    dynalite = await startDynalite(folder, 'none');
  });
  afterAll(async () => {
    await dynalite.close();
    await rm(folder, { recursive: true });
  });

  return async (env = {}) => {
    const settings = readSettings({
      SUBTHREAD_TABLE: randomUUID(),
      SUBTHREAD_BUCKET: 'bucket',
      SUBTHREAD_QUEUE_URL: 'queue.fifo',
      SUBTHREAD_DYNAMODB_URL: dynalite.url,
      SUBTHREAD_LOG_LEVEL: 'SILENT',
      ...env,
    });
    const clients = createClients(settings);
    let beforeRetry: (() => unknown) | undefined;
    // Inside the SDK's retry loop, so that the second attempt is the SDK's own.
    clients.dynamodb.middlewareStack.add(
      (next, { commandName }) =>
        async (args) => {
          const reply = await next(args);
          const meanwhile = beforeRetry;
          if (!meanwhile || !/^(Put|Update|Delete)Item/.test(commandName)) return reply;
          beforeRetry = undefined;
          await meanwhile();
          throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
        },
      { step: 'finalizeRequest', priority: 'low' },
    );
    const documents = dynamo.DynamoDBDocumentClient.from(clients.dynamodb, {
      marshallOptions: { removeUndefinedValues: true },
    });
    const real = (command) => sendForReal.call(documents, command);
    const mocks = { table: mockTable(real), bucket: mockBucket(), queue: mockQueue(), secrets: mockSecrets() };
    onTestFinished(() => {
      for (const mock of Object.values(mocks)) mock.restore();
      clients.dynamodb.destroy();
    });
    await createResources(clients, settings);

    const clock = { now: Date.parse('2026-01-01T00:00:00Z') };
    /** As a new process would have them: with nothing cached. */
    const coldServices = () => createServices(settings, { clients, now: () => clock.now });
    const services = coldServices();
    const TableName = settings.table;
    return {
      ...mocks,
      TableName,
      clock,
      services,
      coldServices,
      workspace: services.deployment.workspace('default'),
      /** Sends a command past the mock. */
      real,
      items: async () => (await real(new dynamo.ScanCommand({ TableName }))).Items,
      /** The next write takes effect, but its reply never arrives. */
      loseNextReply(meanwhile = () => {}) {
        beforeRetry = meanwhile;
      },
    };
  };
}
