import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { beforeAll, describe, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../infra/aws/bundles.ts';
import { Subthread } from '../../infra/aws/index.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { PROBLEMS } from '../../shared/contract/problem.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { gatewayPathOf } from '../../shared/http/grouped-routes.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { INDEXES, TABLE_KEYS } from '../../shared/store/schema.ts';
import { defaultTemplate, methodOf } from './default-template.ts';
import { type Reader, readTemplate } from './template.ts';

let template: Reader;

beforeAll(async () => {
  template = await defaultTemplate();
});

const settingsOf = (name: string) =>
  readSettings({
    ...template.lambda(name).Environment.Variables,
    AWS_ACCESS_KEY_ID: 'as on every Lambda',
    AWS_REGION: 'eu-west-1',
  });

describe('state', () => {
  test('keeps its logical ids, as a change would replace it in every deployment', () => {
    expect(template.stateIds()).toEqual([
      'AgentsTable41446A70',
      'AgentsBucketBEE5F3F8',
      'AgentsDeadLetterQueue9545F82D',
      'AgentsQueue85118598',
      'AgentsOutboxC17265F4',
      'AgentsRootKey230C8A2C',
      'AgentsHeaderKey738C8954',
      'AgentsGateway6342F301',
    ]);
  });

  test('generates its secrets in the same way for ever, as a change would give them new values', () => {
    const recipe = { ExcludePunctuation: true, PasswordLength: 48 };
    expect(template.all('SecretsManager::Secret').map((each) => each.GenerateSecretString)).toEqual([recipe, recipe]);
  });

  test('is retained, with the secret that its headers are encrypted under', () => {
    for (const type of ['DynamoDB::Table', 'S3::Bucket', 'SecretsManager::Secret']) {
      expect(template.all(type)).not.toHaveLength(0);
      for (const resource of template.all(type)) {
        expect(resource).toMatchObject({ DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' });
      }
    }
    expect(template.one('DynamoDB::Table').DeletionProtectionEnabled).toBe(true);
  });

  test('is encrypted', () => {
    expect(template.one('DynamoDB::Table').SSESpecification).toEqual({ SSEEnabled: true });
    expect(JSON.stringify(template.one('S3::Bucket').BucketEncryption)).toContain('AES256');
    expect(template.all('SQS::Queue').map((queue) => queue.SqsManagedSseEnabled)).toEqual([true, true, true]);
  });

  test('can be restored for 35 days, and erased objects last no longer', () => {
    expect(template.one('DynamoDB::Table').PointInTimeRecoverySpecification).toEqual({
      PointInTimeRecoveryEnabled: true,
      RecoveryPeriodInDays: 35,
    });
    const bucket = template.one('S3::Bucket');
    expect(bucket.VersioningConfiguration.Status).toBe('Enabled');
    expect(bucket.LifecycleConfiguration.Rules).toEqual([
      {
        Status: 'Enabled',
        NoncurrentVersionExpiration: { NoncurrentDays: 35 },
        ExpiredObjectDeleteMarker: true,
        AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 },
      },
      {
        Status: 'Enabled',
        Prefix: '_uploads/',
        ExpirationInDays: 1,
        NoncurrentVersionExpiration: { NoncurrentDays: 1 },
      },
    ]);
  });

  test("takes signed requests from the console's page and from no other", () => {
    const [{ AllowedOrigins, AllowedMethods }] = template.one('S3::Bucket').CorsConfiguration.CorsRules;
    expect([AllowedOrigins, AllowedMethods]).toEqual([[expect.stringContaining('.execute-api.')], ['GET', 'PUT']]);
    expect(template.lambda('console').Environment.Variables.SUBTHREAD_BUCKET_ORIGIN).toContain('RegionalDomainName');
  });

  test("the table has the store's keys and keys-only indexes, and no stream or TTL", () => {
    const keys = ({ partitionKey, sortKey }) => [
      { AttributeName: partitionKey, KeyType: 'HASH' },
      { AttributeName: sortKey, KeyType: 'RANGE' },
    ];
    const table = template.one('DynamoDB::Table');
    expect(table).toMatchObject({ KeySchema: keys(TABLE_KEYS), BillingMode: 'PAY_PER_REQUEST' });
    expect(table.GlobalSecondaryIndexes).toEqual(
      Object.entries(INDEXES).map(([IndexName, index]) => ({
        IndexName,
        KeySchema: keys(index),
        Projection: { ProjectionType: 'KEYS_ONLY' },
      })),
    );
    expect(table).not.toHaveProperty('StreamSpecification');
    expect(table).not.toHaveProperty('TimeToLiveSpecification');
  });
});

describe('functions and the queue', () => {
  test.each(FUNCTION_NAMES)('%s runs Node 24 on arm64, may loop through SQS and reserves nothing', (name) => {
    const lambda = template.lambda(name);
    expect(lambda).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'], RecursiveLoop: 'Allow' });
    expect(lambda).not.toHaveProperty('ReservedConcurrentExecutions');
  });

  test.each(FUNCTION_NAMES)('%s gets settings that it can read, with secrets by reference only', (name) => {
    const settings = settingsOf(name);
    expect(settings).toMatchObject({
      table: template.one('DynamoDB::Table').ref,
      bucket: template.one('S3::Bucket').ref,
      queueUrl: template.one('SQS::Queue', 'Queue').ref,
      adminKey: { arn: template.one('SecretsManager::Secret', 'RootKey').ref },
      encryptionKey: { arn: template.one('SecretsManager::Secret', 'HeaderKey').ref },
      models: { default: 'offline/echo', bedrock: undefined, anthropic: undefined, openai: undefined },
      toolLoopback: { allowed: false },
    });
    expect(settings.purgeGraceSeconds).toBeGreaterThanOrEqual(template.lambda(name).Timeout);
  });

  test('the queue is high-throughput FIFO, outlasts the worker and has a FIFO dead-letter queue', () => {
    const queue = template.one('SQS::Queue', 'Queue');
    const deadLetters = template.one('SQS::Queue', 'DeadLetterQueue');
    expect(queue).toMatchObject({
      FifoQueue: true,
      DeduplicationScope: 'messageGroup',
      FifoThroughputLimit: 'perMessageGroupId',
      RedrivePolicy: { deadLetterTargetArn: deadLetters.arn, maxReceiveCount: 100 },
    });
    expect(queue.VisibilityTimeout).toBeGreaterThanOrEqual(template.lambda('worker').Timeout);
    expect(deadLetters.FifoQueue).toBe(true);
  });

  test('deliveries have a standard queue of their own, which Lambda accepts and caps', () => {
    const outbox = template.one('SQS::Queue', 'Outbox');
    expect([outbox.FifoQueue, outbox.VisibilityTimeout]).toEqual([undefined, template.lambda('webhooks').Timeout]);
    expect(template.one('Lambda::EventSourceMapping', 'Webhooks')).toMatchObject({
      EventSourceArn: outbox.arn,
      BatchSize: 1,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 2 },
    });
  });

  test('the worker gets one message at a time, can report it failed and is capped by the mapping', () => {
    expect(template.one('Lambda::EventSourceMapping', 'Worker')).toMatchObject({
      EventSourceArn: template.one('SQS::Queue', 'Queue').arn,
      FunctionName: template.lambda('worker').ref,
      BatchSize: 1,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 3 },
    });
  });

  test('the janitor runs every minute, and passes do not pile up', () => {
    const janitor = template.lambda('janitor');
    expect(template.one('Events::Rule')).toMatchObject({
      ScheduleExpression: 'rate(1 minute)',
      Targets: [{ Arn: janitor.arn }],
    });
    expect(janitor.Timeout).toBeLessThanOrEqual(60);
    expect(template.one('Lambda::EventInvokeConfig').MaximumRetryAttempts).toBe(0);
  });
});

describe('the gateway', () => {
  test('leaves the construct under 160 resources, with preflights too', () => {
    const stack = new Stack(new App(), 'Company');
    new Subthread(stack, 'Agents', { browserOrigins: ['https://app.example.com'] });
    const { size } = readTemplate(Template.fromStack(stack).toJSON(), 'Agents');
    expect(size).toBeGreaterThan(template.size);
    expect(size).toBeLessThan(160);
  });

  test('is regional, and leaves the settings of the account alone', () => {
    expect(template.one('ApiGateway::RestApi').EndpointConfiguration.Types).toEqual(['REGIONAL']);
    expect(template.all('ApiGateway::Account')).toEqual([]);
  });

  test('has the routes of the contract, the console and a catch-all, with no authorizer', () => {
    const routes = new Set(
      Object.values(ROUTES).map((route) => `${route.via === 'api' ? 'ANY' : route.method} ${gatewayPathOf(route)}`),
    );
    expect(routes).toContain('ANY /{proxy+}');
    const methods = template.methods();
    expect(methods.map(({ HttpMethod, path }) => `${HttpMethod} ${path}`).sort()).toEqual(
      [...routes, 'GET /', 'GET /assets/{file}'].sort(),
    );
    expect(new Set(methods.map((method) => method.AuthorizationType))).toEqual(new Set(['NONE']));
  });

  test('waits for the longest ?wait= on buffered routes, which all answer JSON', () => {
    const api = template.lambda('api');
    expect(api.Timeout).toBeGreaterThan(LIMITS.waitSeconds);
    for (const route of Object.values(ROUTES).filter(({ via }) => via === 'api')) {
      const { Integration } = methodOf(route, template.methods());
      expect(Integration.Uri).toContain(`${api.arn}/invocations`);
      expect(Integration.TimeoutInMillis).toBeGreaterThanOrEqual(api.Timeout * 1000);
      expect(Integration.TimeoutInMillis).toBeLessThanOrEqual(29_000);
      // A buffered answer is JSON text, never bytes.
      expect('answer' in route && typeof route.answer).not.toBe('string');
    }
  });

  test('streams for longer than a stream lives, which is less than the idle limit', () => {
    const stream = template.lambda('stream');
    const { streamSeconds } = settingsOf('stream');
    expect(streamSeconds).toBeLessThan(Math.min(300, stream.Timeout));
    for (const route of Object.values(ROUTES).filter(({ via }) => via === 'stream')) {
      expect(methodOf(route, template.methods()).Integration).toMatchObject({
        Uri: expect.stringContaining(`${stream.arn}/response-streaming-invocations`),
        ResponseTransferMode: 'STREAM',
        TimeoutInMillis: stream.Timeout * 1000,
      });
    }
  });

  test('has no two path variables as siblings, which only a deployment would refuse', () => {
    const variables = template.all('ApiGateway::Resource').filter(({ PathPart }) => PathPart.startsWith('{'));
    const parents = variables.map(({ ParentId }) => ParentId);
    expect(parents).toEqual([...new Set(parents)]);
  });

  test.each(['api', 'stream', 'console'])('invokes %s under one permission', (name) => {
    const { arn } = template.lambda(name);
    expect(template.all('Lambda::Permission').filter(({ FunctionName }) => FunctionName === arn)).toEqual([
      expect.objectContaining({ SourceArn: expect.stringContaining(template.one('ApiGateway::RestApi').ref) }),
    ]);
  });

  test.each([
    ['MISSING_AUTHENTICATION_TOKEN', 'route_not_found', undefined],
    ['REQUEST_TOO_LARGE', 'too_large', undefined],
    ['THROTTLED', 'rate_limited', "'1'"],
    ['DEFAULT_4XX', 'invalid_request', undefined],
    ['DEFAULT_5XX', 'internal_error', undefined],
  ] as const)('answers %s with the problem %s', (type, code, retryAfter) => {
    const response = template.all('ApiGateway::GatewayResponse').find(({ ResponseType }) => ResponseType === type);
    const [status] = PROBLEMS[code];
    expect(response.StatusCode).toBe(String(status));
    expect(JSON.parse(response.ResponseTemplates['application/json'])).toMatchObject({ code, status });
    expect(response.ResponseParameters).toEqual({
      'gatewayresponse.header.Content-Type': "'application/problem+json'",
      'gatewayresponse.header.Retry-After': retryAfter,
    });
  });

  test('has a URL with its stage and no trailing slash', () => {
    const [api, stage] = [template.one('ApiGateway::RestApi'), template.one('ApiGateway::Stage')];
    expect(template.output('ApiUrl')).toBe(
      `https://${api.ref}.execute-api.<AWS::Region>.<AWS::URLSuffix>/${stage.ref}`,
    );
    expect(template.output('ConsoleUrl')).toBe(`${template.output('ApiUrl')}/`);
    expect(template.output('RootKeySecretArn')).toBe(template.one('SecretsManager::Secret', 'RootKey').ref);
  });
});

describe('permissions', () => {
  test.each(FUNCTION_NAMES)('%s may do this and no more', (name) => {
    const byResource = Object.groupBy(template.allowed(name), (pair) => pair.split(' ')[1]);
    const lines = Object.entries(byResource).map(([resource, pairs]) => {
      const calls = pairs.map((pair) => pair.split(/[: ]/)[1]).sort();
      return `${resource.replace(/<Agents(\w+)[\dA-F]{8}(\.Arn)?>/, '$1')}: ${calls.join(' ')}`;
    });
    expect(lines).toMatchSnapshot();
  });

  test("the console is told only the bucket's address, and may only write its log", () => {
    expect(Object.keys(template.lambda('console').Environment.Variables)).toEqual(['SUBTHREAD_BUCKET_ORIGIN']);
    expect(template.allowed('console').filter((pair) => !pair.startsWith('logs:'))).toEqual([]);
  });

  test('no role has a managed policy', () => {
    expect(template.all('IAM::Role').flatMap((role) => role.ManagedPolicyArns ?? [])).toEqual([]);
  });

  test.each(FUNCTION_NAMES)('%s is told 404, not 403, of a missing object', (name) => {
    expect(template.allowed(name)).toContain(`s3:ListBucket ${template.one('S3::Bucket').arn}`);
  });
});

describe('monitoring', () => {
  test.each([
    ['DeadLetters', 'ApproximateNumberOfMessagesVisible'],
    ['OldestMessage', 'ApproximateAgeOfOldestMessage'],
    ['FailedRuns', 'RunsFailed'],
    ['FailedMessages', 'MessagesFailed'],
    ['ServerErrors', '5XXError'],
    ['FunctionErrors', 'Errors'],
    ['FunctionThrottles', 'Throttles'],
  ])('the alarm %s watches %s, tells the topic and is on the dashboard', (name, metric) => {
    const alarm = template.one('CloudWatch::Alarm', `Alarms${name}`);
    expect(JSON.stringify(alarm)).toContain(`"MetricName":"${metric}"`);
    expect(alarm).toMatchObject({ AlarmActions: [template.one('SNS::Topic').ref], TreatMissingData: 'notBreaching' });
    expect(template.one('CloudWatch::Dashboard').DashboardBody).toContain(alarm.arn);
  });

  test("the topic takes this account's alarms", () => {
    expect(template.one('SNS::TopicPolicy').PolicyDocument.Statement).toContainEqual(
      expect.objectContaining({
        Effect: 'Allow',
        Principal: { Service: 'cloudwatch.amazonaws.com' },
        Condition: { StringEquals: { 'aws:SourceAccount': '<AWS::AccountId>' } },
      }),
    );
  });

  test('the dashboard reads metrics under the name that the worker writes them', () => {
    const service = template.lambda('worker').Environment.Variables.SUBTHREAD_METRICS;
    const { widgets } = JSON.parse(template.one('CloudWatch::Dashboard').DashboardBody);
    const own = widgets
      .flatMap(({ properties }) => properties.metrics ?? [])
      .filter(([space]) => space === 'Subthread');
    expect(own.map(([, name]) => name)).toContain('RunsCompleted');
    for (const metric of own) expect(metric.slice(2, 4)).toEqual(['service', service]);
  });
});
