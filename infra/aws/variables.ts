import type { aws_secretsmanager as secretsmanager } from 'aws-cdk-lib';
import type { FunctionName } from './bundles.ts';
import type { Config } from './config.ts';
import type { Storage } from './storage.ts';
import { STREAM_SECONDS, TIMEOUT_SECONDS } from './timeouts.ts';

/** A write that a function sent just before its timeout may still land, and clocks differ. */
const PURGE_MARGIN_SECONDS = 120;

/** A partial ARN is ambiguous when the name ends in a hyphen and six characters, as "team-openai" does. */
function secretId(secret: secretsmanager.ISecret | undefined): string | undefined {
  return secret && (secret.secretFullArn ?? secret.secretName);
}

/** What `readSettings` reads. Every function is told of every secret: its role decides which it can open. */
export function settingsVariables(
  name: FunctionName,
  instance: string,
  storage: Storage,
  config: Config,
): Record<string, string> {
  const tools = Object.entries(config.toolFunctions);
  const variables = {
    SUBTHREAD_TABLE: storage.table.tableName,
    SUBTHREAD_BUCKET: storage.bucket.bucketName,
    SUBTHREAD_QUEUE_URL: storage.queue.queueUrl,
    SUBTHREAD_OUTBOX_URL: storage.outbox.queueUrl,
    SUBTHREAD_EVENT_BUS: config.eventBus?.eventBusArn,
    OTEL_EXPORTER_OTLP_ENDPOINT: config.otlp?.endpoint,
    OTEL_EXPORTER_OTLP_HEADERS_SECRET: secretId(config.otlp?.headersSecret),
    OTEL_SERVICE_NAME: config.otlp?.serviceName,
    SUBTHREAD_OTLP_CONTENT: config.otlp?.content ? 'on' : undefined,
    SUBTHREAD_ADMIN_KEY_SECRET: secretId(storage.rootKeySecret),
    SUBTHREAD_ENCRYPTION_KEY_SECRET: secretId(storage.headerKeySecret),
    SUBTHREAD_MODEL: config.model,
    SUBTHREAD_ALLOWED_MODELS: config.allowedModels?.join(),
    // Lambda always has AWS credentials, which would otherwise count as Bedrock being set up.
    SUBTHREAD_BEDROCK: config.bedrock ? 'on' : 'off',
    ANTHROPIC_API_KEY_SECRET: secretId(config.anthropicSecret),
    ANTHROPIC_BASE_URL: config.anthropicBaseUrl,
    OPENAI_API_KEY_SECRET: secretId(config.openaiSecret),
    OPENAI_BASE_URL: config.openaiBaseUrl,
    SUBTHREAD_OPENAI_API: config.openaiApi,
    SUBTHREAD_TOOL_HOSTS: config.toolHosts.join(),
    // A tool's function may itself refer to the API's URL. That would be a cycle if the API's functions referred to it.
    SUBTHREAD_TOOL_FUNCTIONS:
      name === 'worker' ? tools.map(([id, tool]) => `${id}=${tool.function.functionArn}`).join() : undefined,
    SUBTHREAD_TOOL_FUNCTION_WORKSPACES: tools.map(([id, tool]) => `${id}=${tool.workspaces.join('+')}`).join(),
    SUBTHREAD_BROWSER_ORIGINS: config.browserOrigins.join(),
    SUBTHREAD_RETENTION_DAYS: config.retentionDays?.toString(),
    SUBTHREAD_RATE_LIMIT: config.rateLimit?.toString(),
    SUBTHREAD_OWNER_RATE_LIMIT: config.ownerRateLimit?.toString(),
    SUBTHREAD_SESSIONS_PER_WORKER: String(config.sessionsPerWorker),
    SUBTHREAD_WORKER_INVOCATIONS: String(config.workerInvocations),
    SUBTHREAD_DELIVERIES_PER_INVOCATION: String(config.deliveriesPerInvocation),
    SUBTHREAD_STREAM_SECONDS: String(STREAM_SECONDS),
    SUBTHREAD_PURGE_GRACE_SECONDS: String(Math.max(...Object.values(TIMEOUT_SECONDS)) + PURGE_MARGIN_SECONDS),
    SUBTHREAD_LOG_LEVEL: config.logLevel,
    SUBTHREAD_METRICS: instance,
  };
  return Object.fromEntries(Object.entries(variables).filter((entry): entry is [string, string] => Boolean(entry[1])));
}
