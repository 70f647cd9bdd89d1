import {
  Duration,
  aws_ec2 as ec2,
  aws_events as events,
  aws_iam as iam,
  aws_lambda as lambda,
  aws_logs as logs,
  aws_events_targets as targets,
  Validations,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { type BundleName, bundleFolder, type FunctionName } from './bundles.ts';
import type { Config } from './config.ts';
import { grant } from './permissions.ts';
import type { Storage } from './storage.ts';
import { TIMEOUT_SECONDS } from './timeouts.ts';
import { settingsVariables } from './variables.ts';

export type Functions = Record<FunctionName, lambda.Function> & { console?: lambda.Function };

/** Lambda gives CPU in proportion to memory. Those that mostly wait get less. */
export const SHAPES: Record<BundleName, { id: string; memorySize: number; description: string }> = {
  api: { id: 'Api', memorySize: 384, description: 'Subthread: answers the API' },
  stream: { id: 'Stream', memorySize: 384, description: 'Subthread: streams events, downloads and exports' },
  worker: { id: 'Worker', memorySize: 1024, description: 'Subthread: works on runs' },
  janitor: { id: 'Janitor', memorySize: 512, description: 'Subthread: wakes overdue runs and erases threads' },
  webhooks: { id: 'Webhooks', memorySize: 512, description: 'Subthread: delivers webhooks and events' },
  console: { id: 'Console', memorySize: 256, description: 'Subthread: serves the web console' },
};

function network(scope: Construct, { vpc, vpcSubnets, securityGroups }: Config): Partial<lambda.FunctionProps> {
  if (!vpc) return {};
  return { vpc, vpcSubnets, securityGroups: securityGroups ?? [new ec2.SecurityGroup(scope, 'Network', { vpc })] };
}

export function createFunctions(scope: Construct, instance: string, storage: Storage, config: Config): Functions {
  const placement = network(scope, config);
  const memory: Partial<Record<BundleName, number>> = {
    api: config.apiMemory,
    stream: config.streamMemory,
    worker: config.workerMemory,
  };

  function create(name: BundleName): lambda.Function {
    const { id, ...shape } = SHAPES[name];
    const group = new Construct(scope, id);
    const logGroup = new logs.LogGroup(group, 'Logs', {
      retention: config.logRetention,
      removalPolicy: config.removalPolicy,
    });
    const role = new iam.Role(group, 'Role', { assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(role);
    grant(role, name, storage, config);
    Validations.of(group).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The bundles are built for and tested on Node 24, so the runtime moves with a release, not with the CDK.',
    });
    return new lambda.Function(group, 'Function', {
      ...shape,
      memorySize: memory[name] ?? shape.memorySize,
      ...placement,
      ...(name !== 'console' && {
        environment: settingsVariables(name, instance, storage, config),
        // Each is in a chain of messages that can be long. Lambda would take that for a loop and silently stop it.
        recursiveLoop: lambda.RecursiveLoop.ALLOW,
      }),
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      handler: 'index.handler',
      code: lambda.Code.fromAsset(bundleFolder(name)),
      timeout: Duration.seconds(TIMEOUT_SECONDS[name]),
      role,
      logGroup,
    });
  }

  const functions = {
    api: create('api'),
    stream: create('stream'),
    worker: create('worker'),
    janitor: create('janitor'),
    webhooks: create('webhooks'),
    ...(config.console && { console: create('console') }),
  };

  functions.worker.addEventSourceMapping('Queue', {
    eventSourceArn: storage.queue.queueArn,
    batchSize: 1,
    reportBatchItemFailures: true,
    // Reserved concurrency would cap workers too, but each throttled message would spend one of its receives.
    maxConcurrency: config.workerInvocations,
  });

  functions.webhooks.addEventSourceMapping('Outbox', {
    eventSourceArn: storage.outbox.queueArn,
    batchSize: 1,
    reportBatchItemFailures: true,
    maxConcurrency: config.webhookInvocations,
  });

  // A pass that fails or is late is not made up for: the next one finds the same work.
  functions.janitor.configureAsyncInvoke({ retryAttempts: 0, maxEventAge: Duration.minutes(1) });
  new events.Rule(scope, 'EveryMinute', {
    schedule: events.Schedule.rate(Duration.minutes(1)),
    targets: [new targets.LambdaFunction(functions.janitor)],
  });
  return functions;
}
