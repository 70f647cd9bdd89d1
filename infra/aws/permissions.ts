import { aws_iam as iam, Stack, type aws_secretsmanager as secretsmanager, Validations } from 'aws-cdk-lib';
import { splitModel } from '../../shared/runtime/providers.ts';
import type { IndexName } from '../../shared/store/schema.ts';
import type { BundleName, FunctionName } from './bundles.ts';
import type { Config } from './config.ts';
import type { Storage } from './storage.ts';

interface Calls {
  table: string[];
  /** The indexes that it queries. */
  indexes: IndexName[];
  queue: string[];
  outbox: string[];
  objects: string[];
  secrets: ('rootKeySecret' | 'headerKeySecret')[];
}

/** What each function calls, and so all that it may. */
const CALLS: Record<FunctionName, Calls> = {
  api: {
    table: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem'],
    indexes: ['list', 'activity'],
    queue: ['SendMessage'],
    outbox: ['SendMessage'],
    objects: ['GetObject', 'PutObject'],
    secrets: ['rootKeySecret', 'headerKeySecret'],
  },
  stream: {
    table: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem'],
    indexes: ['list'],
    queue: ['SendMessage'],
    outbox: [],
    objects: ['GetObject', 'PutObject'],
    secrets: ['rootKeySecret'],
  },
  worker: {
    table: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem', 'BatchWriteItem'],
    indexes: [],
    // Lambda's poller makes the last under the worker's role.
    queue: ['SendMessage', 'ChangeMessageVisibility', 'ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'],
    outbox: ['SendMessage'],
    objects: ['GetObject', 'PutObject'],
    secrets: ['headerKeySecret'],
  },
  janitor: {
    table: ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem', 'BatchWriteItem'],
    indexes: ['due'],
    queue: ['SendMessage'],
    outbox: ['SendMessage'],
    // It reads the logs of a deleted thread's open runs, to count their tokens.
    objects: ['GetObject', 'DeleteObject'],
    secrets: [],
  },
  webhooks: {
    table: ['GetItem', 'BatchGetItem', 'Query', 'UpdateItem', 'DeleteItem'],
    indexes: [],
    queue: [],
    // Lambda's poller makes the last under this role.
    outbox: ['SendMessage', 'ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'],
    objects: ['GetObject'],
    secrets: ['headerKeySecret'],
  },
};

function allow(role: iam.Role, service: string, calls: string[], resources: string[]): void {
  role.addToPolicy(new iam.PolicyStatement({ actions: calls.map((call) => `${service}:${call}`), resources }));
}

/** Not `grantRead`: that writes the role into the policy of the secret's key, a cycle if another stack has the key. */
function allowSecret(role: iam.Role, secret: secretsmanager.ISecret): void {
  // A secret imported by name has six more characters in its ARN.
  allow(role, 'secretsmanager', ['GetSecretValue'], [secret.secretFullArn ?? `${secret.secretArn}-??????`]);
  secret.encryptionKey?.grantDecrypt(role);
}

function allowBedrock(role: iam.Role, allowedModels = ['bedrock/*']): void {
  const ids = allowedModels.map(splitModel).flatMap(({ provider, id }) => (provider === 'bedrock' ? [id] : []));
  if (ids.length === 0) return;
  const { partition, region, account } = Stack.of(role);
  const arn = `arn:${partition}:bedrock`;
  const actions = ['bedrock:InvokeModel', 'bedrock:InvokeModelWithResponseStream'];
  // An id does not say whether it is a model's or an inference profile's, so it is allowed as both.
  const models = ids.map((id) => `${arn}:${region}::foundation-model/${id}`);
  const profiles = ids.map((id) => `${arn}:${region}:${account}:inference-profile/${id}`);
  const project = `${arn}:${region}:${account}:project/default`;
  role.addToPolicy(new iam.PolicyStatement({ actions, resources: [...models, ...profiles, project] }));
  // A profile routes to its model in other regions; a global one, to an ARN with no region.
  role.addToPolicy(
    new iam.PolicyStatement({
      actions,
      resources: [`${arn}:*::foundation-model/*`, `${arn}:::foundation-model/*`],
      conditions: { StringLike: { 'bedrock:InferenceProfileArn': profiles } },
    }),
  );
}

const NETWORK_CALLS = [
  'CreateNetworkInterface',
  'DescribeNetworkInterfaces',
  'DescribeSubnets',
  'DeleteNetworkInterface',
  'AssignPrivateIpAddresses',
  'UnassignPrivateIpAddresses',
];

/** Lambda makes these calls to join a VPC. The function's own code, which has a source ARN, may not. */
function allowNetworkInterfaces(role: iam.Role): void {
  const statement = { actions: NETWORK_CALLS.map((call) => `ec2:${call}`), resources: ['*'] };
  const fromCode = { Null: { 'lambda:SourceFunctionArn': 'false' } };
  role.addToPolicy(new iam.PolicyStatement(statement));
  role.addToPolicy(new iam.PolicyStatement({ ...statement, effect: iam.Effect.DENY, conditions: fromCode }));
}

/** Returns what its wildcard resources stand for. */
function grantCalls(role: iam.Role, name: FunctionName, storage: Storage, config: Config): string[] {
  const { table, bucket } = storage;
  const calls = CALLS[name];
  const wildcards = ["the objects of the service's bucket, whose keys are made at run time"];

  allow(role, 'dynamodb', calls.table, [table.tableArn]);
  for (const index of calls.indexes) allow(role, 'dynamodb', ['Query'], [`${table.tableArn}/index/${index}`]);
  for (const queue of ['queue', 'outbox'] as const) {
    if (calls[queue].length > 0) allow(role, 'sqs', calls[queue], [storage[queue].queueArn]);
  }
  allow(role, 's3', calls.objects, [bucket.arnForObjects('*')]);
  // Not only for the janitor's listing: without it, S3 answers 403 for a missing object instead of 404.
  allow(role, 's3', ['ListBucket'], [bucket.bucketArn]);
  for (const secret of calls.secrets) allowSecret(role, storage[secret]);
  config.encryptionKey?.grant(role, 'kms:Decrypt', 'kms:GenerateDataKey');

  if (name === 'webhooks' && config.eventBus) allow(role, 'events', ['PutEvents'], [config.eventBus.eventBusArn]);
  if (name === 'webhooks' && config.otlp) {
    // A run's spans are made from its log.
    allow(role, 'dynamodb', ['Query'], [table.tableArn]);
    if (config.otlp.headersSecret) allowSecret(role, config.otlp.headersSecret);
  }
  if (name === 'worker') {
    for (const secret of [config.anthropicSecret, config.openaiSecret]) if (secret) allowSecret(role, secret);
    // Not `grantInvoke`, which adds every version and alias of the function.
    const arns = Object.values(config.toolFunctions).map((tool) => tool.function.functionArn);
    if (arns.length > 0) allow(role, 'lambda', ['InvokeFunction'], arns);
    if (config.bedrock) {
      allowBedrock(role, config.allowedModels);
      wildcards.push('the Bedrock models that allowedModels lets agents name, in the regions that profiles route to');
    }
  }
  return wildcards;
}

export function grant(role: iam.Role, name: BundleName, storage: Storage, config: Config): void {
  // The console's function only reads its own files.
  const wildcards = name === 'console' ? [] : grantCalls(role, name, storage, config);
  if (config.vpc) {
    allowNetworkInterfaces(role);
    wildcards.push('network interfaces, which Lambda needs on every resource to join a VPC');
  }
  if (wildcards.length === 0) return;
  Validations.of(role).acknowledge({
    id: 'AwsSolutions-IAM5',
    reason: `Every action is named. Wildcard resources: ${wildcards.join('; ')}.`,
  });
}
