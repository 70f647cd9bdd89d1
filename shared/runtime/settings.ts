import * as z from 'zod';
import { DEFAULT_WORKSPACE } from '../contract/access.ts';
import { FunctionName, ModelName, OFFLINE_MODEL } from '../contract/agents.ts';
import { Slug } from '../contract/common.ts';
import { RetentionDays } from '../contract/threads.ts';

export const LOG_LEVELS = ['DEBUG', 'INFO', 'WARN', 'ERROR', 'SILENT'] as const;

export type Environment = Record<string, string | undefined>;

/** A secret, or the ARN of the Secrets Manager secret that holds it. */
export type SecretSource = { value: string } | { arn: string };

/** Everything that differs between deployments, AWS and the embedded stack included. */
export interface Settings {
  table: string;
  bucket: string;
  queueUrl: string;
  /** The queue of deliveries. Unset: none can be sent. */
  outboxUrl?: string;
  /** The name or ARN of the EventBridge bus that is told of every top-level run. */
  eventBus?: string;
  /** Unset: no spans are exported. */
  otlp?: OtlpSettings;
  region: string;
  /** Unset: AWS itself. */
  endpoints: { dynamodb?: string; sqs?: string; s3?: string; lambda?: string; events?: string };
  adminKey?: SecretSource;
  /** Encrypts the headers of tools and endpoint agents, and the secrets of runs and webhooks. */
  encryptionKey?: SecretSource;
  models: ModelSettings;
  /** Hosts (`name` or `name:port`) that tools may reach even on private addresses or over plain HTTP. */
  toolHosts: string[];
  /** Whether tools may reach loopback addresses, and the ports there that they never may. */
  toolLoopback: { allowed: boolean; exceptPorts: number[] };
  toolFunctions: ToolFunction[];
  /** Origins whose pages may call the API, or `*`. */
  browserOrigins: string[];
  /** The `service` dimension of the metrics. Unset: none are written. */
  metrics?: string;
  /** For threads without their own. Unset: kept until deleted. */
  retentionDays?: number;
  /** The most sessions in one invocation of the worker. With 1, it works only the message that started it. */
  sessionsPerWorker: number;
  /** The most invocations of the worker at once. */
  workerInvocations: number;
  /** The most deliveries in one invocation of the webhooks function. */
  deliveriesPerInvocation: number;
  /** How long a dead worker blocks its session. */
  leaseSeconds: number;
  /** A run fails once this many workers in a row have died on it with no progress between. */
  maxReceives: number;
  /** How long after acceptance the janitor first wakes a run that has not ended. */
  overdueSeconds: number;
  /** How long a writer may outlive a deletion: the longest function timeout, and a margin for its last request. */
  purgeGraceSeconds: number;
  /** The life of one streamed answer; clients resume after it. */
  streamSeconds: number;
  /** The requests that one workspace may send in a minute. */
  rateLimit: number;
  /** Those that one owner's keys may send. */
  ownerRateLimit: number;
  logLevel: (typeof LOG_LEVELS)[number];
}

/** The operator's OpenTelemetry collector. */
export interface OtlpSettings {
  /** Where spans are posted. */
  url: string;
  encoding: 'protobuf' | 'json';
  /** As `name=value,name=value`. */
  headers?: SecretSource;
  serviceName: string;
  /** Whether spans hold prompts, replies, and tools' inputs and results. */
  content: boolean;
}

/** A Lambda function that tools may name. */
export interface ToolFunction {
  name: string;
  /** Its ARN, or in the embedded stack a module's path. On AWS only the worker is told. */
  target?: string;
  /** Those that may use it, or `*` for all. */
  workspaces: string[];
}

/** A provider is set up when its field is present. */
export interface ModelSettings {
  default: string;
  /** Model names; a trailing `*` matches any ending. Unset: all. */
  allowed?: string[];
  openai?: { baseUrl: string; key?: SecretSource; api: 'responses' | 'chat' };
  anthropic?: { baseUrl: string; key?: SecretSource };
  bedrock?: { baseUrl?: string; region: string; key?: SecretSource };
  /** The wait before a model call's first retry; it doubles each time. */
  retryMs: number;
}

/** A setting that is missing or wrong. The message is one line. */
export class SettingsError extends Error {}

const required = z.string('is not set');
const url = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
const list = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const whole = z.coerce.number('must be a number').int('must be a whole number').positive('must be above 0');
const onOff = z.stringbool('must be "on" or "off"');

/** `name=value,name=value`. A value may hold spaces, as a path can. */
function byFunction<Value>(value: z.ZodType<Value, string>, example: string): z.ZodType<Map<string, Value>> {
  const remedy = `write entries such as ${example}, with commas between them`;
  return z
    .string()
    .transform((text) => text.split(/,|\s+(?=[\w-]+=)/).filter((entry) => entry.trim()))
    .pipe(z.array(z.string().regex(/=\s*\S/, remedy)))
    .transform((entries) => entries.map((entry) => entry.split(/=(.*)/s, 2).map((part) => part.trim())))
    .pipe(z.array(z.tuple([FunctionName, value])))
    .refine((entries) => new Map(entries).size === entries.length, 'names a function twice')
    .transform((entries) => new Map(entries))
    .default(new Map());
}

const workspaceList = z
  .string()
  .transform((text) => text.split('+'))
  .refine((ids) => ids.every((id) => id === '*' || Slug.safeParse(id).success), 'join workspaces with "+", or use "*"');

const Variables = z.object({
  SUBTHREAD_TABLE: required,
  SUBTHREAD_BUCKET: required,
  SUBTHREAD_QUEUE_URL: required,
  SUBTHREAD_OUTBOX_URL: z.string().optional(),
  SUBTHREAD_EVENT_BUS: z.string().optional(),
  SUBTHREAD_DYNAMODB_URL: url.optional(),
  SUBTHREAD_SQS_URL: url.optional(),
  SUBTHREAD_S3_URL: url.optional(),
  SUBTHREAD_LAMBDA_URL: url.optional(),
  SUBTHREAD_EVENTS_URL: url.optional(),
  SUBTHREAD_MODEL: ModelName.default(OFFLINE_MODEL),
  SUBTHREAD_ALLOWED_MODELS: list.optional(),
  SUBTHREAD_BEDROCK: onOff.optional(),
  SUBTHREAD_RETRY_MS: whole.default(250),
  SUBTHREAD_TOOL_HOSTS: list.default([]),
  SUBTHREAD_TOOL_LOOPBACK: onOff.default(false),
  SUBTHREAD_TOOL_BLOCKED_PORTS: list
    .pipe(z.array(z.string().transform(Number).pipe(z.int('must be ports'))))
    .default([]),
  SUBTHREAD_TOOL_FUNCTIONS: byFunction(z.string(), 'orders=./orders.mjs'),
  SUBTHREAD_TOOL_FUNCTION_WORKSPACES: byFunction(workspaceList, 'orders=default+acme'),
  SUBTHREAD_BROWSER_ORIGINS: list.default([]),
  SUBTHREAD_METRICS: z.string().optional(),
  SUBTHREAD_RETENTION_DAYS: z.string().transform(Number).pipe(RetentionDays).optional(),
  SUBTHREAD_SESSIONS_PER_WORKER: whole.default(1),
  SUBTHREAD_WORKER_INVOCATIONS: whole.default(2),
  SUBTHREAD_DELIVERIES_PER_INVOCATION: whole.default(100),
  SUBTHREAD_LEASE_SECONDS: whole.default(60),
  SUBTHREAD_MAX_RECEIVES: whole.default(3),
  SUBTHREAD_OVERDUE_SECONDS: whole.default(120),
  SUBTHREAD_PURGE_GRACE_SECONDS: whole.default(1_020),
  SUBTHREAD_STREAM_SECONDS: whole.default(240),
  SUBTHREAD_RATE_LIMIT: whole.default(30_000),
  SUBTHREAD_OWNER_RATE_LIMIT: whole.default(600),
  SUBTHREAD_LOG_LEVEL: z.string().toUpperCase().pipe(z.enum(LOG_LEVELS)).default('INFO'),
  SUBTHREAD_OPENAI_API: z.enum(['responses', 'chat'], 'use "responses" or "chat"').optional(),
  SUBTHREAD_OTLP_CONTENT: onOff.default(false),
  OTEL_EXPORTER_OTLP_ENDPOINT: url.optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url.optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: z.string().optional(),
  OTEL_SERVICE_NAME: z.string().default('subthread'),
  OPENAI_BASE_URL: url.optional(),
  ANTHROPIC_BASE_URL: url.optional(),
  AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url.optional(),
});
type Variables = z.infer<typeof Variables>;

/** `NAME` holds the secret itself, `NAME_SECRET` its ARN. */
function secret(env: Environment, name: string): SecretSource | undefined {
  const value = env[name];
  const arn = env[`${name}_SECRET`];
  if (value) return { value };
  return arn ? { arn } : undefined;
}

function modelSettings(env: Environment, variables: Variables, region: string): ModelSettings {
  const keyed = (name: 'OPENAI' | 'ANTHROPIC', vendorUrl: string): ModelSettings['anthropic'] => {
    const key = secret(env, `${name}_API_KEY`);
    const baseUrl = variables[`${name}_BASE_URL`];
    return key || baseUrl ? { baseUrl: baseUrl ?? vendorUrl, key } : undefined;
  };
  const openai = keyed('OPENAI', 'https://api.openai.com/v1');
  // OpenAI's regional hosts, such as eu.api.openai.com, are its own too.
  const isVendor = openai && /(^|\.)api\.openai\.com$/.test(new URL(openai.baseUrl).hostname);
  const bedrock = {
    baseUrl: variables.AWS_ENDPOINT_URL_BEDROCK_RUNTIME,
    region,
    key: secret(env, 'AWS_BEARER_TOKEN_BEDROCK'),
  };
  const hasBedrock = Boolean(bedrock.baseUrl || bedrock.key || env.AWS_ACCESS_KEY_ID || env.AWS_PROFILE);
  return {
    default: variables.SUBTHREAD_MODEL,
    allowed: variables.SUBTHREAD_ALLOWED_MODELS,
    openai: openai && { ...openai, api: variables.SUBTHREAD_OPENAI_API ?? (isVendor ? 'responses' : 'chat') },
    anthropic: keyed('ANTHROPIC', 'https://api.anthropic.com/v1'),
    bedrock: (variables.SUBTHREAD_BEDROCK ?? hasBedrock) ? bedrock : undefined,
    retryMs: variables.SUBTHREAD_RETRY_MS,
  };
}

function otlpSettings(env: Environment, variables: Variables): OtlpSettings | undefined {
  const { OTEL_EXPORTER_OTLP_ENDPOINT: base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: whole } = variables;
  const url = whole ?? base?.replace(/(\/v1\/traces)?\/*$/, '/v1/traces');
  if (!url) return undefined;
  return {
    url,
    encoding: variables.OTEL_EXPORTER_OTLP_PROTOCOL === 'http/json' ? 'json' : 'protobuf',
    headers: secret(env, 'OTEL_EXPORTER_OTLP_HEADERS'),
    serviceName: variables.OTEL_SERVICE_NAME,
    content: variables.SUBTHREAD_OTLP_CONTENT,
  };
}

function toolFunctions(variables: Variables): ToolFunction[] {
  const { SUBTHREAD_TOOL_FUNCTIONS: targets, SUBTHREAD_TOOL_FUNCTION_WORKSPACES: workspaces } = variables;
  return [...new Set([...targets.keys(), ...workspaces.keys()])].map((name) => ({
    name,
    target: targets.get(name),
    workspaces: workspaces.get(name) ?? [DEFAULT_WORKSPACE],
  }));
}

/** The only reader of environment variables. An empty variable counts as unset. */
export function readSettings(env: Environment): Settings {
  const parsed = Variables.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (!parsed.success) {
    throw new SettingsError(
      parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`).join('; '),
    );
  }
  const variables = parsed.data;
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
  return {
    table: variables.SUBTHREAD_TABLE,
    bucket: variables.SUBTHREAD_BUCKET,
    queueUrl: variables.SUBTHREAD_QUEUE_URL,
    outboxUrl: variables.SUBTHREAD_OUTBOX_URL,
    eventBus: variables.SUBTHREAD_EVENT_BUS,
    otlp: otlpSettings(env, variables),
    region,
    endpoints: {
      dynamodb: variables.SUBTHREAD_DYNAMODB_URL,
      sqs: variables.SUBTHREAD_SQS_URL,
      s3: variables.SUBTHREAD_S3_URL,
      lambda: variables.SUBTHREAD_LAMBDA_URL,
      events: variables.SUBTHREAD_EVENTS_URL,
    },
    adminKey: secret(env, 'SUBTHREAD_ADMIN_KEY'),
    encryptionKey: secret(env, 'SUBTHREAD_ENCRYPTION_KEY'),
    models: modelSettings(env, variables, region),
    toolHosts: variables.SUBTHREAD_TOOL_HOSTS,
    toolLoopback: { allowed: variables.SUBTHREAD_TOOL_LOOPBACK, exceptPorts: variables.SUBTHREAD_TOOL_BLOCKED_PORTS },
    toolFunctions: toolFunctions(variables),
    browserOrigins: variables.SUBTHREAD_BROWSER_ORIGINS,
    metrics: variables.SUBTHREAD_METRICS,
    retentionDays: variables.SUBTHREAD_RETENTION_DAYS,
    sessionsPerWorker: variables.SUBTHREAD_SESSIONS_PER_WORKER,
    workerInvocations: variables.SUBTHREAD_WORKER_INVOCATIONS,
    deliveriesPerInvocation: variables.SUBTHREAD_DELIVERIES_PER_INVOCATION,
    leaseSeconds: variables.SUBTHREAD_LEASE_SECONDS,
    maxReceives: variables.SUBTHREAD_MAX_RECEIVES,
    overdueSeconds: variables.SUBTHREAD_OVERDUE_SECONDS,
    purgeGraceSeconds: variables.SUBTHREAD_PURGE_GRACE_SECONDS,
    streamSeconds: variables.SUBTHREAD_STREAM_SECONDS,
    rateLimit: variables.SUBTHREAD_RATE_LIMIT,
    ownerRateLimit: variables.SUBTHREAD_OWNER_RATE_LIMIT,
    logLevel: variables.SUBTHREAD_LOG_LEVEL,
  };
}
