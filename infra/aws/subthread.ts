import {
  type aws_apigateway as apigateway,
  CfnOutput,
  type aws_cloudwatch as cloudwatch,
  type aws_dynamodb as dynamodb,
  Names,
  type aws_s3 as s3,
  type aws_secretsmanager as secretsmanager,
  type aws_sns as sns,
  type aws_sqs as sqs,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { createAlarms, createAlarmTopic } from './alarms.ts';
import { allowBrowsers } from './browser-access.ts';
import { checkProps } from './config.ts';
import { createDashboard } from './dashboard.ts';
import { createFunctions, type Functions } from './functions.ts';
import { createGateway } from './gateway.ts';
import type { SubthreadProps } from './props.ts';
import { createStorage } from './storage.ts';

/** The whole service: its API, functions, storage and alarms. */
export class Subthread extends Construct {
  /** The base URL, with no trailing slash. */
  readonly url: string;
  /** Where a browser opens the console. Undefined when `console` is false. */
  readonly consoleUrl?: string;
  /** Holds the root API key. */
  readonly rootKeySecret: secretsmanager.ISecret;
  /** Encrypts stored tool headers. A copy of the table needs it. */
  readonly headerKeySecret: secretsmanager.ISecret;
  readonly restApi: apigateway.RestApi;
  readonly functions: Readonly<Functions>;
  readonly table: dynamodb.Table;
  readonly bucket: s3.Bucket;
  readonly queue: sqs.Queue;
  readonly deadLetterQueue: sqs.Queue;
  readonly alarmTopic: sns.ITopic;
  readonly alarms: readonly cloudwatch.Alarm[];
  readonly dashboard: cloudwatch.Dashboard;

  constructor(scope: Construct, id: string, props: SubthreadProps = {}) {
    super(scope, id);
    const config = checkProps(props);
    const instance = Names.uniqueResourceName(this, { maxLength: 100, separator: '-', allowedSpecialCharacters: '-' });

    const storage = createStorage(this, config);
    const functions = createFunctions(this, instance, storage, config);
    const { restApi, url } = createGateway(this, instance, functions, config);
    allowBrowsers(storage.bucket, restApi, functions, config);
    const watched = { instance, storage, functions, restApi };
    const alarmTopic = config.alarmTopic ?? createAlarmTopic(this);
    const alarms = createAlarms(this, watched, alarmTopic);

    this.url = url;
    this.consoleUrl = config.console ? `${url}/` : undefined;
    this.rootKeySecret = storage.rootKeySecret;
    this.headerKeySecret = storage.headerKeySecret;
    this.restApi = restApi;
    this.functions = functions;
    this.table = storage.table;
    this.bucket = storage.bucket;
    this.queue = storage.queue;
    this.deadLetterQueue = storage.deadLetterQueue;
    this.alarmTopic = alarmTopic;
    this.alarms = alarms;
    this.dashboard = createDashboard(this, watched, alarms);

    const output = (name: string, value: string, description: string): CfnOutput =>
      new CfnOutput(this, name, { value, description });
    output('ApiUrl', url, 'The base URL of the API');
    if (this.consoleUrl) output('ConsoleUrl', this.consoleUrl, 'The web console; sign in with an API key');
    output('RootKeySecretArn', this.rootKeySecret.secretArn, 'The secret that holds the root API key');
    output('AlarmTopicArn', alarmTopic.topicArn, 'Subscribe to this topic to hear of alarms');
    output('DashboardName', this.dashboard.dashboardName, 'The CloudWatch dashboard');
  }
}
