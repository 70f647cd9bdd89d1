import {
  Duration,
  aws_dynamodb as dynamodb,
  RemovalPolicy,
  aws_s3 as s3,
  aws_secretsmanager as secretsmanager,
  aws_sqs as sqs,
  Validations,
} from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { INDEXES, STAGING, TABLE_KEYS } from '../../shared/store/schema.ts';
import type { Config } from './config.ts';
import { TIMEOUT_SECONDS } from './timeouts.ts';

/** All that holds state. Changing the id or the scope of any of these replaces it in every deployment. */
export interface Storage {
  table: dynamodb.Table;
  bucket: s3.Bucket;
  queue: sqs.Queue;
  deadLetterQueue: sqs.Queue;
  /** The queue of deliveries to webhooks and the event bus. */
  outbox: sqs.Queue;
  rootKeySecret: secretsmanager.Secret;
  headerKeySecret: secretsmanager.Secret;
}

type KeyName = 'partitionKey' | 'sortKey';

function keySchema({ partitionKey, sortKey }: Record<KeyName, string>): Record<KeyName, dynamodb.Attribute> {
  const type = dynamodb.AttributeType.STRING;
  return { partitionKey: { name: partitionKey, type }, sortKey: { name: sortKey, type } };
}

function createTable(scope: Construct, { encryptionKey, removalPolicy, backupDays }: Config): dynamodb.Table {
  const table = new dynamodb.Table(scope, 'Table', {
    ...keySchema(TABLE_KEYS),
    billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
    encryption: encryptionKey ? dynamodb.TableEncryption.CUSTOMER_MANAGED : dynamodb.TableEncryption.AWS_MANAGED,
    encryptionKey,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true, recoveryPeriodInDays: backupDays },
    // The other policies delete the table at times, and protection would make that fail.
    deletionProtection: removalPolicy === RemovalPolicy.RETAIN,
    removalPolicy,
  });
  for (const [indexName, keys] of Object.entries(INDEXES)) {
    table.addGlobalSecondaryIndex({ indexName, ...keySchema(keys), projectionType: dynamodb.ProjectionType.KEYS_ONLY });
  }
  return table;
}

function createBucket(scope: Construct, { encryptionKey, removalPolicy, backupDays }: Config): s3.Bucket {
  const bucket = new s3.Bucket(scope, 'Bucket', {
    encryption: encryptionKey ? s3.BucketEncryption.KMS : s3.BucketEncryption.S3_MANAGED,
    encryptionKey,
    bucketKeyEnabled: encryptionKey && true,
    blockPublicAccess: s3.BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    // A restored table points at objects that may have been erased since. They last as long as its backups, no longer.
    versioned: true,
    lifecycleRules: [
      {
        noncurrentVersionExpiration: Duration.days(backupDays),
        expiredObjectDeleteMarker: true,
        abortIncompleteMultipartUploadAfter: Duration.days(1),
      },
      // Nothing points at a staged upload, so it needs no backup. This also ends one that lands after its thread's erasure.
      {
        prefix: STAGING.prefix,
        expiration: Duration.days(STAGING.days),
        noncurrentVersionExpiration: Duration.days(1),
      },
    ],
    removalPolicy,
    autoDeleteObjects: removalPolicy === RemovalPolicy.DESTROY,
  });
  Validations.of(bucket).acknowledge({
    id: 'AwsSolutions-S1',
    reason:
      "Only the service's functions, and requests that they sign, use the bucket. CloudTrail data events can audit it without a second bucket.",
  });
  return bucket;
}

/** The queues are never retained: a message only says where to look, and the janitor sends it again from the table. */
function createQueues(
  scope: Construct,
  { encryptionKey }: Config,
): Pick<Storage, 'queue' | 'deadLetterQueue' | 'outbox'> {
  const common: sqs.QueueProps = {
    fifo: true,
    retentionPeriod: Duration.days(14),
    encryption: encryptionKey ? sqs.QueueEncryption.KMS : sqs.QueueEncryption.SQS_MANAGED,
    encryptionMasterKey: encryptionKey,
    enforceSSL: true,
  };
  const deadLetterQueue = new sqs.Queue(scope, 'DeadLetterQueue', common);
  const queue = new sqs.Queue(scope, 'Queue', {
    ...common,
    // Lambda refuses less than the function's timeout. A live worker shortens it to its lease.
    visibilityTimeout: Duration.seconds(TIMEOUT_SECONDS.worker),
    // Without both, the whole queue is held to 300 calls a second.
    deduplicationScope: sqs.DeduplicationScope.MESSAGE_GROUP,
    fifoThroughputLimit: sqs.FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
    // High, because a dead-lettered run loses its place in the order. The worker itself ends a run that kills it.
    deadLetterQueue: { queue: deadLetterQueue, maxReceiveCount: 100 },
  });
  const outbox = new sqs.Queue(scope, 'Outbox', {
    ...common,
    fifo: undefined,
    retentionPeriod: Duration.hours(1),
    visibilityTimeout: Duration.seconds(TIMEOUT_SECONDS.webhooks),
  });
  Validations.of(outbox).acknowledge({
    id: 'AwsSolutions-SQS3',
    reason: 'The table holds each delivery until it arrives, and lists those that fail. A lost message is sent again.',
  });
  return { queue, deadLetterQueue, outbox };
}

function createSecret(
  scope: Construct,
  id: string,
  about: { description: string; notRotatedBecause: string },
  { encryptionKey, removalPolicy }: Config,
): secretsmanager.Secret {
  const secret = new secretsmanager.Secret(scope, id, {
    description: about.description,
    // Any change here makes CloudFormation generate a new value in every deployment.
    generateSecretString: { passwordLength: 48, excludePunctuation: true },
    encryptionKey,
    removalPolicy,
  });
  Validations.of(secret).acknowledge({ id: 'AwsSolutions-SMG4', reason: about.notRotatedBecause });
  return secret;
}

const ROOT_KEY = {
  description: "Subthread's root API key",
  notRotatedBecause: 'Operators hold this key, so they choose when it changes. Programs use revocable keys.',
};
const HEADER_KEY = {
  description: "Encrypts the credentials in Subthread's table. Change it only by the steps in docs/guides/secrets.md.",
  notRotatedBecause: 'Stored headers must be resealed before an old key is dropped, so operators rotate it by hand.',
};

export function createStorage(scope: Construct, config: Config): Storage {
  return {
    table: createTable(scope, config),
    bucket: createBucket(scope, config),
    ...createQueues(scope, config),
    rootKeySecret: createSecret(scope, 'RootKey', ROOT_KEY, config),
    headerKeySecret: createSecret(scope, 'HeaderKey', HEADER_KEY, config),
  };
}
