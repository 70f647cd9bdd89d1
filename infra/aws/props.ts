import type {
  aws_certificatemanager as acm,
  aws_ec2 as ec2,
  aws_events as events,
  aws_kms as kms,
  aws_lambda as lambda,
  aws_logs as logs,
  RemovalPolicy,
  aws_route53 as route53,
  aws_secretsmanager as secretsmanager,
  aws_sns as sns,
} from 'aws-cdk-lib';

export interface SubthreadDomain {
  /** Such as `agents.example.com`. The API is served at its root. */
  readonly name: string;
  /** For that name, in the stack's region. */
  readonly certificate: acm.ICertificate;
  /**
   * Gets an alias record for the name.
   * @default - no record: point the name at the `DomainTarget` output
   */
  readonly hostedZone?: route53.IHostedZone;
}

export interface SubthreadOtlp {
  /** The base URL of a collector's OTLP/HTTP receiver, such as `https://otel.example.com:4318`. */
  readonly endpoint: string;
  /**
   * Holds the headers to send, as `name=value,name=value` with percent-encoded values.
   * @default - none
   */
  readonly headersSecret?: secretsmanager.ISecret;
  /** @default 'subthread' */
  readonly serviceName?: string;
  /**
   * Puts every workspace's prompts, replies, and tools' inputs and results in the spans.
   * @default false
   */
  readonly content?: boolean;
}

export interface SubthreadToolFunction {
  readonly function: lambda.IFunction;
  /** The workspaces whose agents may use it, or `*` for all. */
  readonly workspaces: readonly string[];
}

export interface SubthreadProps {
  /**
   * The model of agents that name none, as `provider/model`.
   * @default 'offline/echo', a stand-in that is not an LLM
   */
  readonly model?: string;
  /**
   * The models that agents may name; a trailing `*` matches any ending. It also narrows the Bedrock permissions.
   * @default - every model of each provider that is set up
   */
  readonly allowedModels?: readonly string[];
  /**
   * Whether the worker may call Amazon Bedrock, in the stack's account and region.
   * @default - true when `model` or `allowedModels` names a Bedrock model
   */
  readonly bedrock?: boolean;
  /**
   * Holds an Anthropic API key as plain text.
   * @default - none
   */
  readonly anthropicSecret?: secretsmanager.ISecret;
  /**
   * Another server that speaks Anthropic's API.
   * @default - Anthropic's own
   */
  readonly anthropicBaseUrl?: string;
  /**
   * Holds an OpenAI API key, or that of `openaiBaseUrl`, as plain text.
   * @default - none
   */
  readonly openaiSecret?: secretsmanager.ISecret;
  /**
   * Any server that speaks Chat Completions or the Responses API.
   * @default - OpenAI's own
   */
  readonly openaiBaseUrl?: string;
  /**
   * The API that `openai/` models are called through. OpenAI's reasoning models take tools only through `responses`.
   * @default - `responses` for OpenAI's own URL, and `chat` for any other
   */
  readonly openaiApi?: 'responses' | 'chat';

  /**
   * Encrypts the table, the bucket, the queues and the generated secrets.
   * @default - keys that AWS manages
   */
  readonly encryptionKey?: kms.IKey;
  /**
   * What removing the construct does to the table, the bucket, the generated secrets and the logs.
   * @default RemovalPolicy.RETAIN, which also protects the table from deletion
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * Days from its last use until a thread is erased, unless it sets its own.
   * @default - threads are kept until deleted
   */
  readonly retentionDays?: number;
  /**
   * How far back the table and the bucket can be restored, 1 to 35 days. Erased data stays in backups this long.
   * @default 35
   */
  readonly backupDays?: number;

  /**
   * Runs every function in this VPC.
   * @default - no VPC
   */
  readonly vpc?: ec2.IVpc;
  /**
   * They need a route to DynamoDB, SQS, S3, Secrets Manager and the providers.
   * @default - the private subnets of `vpc`
   */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The functions' security groups in `vpc`.
   * @default - one new group that allows all outbound traffic
   */
  readonly securityGroups?: readonly ec2.ISecurityGroup[];
  /**
   * A custom domain for the API.
   * @default - API Gateway's own address
   */
  readonly domain?: SubthreadDomain;
  /**
   * Whether the web console is served at the API's base URL.
   * @default true
   */
  readonly console?: boolean;
  /**
   * Hosts (`name` or `name:port`) that tools and webhooks may reach even on private addresses or over plain HTTP.
   * @default - none: they reach public addresses over HTTPS only
   */
  readonly toolHosts?: readonly string[];
  /**
   * Lambda functions, in the stack's region, that tools may name. The worker may invoke exactly these. A function
   * that is given alone is for the workspace `default` only.
   * @example { orders: ordersFunction, search: { function: searchFunction, workspaces: ['*'] } }
   * @default - none
   */
  readonly toolFunctions?: Readonly<Record<string, lambda.IFunction | SubthreadToolFunction>>;
  /**
   * Origins, such as `https://app.example.com`, whose pages may call the API; or `*` alone for any.
   * @default - none
   */
  readonly browserOrigins?: readonly string[];
  /**
   * Gets `run.ended` and `run.pending` of every workspace, without prompts or outputs. It must be in the stack's region.
   * @default - none
   */
  readonly eventBus?: events.IEventBus;
  /**
   * Exports every run as OpenTelemetry spans.
   * @default - no spans; a caller's `traceparent` still reaches tools
   */
  readonly otlp?: SubthreadOtlp;
  /**
   * The most deliveries to webhooks and `eventBus` at once, 2 to 100,000. One webhook takes up to 16 of them, and
   * up to 100 share an invocation.
   * @default 200
   */
  readonly webhookConcurrency?: number;

  /**
   * The most sessions that are worked on at once: from 2, up to 1,000 times `sessionsPerWorker`.
   * @default - three times `sessionsPerWorker`, or 50 if that is 1
   */
  readonly workerConcurrency?: number;
  /**
   * The most sessions that share one invocation of the worker, and so its memory, CPU and bill: 1 to 250.
   * With 1, an invocation works only on the message that Lambda gives it.
   * @default 100
   */
  readonly sessionsPerWorker?: number;
  /**
   * The worker's memory in MB, 512 to 10,240. The sessions of an invocation share it; less also means less CPU.
   * @default 1024
   */
  readonly workerMemory?: number;
  /**
   * The api function's memory in MB, 256 to 10,240. It is billed while a `?wait=` lasts.
   * @default 384
   */
  readonly apiMemory?: number;
  /**
   * The stream function's memory in MB, 256 to 10,240. It is billed while a stream is open.
   * @default 384
   */
  readonly streamMemory?: number;
  /**
   * Requests a second that API Gateway lets through to each route.
   * @default 1000
   */
  readonly throttleRate?: number;
  /**
   * The burst that it allows above that rate.
   * @default 1000
   */
  readonly throttleBurst?: number;
  /**
   * The requests that one workspace may send in a minute. Past it, only that workspace gets 429.
   * @default 30000
   */
  readonly rateLimit?: number;
  /**
   * The requests that one owner's keys may send in a minute. It counts as half of `rateLimit` at most.
   * @default 600
   */
  readonly ownerRateLimit?: number;

  /**
   * Told when an alarm is raised and when it clears. Its policy must let CloudWatch publish.
   * @default - a new topic with no subscribers
   */
  readonly alarmTopic?: sns.ITopic;
  /**
   * Whether API Gateway logs each request. The account must already have API Gateway's CloudWatch role in the region.
   * @default false
   */
  readonly accessLogs?: boolean;
  /**
   * The least that the functions log.
   * @default 'INFO'
   */
  readonly logLevel?: 'DEBUG' | 'INFO' | 'WARN' | 'ERROR' | 'SILENT';
  /**
   * How long logs are kept.
   * @default RetentionDays.ONE_MONTH
   */
  readonly logRetention?: logs.RetentionDays;
}
