import {
  aws_cloudwatch_actions as actions,
  type aws_apigateway as apigateway,
  aws_cloudwatch as cloudwatch,
  aws_iam as iam,
  Stack,
  aws_sns as sns,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import type { Functions } from './functions.ts';
import { PERIOD, RUN_ENDINGS, serviceMetric } from './metrics.ts';
import type { Storage } from './storage.ts';
import { TIMEOUT_SECONDS } from './timeouts.ts';

/** What the alarms and the dashboard look at. */
export interface Watched {
  instance: string;
  storage: Storage;
  functions: Functions;
  restApi: apigateway.RestApi;
}

export function createAlarmTopic(scope: Construct): sns.Topic {
  const topic = new sns.Topic(scope, 'AlarmTopic', { enforceSSL: true });
  // The policy that enforces TLS replaces the default one, which is what lets alarms publish.
  topic.addToResourcePolicy(
    new iam.PolicyStatement({
      principals: [new iam.ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}

function total(metrics: Record<string, cloudwatch.IMetric>, label: string): cloudwatch.MathExpression {
  const expression = `SUM([${Object.keys(metrics).join(', ')}])`;
  return new cloudwatch.MathExpression({ expression, usingMetrics: metrics, label, period: PERIOD });
}

/** A share alone would fire on one failure in a quiet hour, and a count alone would fire all day at scale. */
function percentFailed(failed: cloudwatch.IMetric, all: cloudwatch.IMetric): cloudwatch.MathExpression {
  const expression = 'IF(failed >= 3, 100 * failed / ended, 0)';
  const usingMetrics = { failed, ended: all };
  return new cloudwatch.MathExpression({ expression, usingMetrics, label: 'Percent failed', period: PERIOD });
}

type Rule = Pick<cloudwatch.AlarmProps, 'metric' | 'threshold' | 'alarmDescription'>;

function rules({ instance, storage, functions, restApi }: Watched): Record<string, Rule> {
  const ofFunctions = (name: string): cloudwatch.IMetric => {
    const metrics = Object.entries(functions).map(([id, each]) => [id, each.metric(name, { statistic: 'Sum' })]);
    return total(Object.fromEntries(metrics), name);
  };
  const endings = RUN_ENDINGS.map((name) => [name.toLowerCase(), serviceMetric(instance, name)]);
  return {
    DeadLetters: {
      metric: storage.deadLetterQueue.metricApproximateNumberOfMessagesVisible({ period: PERIOD }),
      threshold: 1,
      alarmDescription: "A run was dead-lettered and will run late. Read the worker's logs, then redrive that queue.",
    },
    OldestMessage: {
      metric: storage.queue.metricApproximateAgeOfOldestMessage({ period: PERIOD }),
      // A message stays in the queue while it is worked on, and may have waited behind one other.
      threshold: 2 * TIMEOUT_SECONDS.worker,
      alarmDescription: 'A run has waited 30 minutes. Look for one crowded session, or raise workerConcurrency.',
    },
    FailedRuns: {
      metric: percentFailed(serviceMetric(instance, 'RunsFailed'), total(Object.fromEntries(endings), 'Runs')),
      threshold: 10,
      alarmDescription: "A tenth of runs fail. A failed run's error names the cause, often a provider's key or quota.",
    },
    // A function reports these to SQS and returns, so Lambda counts no error.
    FailedMessages: {
      metric: serviceMetric(instance, 'MessagesFailed'),
      threshold: 5,
      alarmDescription:
        'The worker or the webhooks function cannot work. Its log has the cause under "message failed".',
    },
    FailedDeliveries: {
      metric: serviceMetric(instance, 'DeliveriesFailed'),
      threshold: 1,
      alarmDescription: 'An event was not delivered in 24 hours. The webhooks log names it under "delivery failed".',
    },
    ServerErrors: {
      metric: percentFailed(restApi.metricServerError(), restApi.metricCount()),
      threshold: 1,
      alarmDescription: 'One request in a hundred gets a 5xx. Read the logs of the api and stream functions.',
    },
    FunctionErrors: {
      metric: ofFunctions('Errors'),
      threshold: 3,
      alarmDescription: 'Functions crash or time out. The dashboard shows which; read its logs.',
    },
    FunctionThrottles: {
      metric: ofFunctions('Throttles'),
      threshold: 3,
      alarmDescription:
        "Lambda refuses invocations. Raise the account's concurrency quota, or lower workerConcurrency.",
    },
  };
}

export function createAlarms(scope: Construct, watched: Watched, topic: sns.ITopic): cloudwatch.Alarm[] {
  const group = new Construct(scope, 'Alarms');
  const notify = new actions.SnsAction(topic);
  return Object.entries(rules(watched)).map(([id, rule]) => {
    const alarm = new cloudwatch.Alarm(group, id, {
      comparisonOperator: cloudwatch.ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
      evaluationPeriods: 1,
      // An idle service writes no metrics.
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      ...rule,
    });
    alarm.addAlarmAction(notify);
    alarm.addOkAction(notify);
    return alarm;
  });
}
