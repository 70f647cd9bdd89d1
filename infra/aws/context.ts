import {
  aws_certificatemanager as acm,
  aws_events as events,
  aws_kms as kms,
  type Stack,
  aws_secretsmanager as secretsmanager,
  aws_sns as sns,
} from 'aws-cdk-lib';
import * as z from 'zod';
import { parseOrRefuse } from './config.ts';
import type { SubthreadProps } from './props.ts';

// `-c name=value` gives text, and a context file gives any JSON. Text is converted here; the construct checks the rest.
function converted(convert: (text: string) => unknown): z.ZodType {
  return z.unknown().transform((value) => (typeof value === 'string' ? convert(value) : value));
}
const plain = z.unknown();
const number = converted(Number);
const list = converted((text) => text.split(/[\s,]+/).filter(Boolean));
const boolean = converted((text) => z.stringbool().safeParse(text).data ?? text);

function arn(service: string, resource: string): z.ZodString {
  const remedy = `use an ARN such as arn:aws:${service}:<region>:<account>:${resource}<id>`;
  return z.string(remedy).regex(new RegExp(`^arn:[\\w-]+:${service}:[\\w-]+:\\d{12}:${resource}.`), remedy);
}

// A key given here by mistake would be written into the template, so the message does not repeat the value.
const SecretName = z
  .string()
  .regex(
    /^(arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:.+-\w{6}|(?!sk-)[\w/+=.@-]+)$/,
    'use the name or the whole ARN of a Secrets Manager secret, never the key itself',
  );

const SETTINGS = {
  stackName: z.string().regex(/^[A-Za-z][A-Za-z\d-]{0,127}$/, 'use letters, digits and "-", starting with a letter'),
  model: plain,
  allowedModels: list,
  bedrock: boolean,
  anthropicSecret: SecretName,
  anthropicBaseUrl: plain,
  openaiSecret: SecretName,
  openaiBaseUrl: plain,
  openaiApi: plain,
  encryptionKeyArn: arn('kms', 'key/'),
  removalPolicy: plain,
  retentionDays: number,
  backupDays: number,
  domainName: plain,
  certificateArn: arn('acm', 'certificate/'),
  console: boolean,
  toolHosts: list,
  browserOrigins: list,
  eventBusArn: arn('events', 'event-bus/'),
  otlpEndpoint: plain,
  otlpHeadersSecret: SecretName,
  otlpContent: boolean,
  webhookConcurrency: number,
  workerConcurrency: number,
  sessionsPerWorker: number,
  workerMemory: number,
  apiMemory: number,
  streamMemory: number,
  throttleRate: number,
  throttleBurst: number,
  rateLimit: number,
  ownerRateLimit: number,
  alarmTopicArn: arn('sns', ''),
  accessLogs: boolean,
  logLevel: plain,
  logRetention: number,
};

const Context = z
  .strictObject(SETTINGS, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `no setting is called ${issue.keys.join(' or ')}; use ${Object.keys(SETTINGS).join(', ')}`
        : undefined,
  })
  .partial()
  .refine(({ domainName, certificateArn }) => !domainName === !certificateArn, {
    path: ['domainName'],
    error: 'goes with certificateArn; set both or neither',
  })
  .refine(({ otlpEndpoint, otlpHeadersSecret, otlpContent }) => otlpEndpoint || !(otlpHeadersSecret || otlpContent), {
    path: ['otlpEndpoint'],
    error: 'is needed for otlpHeadersSecret and otlpContent; set it too',
  });
export type Context = z.infer<typeof Context>;

/** The app's settings among CDK's context, where the CDK's own keys all have punctuation. */
export function readContext(all: Record<string, unknown>): Context {
  return parseOrRefuse(
    Context,
    Object.fromEntries(Object.entries(all).filter(([key]) => /^\w+$/.test(key))),
    'context',
  );
}

/** Imports what the settings name, by ARN or name only: nothing is looked up. */
export function propsFromContext(stack: Stack, context: Context): SubthreadProps {
  const { stackName: _, encryptionKeyArn, domainName, certificateArn, alarmTopicArn, eventBusArn, ...more } = context;
  const { otlpEndpoint, otlpHeadersSecret, otlpContent, ...rest } = more;
  const secret = (id: string, name: string): secretsmanager.ISecret =>
    name.startsWith('arn:')
      ? secretsmanager.Secret.fromSecretCompleteArn(stack, id, name)
      : secretsmanager.Secret.fromSecretNameV2(stack, id, name);
  return {
    ...rest,
    anthropicSecret: rest.anthropicSecret && secret('AnthropicSecret', rest.anthropicSecret),
    openaiSecret: rest.openaiSecret && secret('OpenaiSecret', rest.openaiSecret),
    encryptionKey: encryptionKeyArn && kms.Key.fromKeyArn(stack, 'EncryptionKey', encryptionKeyArn),
    alarmTopic: alarmTopicArn && sns.Topic.fromTopicArn(stack, 'AlarmTopic', alarmTopicArn),
    eventBus: eventBusArn && events.EventBus.fromEventBusArn(stack, 'EventBus', eventBusArn),
    otlp: otlpEndpoint && {
      endpoint: otlpEndpoint,
      headersSecret: otlpHeadersSecret && secret('OtlpHeadersSecret', otlpHeadersSecret),
      content: otlpContent,
    },
    domain: certificateArn && {
      name: domainName,
      certificate: acm.Certificate.fromCertificateArn(stack, 'Certificate', certificateArn),
    },
  } as SubthreadProps;
}
