import { aws_logs as logs, RemovalPolicy, Token } from 'aws-cdk-lib';
import * as z from 'zod';
import { DEFAULT_WORKSPACE } from '../../shared/contract/access.ts';
import { FunctionName, ModelName, OFFLINE_MODEL } from '../../shared/contract/agents.ts';
import { Slug } from '../../shared/contract/common.ts';
import { RetentionDays } from '../../shared/contract/threads.ts';
import { isAllowed, splitModel } from '../../shared/runtime/providers.ts';
import { LOG_LEVELS } from '../../shared/runtime/settings.ts';
import type { SubthreadDomain, SubthreadProps, SubthreadToolFunction } from './props.ts';
import {
  defaultConcurrency,
  MOST_INVOCATIONS,
  MOST_SESSIONS_PER_WORKER,
  SESSIONS_PER_WORKER,
  sizeWebhooks,
  sizeWorkers,
  type WebhooksSize,
  type WorkerSize,
} from './worker-size.ts';

/** A prop that is wrong. The message is one line: the prop, the cause and the remedy. */
export class PropsError extends Error {}

/** Lambda allows 4 KB of variables; the rest is for names, URLs and ARNs. */
const LIST_CHARACTERS = 2_000;

/** A function's ARN is known only at deployment. This allows for a long one. */
const ARN_CHARACTERS = 130;

/** A token's value is known only at deployment, so it passes unchecked. */
function text(isValid: (value: string) => boolean, remedy: string): z.ZodString {
  return z.string(remedy).refine((value) => Token.isUnresolved(value) || isValid(value), remedy);
}

function whole(min: number, max: number): z.ZodNumber {
  const remedy = `use a whole number from ${min} to ${max}`;
  return z.int(remedy).min(min, remedy).max(max, remedy);
}

function construct<Value>(type: string): z.ZodCustom<NonNullable<Value>, NonNullable<Value>> {
  return z.custom((value) => typeof value === 'object' && value !== null && 'node' in value, `pass an ${type}`);
}

const Model = ModelName.regex(
  /^(offline\/echo$|bedrock\/(?!arn:)[^/]+$|anthropic\/|openai\/)/,
  'use offline/echo, bedrock/<model or profile id>, anthropic/<model> or openai/<model>',
);
const ModelRule = z
  .string()
  .refine(
    (rule) => Model.safeParse(rule.replace(/\*$/, 'x')).success || rule === 'offline/*',
    'use a model such as "anthropic/<model>", or its beginning and a "*"',
  );
const BaseUrl = text(
  (value) => /^https?:\/\/[^/@]+(\/|$)/.test(value) && URL.canParse(value),
  'use an http or https URL with no user or password in it',
);
const Host = text(
  (value) => /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(value) && URL.canParse(`http://${value}`),
  'use "name" or "name:port", with no scheme, path or "*"',
);
// An origin is written into a mapping template of API Gateway, where quotes, "$" and "#" would be code.
const Origin = text(
  (value) =>
    value === '*' || (/^https?:\/\/[\w.:-]+$/.test(value) && URL.canParse(value) && new URL(value).origin === value),
  'use an origin as a browser sends it, such as "https://app.example.com": lower case, with no path',
);
const Switch = z.boolean('use true or false');
const Secret = construct<SubthreadProps['openaiSecret']>('ISecret');
const Workspace = z
  .string()
  .refine((id) => id === '*' || Slug.safeParse(id).success, 'use the id of a workspace, or "*"');
const ToolFunction = z.preprocess(
  (given) => ('function' in Object(given) ? given : { function: given }),
  z.strictObject({
    function: z.custom<SubthreadToolFunction['function']>(
      (value) => 'functionArn' in Object(value),
      'pass an IFunction',
    ),
    workspaces: z.array(Workspace).min(1, 'is empty; name a workspace, or "*" for all').default([DEFAULT_WORKSPACE]),
  }),
);

const Props = z.strictObject({
  model: Model.default(OFFLINE_MODEL),
  allowedModels: z.array(ModelRule).min(1, 'is empty; leave it out to allow every model').optional(),
  bedrock: Switch.optional(),
  anthropicSecret: Secret.optional(),
  anthropicBaseUrl: BaseUrl.optional(),
  openaiSecret: Secret.optional(),
  openaiBaseUrl: BaseUrl.optional(),
  openaiApi: z.enum(['responses', 'chat'], 'use "responses" or "chat"').optional(),
  encryptionKey: construct<SubthreadProps['encryptionKey']>('IKey').optional(),
  removalPolicy: z
    .enum([RemovalPolicy.RETAIN, RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE, RemovalPolicy.DESTROY])
    .default(RemovalPolicy.RETAIN),
  retentionDays: RetentionDays.optional(),
  backupDays: whole(1, 35).default(35),
  vpc: construct<SubthreadProps['vpc']>('IVpc').optional(),
  vpcSubnets: z.custom<SubthreadProps['vpcSubnets']>().optional(),
  securityGroups: z
    .array(construct<NonNullable<SubthreadProps['securityGroups']>[number]>('ISecurityGroup'))
    .min(1, 'is empty; leave it out to get a new group')
    .optional(),
  domain: z
    .strictObject({
      name: text((value) => /^([a-z\d-]+\.)+[a-z\d-]+$/.test(value), 'use a name such as "agents.example.com"'),
      certificate: construct<SubthreadDomain['certificate']>('ICertificate'),
      hostedZone: construct<SubthreadDomain['hostedZone']>('IHostedZone').optional(),
    })
    .optional(),
  console: Switch.default(true),
  toolHosts: z.array(Host).default([]),
  toolFunctions: z
    .record(FunctionName, ToolFunction, 'use names of 1 to 64 letters, digits, "_" and "-", each with its function')
    .default({}),
  browserOrigins: z
    .array(Origin)
    .refine((origins) => origins.length < 2 || !origins.includes('*'), 'has "*" among other origins; use it alone')
    .default([]),
  eventBus: construct<SubthreadProps['eventBus']>('IEventBus').optional(),
  otlp: z
    .strictObject({
      endpoint: BaseUrl,
      headersSecret: Secret.optional(),
      serviceName: text((value) => /^[\w./-]{1,100}$/.test(value), 'use a name such as "agents"').optional(),
      content: Switch.optional(),
    })
    .optional(),
  webhookConcurrency: whole(2, 100_000).default(200),
  workerConcurrency: whole(2, MOST_INVOCATIONS * MOST_SESSIONS_PER_WORKER).optional(),
  sessionsPerWorker: whole(1, MOST_SESSIONS_PER_WORKER).default(SESSIONS_PER_WORKER),
  workerMemory: whole(512, 10_240).optional(),
  apiMemory: whole(256, 10_240).optional(),
  streamMemory: whole(256, 10_240).optional(),
  throttleRate: whole(1, 1_000_000).default(1_000),
  throttleBurst: whole(1, 1_000_000).default(1_000),
  rateLimit: whole(1, 100_000_000).optional(),
  ownerRateLimit: whole(1, 100_000_000).optional(),
  alarmTopic: construct<SubthreadProps['alarmTopic']>('ITopic').optional(),
  accessLogs: Switch.default(false),
  logLevel: z.enum(LOG_LEVELS).default('INFO'),
  logRetention: z.enum(logs.RetentionDays).default(logs.RetentionDays.ONE_MONTH),
} satisfies Record<keyof SubthreadProps, z.ZodType>);

/** The props, checked and with their defaults. */
export type Config = z.infer<typeof Props> & { bedrock: boolean } & WorkerSize & WebhooksSize;

/** What is wrong between props that are each valid. */
function* conflicts(config: Config): Generator<string> {
  const { model, allowedModels, toolHosts, browserOrigins } = config;
  const missing: Record<string, string | false> = {
    bedrock: !config.bedrock && 'set bedrock to true',
    anthropic: !config.anthropicSecret && !config.anthropicBaseUrl && 'set anthropicSecret',
    openai: !config.openaiSecret && !config.openaiBaseUrl && 'set openaiSecret or openaiBaseUrl',
  };
  for (const [prop, names] of Object.entries({ model: [model], allowedModels })) {
    for (const name of names ?? []) {
      const remedy = missing[splitModel(name).provider];
      if (remedy) yield `${prop}: the provider of "${name}" is not set up; ${remedy}`;
    }
  }
  if (allowedModels && !isAllowed(allowedModels, model)) {
    yield `model: "${model}" is not among allowedModels; add it there`;
  }
  if (config.workerInvocations > MOST_INVOCATIONS) {
    yield `workerConcurrency: needs over ${MOST_INVOCATIONS} invocations at once; lower it, or raise sessionsPerWorker`;
  }
  for (const prop of ['vpcSubnets', 'securityGroups'] as const) {
    if (config[prop] && !config.vpc) yield `${prop}: needs vpc; set that too`;
  }
  if ([allowedModels, toolHosts, browserOrigins].join().length > LIST_CHARACTERS) {
    yield `allowedModels, toolHosts and browserOrigins: are over ${LIST_CHARACTERS} characters together; shorten them`;
  } else {
    const functions = Object.entries(config.toolFunctions).map(([name, { workspaces }]) => [name, name, workspaces]);
    const length =
      [allowedModels, toolHosts, browserOrigins, functions].join().length + functions.length * ARN_CHARACTERS;
    if (functions.length > 0 && length > LIST_CHARACTERS) {
      yield "toolFunctions: do not fit in Lambda's 4 KB of variables; list fewer, and let one function serve several tools";
    }
  }
}

export function parseOrRefuse<Value>(schema: z.ZodType<Value>, input: unknown, name: string): Value {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || name}: ${message}`);
  throw new PropsError(issues.join('. '));
}

export function checkProps(props: SubthreadProps): Config {
  const given = parseOrRefuse(Props, props, 'props');
  const { model, allowedModels = [], bedrock, workerConcurrency, sessionsPerWorker } = given;
  const namesBedrock = [model, ...allowedModels].some((name) => splitModel(name).provider === 'bedrock');
  const workers = sizeWorkers(workerConcurrency ?? defaultConcurrency(sessionsPerWorker), sessionsPerWorker);
  const config = { ...given, ...workers, ...sizeWebhooks(given.webhookConcurrency), bedrock: bedrock ?? namesBedrock };
  const found = [...conflicts(config)];
  if (found.length > 0) throw new PropsError(found.join('. '));
  return config;
}
