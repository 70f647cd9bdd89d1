import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  App,
  aws_certificatemanager as acm,
  aws_ec2 as ec2,
  aws_events as events,
  aws_kms as kms,
  aws_logs as logs,
  RemovalPolicy,
  aws_route53 as route53,
  Stack,
  aws_secretsmanager as secretsmanager,
  aws_sns as sns,
  Validations,
} from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { beforeAll, describe, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../infra/aws/bundles.ts';
import { Subthread } from '../../infra/aws/index.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { gatewayPathOf } from '../../shared/http/grouped-routes.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { buildFunctions, type Json, type Reader, ROOT, readTemplate } from './template.ts';

const BUS = 'arn:aws:events:us-east-1:111111111111:event-bus/company';
const ORIGINS = ['https://app.example.com', 'http://localhost:5173'];
const TOPIC = 'arn:aws:sns:eu-west-1:111122223333:pager';
const CERTIFICATE = 'arn:aws:acm:eu-west-1:111122223333:certificate/abc';
const BEDROCK = 'arn:<AWS::Partition>:bedrock';
const ACCOUNT = '<AWS::Region>:<AWS::AccountId>';

let whole: Json;
let report: Json;
/** Has every prop. */
let full: Reader;
/** Can be thrown away. */
let trial: Reader;

beforeAll(async () => {
  await buildFunctions();
  const app = new App({ context: JSON.parse(readFileSync(join(ROOT, 'cdk.json'), 'utf8')).context });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));

  // A key and a secret of another stack: a grant that wrote to their policies would make a cycle.
  const platform = new Stack(app, 'Platform');
  const encryptionKey = new kms.Key(platform, 'Key', { enableKeyRotation: true });
  const anthropicSecret = new secretsmanager.Secret(platform, 'Anthropic', { encryptionKey });
  const vpc = new ec2.Vpc(platform, 'Vpc', { restrictDefaultSecurityGroup: false });
  Validations.of(platform).acknowledge(
    { id: 'AwsSolutions-SMG4', reason: 'Not the construct under test.' },
    { id: 'AwsSolutions-VPC7', reason: 'Not the construct under test.' },
  );

  const stack = new Stack(app, 'Company');
  new Subthread(stack, 'Full', {
    model: 'bedrock/eu.vendor.large',
    allowedModels: ['bedrock/eu.vendor.*', 'bedrock/other.small-v1:0', 'anthropic/*', 'openai/local'],
    anthropicSecret,
    anthropicBaseUrl: 'https://proxy.example.com/v1',
    openaiSecret: secretsmanager.Secret.fromSecretNameV2(stack, 'Openai', 'team-openai'),
    openaiBaseUrl: 'http://models.internal:8000/v1',
    openaiApi: 'responses',
    encryptionKey,
    retentionDays: 90,
    backupDays: 7,
    vpc,
    vpcSubnets: { subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS },
    domain: {
      name: 'agents.example.com',
      certificate: acm.Certificate.fromCertificateArn(stack, 'Certificate', CERTIFICATE),
      hostedZone: route53.HostedZone.fromHostedZoneAttributes(stack, 'Zone', {
        hostedZoneId: 'Z0123456789',
        zoneName: 'example.com',
      }),
    },
    toolHosts: ['crm.internal', '10.0.3.7:8080'],
    browserOrigins: ORIGINS,
    workerConcurrency: 200,
    sessionsPerWorker: 1,
    eventBus: events.EventBus.fromEventBusArn(stack, 'Bus', BUS),
    otlp: {
      endpoint: 'https://otel.example.com/otlp/',
      headersSecret: secretsmanager.Secret.fromSecretNameV2(stack, 'Otel', 'otel'),
      serviceName: 'agents',
    },
    workerMemory: 512,
    apiMemory: 768,
    streamMemory: 640,
    throttleRate: 50,
    throttleBurst: 75,
    rateLimit: 600,
    alarmTopic: sns.Topic.fromTopicArn(stack, 'Pager', TOPIC),
    accessLogs: true,
    logLevel: 'WARN',
    logRetention: logs.RetentionDays.ONE_WEEK,
  });
  new Subthread(stack, 'Trial', {
    bedrock: true,
    console: false,
    browserOrigins: ['*'],
    removalPolicy: RemovalPolicy.DESTROY,
  });

  const assembly = app.synth();
  whole = assembly.getStackByName('Company').template;
  report = JSON.parse(readFileSync(join(assembly.directory, 'validation-report.json'), 'utf8'));
  full = readTemplate(whole, 'Full');
  trial = readTemplate(whole, 'Trial');
});

test("cdk-nag's AWS Solutions pack and the CDK's validator find nothing", () => {
  expect(report.pluginReports.flatMap(({ violations }) => violations)).toEqual([]);
});

test('two instances fit in one stack with room to spare, and share no name', () => {
  expect(Object.keys(whole.Resources).length).toBeLessThan(400);
  const metrics = (template: Reader) => template.lambda('worker').Environment.Variables.SUBTHREAD_METRICS;
  expect(metrics(full)).not.toBe(metrics(trial));
  expect(full.one('ApiGateway::RestApi').Name).not.toBe(trial.one('ApiGateway::RestApi').Name);
});

test.each(FUNCTION_NAMES)('the props reach the settings of %s', (name) => {
  expect(readSettings(full.lambda(name).Environment.Variables)).toMatchObject({
    models: {
      default: 'bedrock/eu.vendor.large',
      allowed: ['bedrock/eu.vendor.*', 'bedrock/other.small-v1:0', 'anthropic/*', 'openai/local'],
      bedrock: {},
      anthropic: { baseUrl: 'https://proxy.example.com/v1' },
      openai: { baseUrl: 'http://models.internal:8000/v1', key: { arn: 'team-openai' }, api: 'responses' },
    },
    toolHosts: ['crm.internal', '10.0.3.7:8080'],
    browserOrigins: ORIGINS,
    retentionDays: 90,
    rateLimit: 600,
    logLevel: 'WARN',
  });
});

describe('models', () => {
  test("only the worker may call Bedrock or read a provider's key", () => {
    const may = (pattern: RegExp) =>
      FUNCTION_NAMES.filter((name) => pattern.test(JSON.stringify(full.statements(name))));
    expect(may(/bedrock:/)).toEqual(['worker']);
    expect(may(/Anthropic/)).toEqual(['worker']);
    expect(may(/secret:team-openai-\?{6}/)).toEqual(['worker']);
  });

  test.each(['InvokeModel', 'InvokeModelWithResponseStream'])('%s is allowed on the allowed models only', (call) => {
    const resources = (template: Reader) =>
      template.allowed('worker').flatMap((pair) => (pair.startsWith(`bedrock:${call} `) ? pair.split(' ')[1] : []));
    const expected = (...ids: string[]) => [
      ...ids.map((id) => `${BEDROCK}:<AWS::Region>::foundation-model/${id}`),
      ...ids.map((id) => `${BEDROCK}:${ACCOUNT}:inference-profile/${id}`),
      `${BEDROCK}:${ACCOUNT}:project/default`,
    ];
    expect(resources(full).sort()).toEqual(expected('eu.vendor.*', 'other.small-v1:0').sort());
    expect(resources(trial).sort()).toEqual(expected('*').sort());
  });

  test('models of other regions, or of none, are allowed through an allowed profile only', () => {
    expect(trial.statements('worker').filter(({ Condition }) => Condition)).toEqual([
      {
        Effect: 'Allow',
        Action: ['bedrock:InvokeModel', 'bedrock:InvokeModelWithResponseStream'],
        Resource: [`${BEDROCK}:*::foundation-model/*`, `${BEDROCK}:::foundation-model/*`],
        Condition: { StringLike: { 'bedrock:InferenceProfileArn': [`${BEDROCK}:${ACCOUNT}:inference-profile/*`] } },
      },
    ]);
  });
});

test('encryptionKey encrypts all state, and every function may use it', () => {
  const key = full.one('DynamoDB::Table').SSESpecification.KMSMasterKeyId;
  expect(JSON.stringify(key)).toContain('Key');
  const [bucket] = full.one('S3::Bucket').BucketEncryption.ServerSideEncryptionConfiguration;
  expect(bucket.ServerSideEncryptionByDefault.KMSMasterKeyID).toEqual(key);
  expect(full.all('SQS::Queue').map((queue) => queue.KmsMasterKeyId)).toEqual([key, key, key]);
  expect(full.all('SecretsManager::Secret').map((secret) => secret.KmsKeyId)).toEqual([key, key]);
  for (const name of FUNCTION_NAMES) {
    const grant = { Effect: 'Allow', Action: ['kms:Decrypt', 'kms:GenerateDataKey'], Resource: key };
    expect(full.statements(name)).toContainEqual(grant);
  }
});

test('without the console there is no function, route or output for it', () => {
  expect(trial.all('Lambda::Function', 'Console')).toEqual([]);
  expect(trial.methods().filter(({ path }) => path === '/' || path.startsWith('/assets'))).toEqual([]);
  expect([trial.output('ConsoleUrl'), full.output('ConsoleUrl')]).toEqual([undefined, 'https://agents.example.com/']);
});

test('every function knows of eventBus, and only the webhooks function may put events on it', () => {
  for (const name of FUNCTION_NAMES) {
    expect(readSettings(full.lambda(name).Environment.Variables).eventBus).toBe(BUS);
    const granted = full.allowed(name).filter((pair) => pair.startsWith('events:'));
    expect(granted).toEqual(name === 'webhooks' ? [`events:PutEvents ${BUS}`] : []);
  }
});

test('every function knows of otlp, and only the webhooks function may read its headers', () => {
  for (const name of FUNCTION_NAMES) {
    expect(readSettings(full.lambda(name).Environment.Variables).otlp).toEqual({
      url: 'https://otel.example.com/otlp/v1/traces',
      encoding: 'protobuf',
      headers: { arn: 'otel' },
      serviceName: 'agents',
      content: false,
    });
    expect(full.allowed(name).some((pair) => pair.includes('secret:otel-'))).toBe(name === 'webhooks');
  }
  expect(full.allowed('webhooks')).toContain(`dynamodb:Query ${full.one('DynamoDB::Table').arn}`);
});

test('backupDays bounds the backups of both the table and the bucket', () => {
  expect(full.one('DynamoDB::Table').PointInTimeRecoverySpecification.RecoveryPeriodInDays).toBe(7);
  expect(full.one('S3::Bucket').LifecycleConfiguration.Rules[0].NoncurrentVersionExpiration.NoncurrentDays).toBe(7);
});

test('RemovalPolicy.DESTROY leaves nothing behind, and nothing in the way', () => {
  const kept = Object.entries<Json>(whole.Resources).filter(([, { DeletionPolicy }]) => DeletionPolicy === 'Retain');
  expect(kept.map(([id]) => id).filter((id) => id.startsWith('Trial'))).toEqual([]);
  expect(trial.one('DynamoDB::Table').DeletionProtectionEnabled).toBe(false);
  expect(trial.one('S3::Bucket').Tags).toContainEqual({ Key: 'aws-cdk:auto-delete-objects', Value: 'true' });
});

test.each(FUNCTION_NAMES)('Lambda may put %s in the VPC, and its code may not touch the network', (name) => {
  expect(full.lambda(name).VpcConfig.SubnetIds).toHaveLength(2);
  expect(full.lambda(name).VpcConfig.SecurityGroupIds).toEqual([`<${full.one('EC2::SecurityGroup').id}.GroupId>`]);
  expect(full.allowed(name)).toContain('ec2:CreateNetworkInterface *');
  expect(full.statements(name).find(({ Effect }) => Effect === 'Deny')).toMatchObject({
    Action: expect.arrayContaining(['ec2:CreateNetworkInterface']),
    Condition: { Null: { 'lambda:SourceFunctionArn': 'false' } },
  });
});

test('a custom domain is regional, serves the stage at its root and becomes the URL', () => {
  expect(full.one('ApiGateway::DomainName')).toMatchObject({
    RegionalCertificateArn: CERTIFICATE,
    SecurityPolicy: 'TLS_1_2',
  });
  const mapping = full.one('ApiGateway::BasePathMapping');
  expect([mapping.Stage, mapping.BasePath]).toEqual([full.one('ApiGateway::Stage').ref, undefined]);
  expect(full.one('Route53::RecordSet').Name).toBe('agents.example.com.');
  expect(full.output('ApiUrl')).toBe('https://agents.example.com');
});

test("the gateway answers each path's preflight, and lets pages read its own errors", () => {
  const preflights = full.methods().filter(({ HttpMethod }) => HttpMethod === 'OPTIONS');
  expect(new Set(preflights.map(({ path }) => path))).toEqual(new Set(Object.values(ROUTES).map(gatewayPathOf)));
  for (const { Integration } of preflights) {
    const [{ ResponseParameters, ResponseTemplates }] = Integration.IntegrationResponses;
    expect(Integration.Type).toBe('MOCK');
    expect(ResponseParameters['method.response.header.Access-Control-Allow-Origin']).toBe(`'${ORIGINS[0]}'`);
    expect(ResponseParameters['method.response.header.Access-Control-Allow-Headers']).toBe("'Authorization,*'");
    expect(ResponseTemplates['application/json']).toContain(`$origin == "${ORIGINS[1]}"`);
    expect(Integration.ContentHandling).toBe('CONVERT_TO_TEXT');
  }
  expect(full.one('S3::Bucket').CorsConfiguration.CorsRules[0].AllowedOrigins).toEqual(expect.arrayContaining(ORIGINS));
  expect(full.one('ApiGateway::GatewayResponse', 'GatewayTHROTTLED').ResponseParameters).toMatchObject({
    'gatewayresponse.header.Access-Control-Allow-Origin': "'*'",
  });
});

test('limits, logs and the alarm topic are as given', () => {
  const stage = full.one('ApiGateway::Stage');
  expect(stage.MethodSettings).toMatchObject([{ ThrottlingRateLimit: 50, ThrottlingBurstLimit: 75 }]);
  expect(stage.AccessLogSetting.DestinationArn).toContain(full.one('Logs::LogGroup', 'AccessLogs').id);
  expect(full.one('Lambda::EventSourceMapping', 'Worker').ScalingConfig.MaximumConcurrency).toBe(200);
  expect(['worker', 'api', 'stream'].map((name) => full.lambda(name).MemorySize)).toEqual([512, 768, 640]);
  expect(['api', 'stream'].map((name) => trial.lambda(name).MemorySize)).toEqual([384, 384]);
  expect(new Set(full.all('Logs::LogGroup').map((group) => group.RetentionInDays))).toEqual(new Set([7]));
  expect(new Set(full.all('CloudWatch::Alarm').flatMap((alarm) => alarm.AlarmActions))).toEqual(new Set([TOPIC]));
  expect(full.all('SNS::Topic')).toEqual([]);
});
