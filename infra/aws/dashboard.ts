import { aws_cloudwatch as cloudwatch } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { MetricName } from '../../shared/runtime/metrics.ts';
import type { Watched } from './alarms.ts';
import { RUN_ENDINGS, serviceMetric } from './metrics.ts';

const PERCENTILES = ['p50', 'p99'];

function graph(title: string, left: cloudwatch.IMetric[], right?: cloudwatch.IMetric[]): cloudwatch.GraphWidget {
  return new cloudwatch.GraphWidget({ title, left, right, width: 8 });
}

export function createDashboard(scope: Construct, watched: Watched, alarms: cloudwatch.Alarm[]): cloudwatch.Dashboard {
  const { instance, restApi, functions } = watched;
  const { table, queue, deadLetterQueue } = watched.storage;
  const sums = (...names: MetricName[]): cloudwatch.IMetric[] => names.map((name) => serviceMetric(instance, name));
  const ofFunctions = (name: string, statistic: string): cloudwatch.IMetric[] =>
    Object.entries(functions).map(([id, each]) => each.metric(name, { statistic, label: `${id} ${name}` }));
  const runDurations = PERCENTILES.map((statistic) => serviceMetric(instance, 'RunDuration', statistic));
  const latencies = PERCENTILES.map((statistic) => restApi.metricLatency({ statistic }));

  return new cloudwatch.Dashboard(scope, 'Dashboard', {
    widgets: [
      [new cloudwatch.AlarmStatusWidget({ title: instance, alarms, width: 24, height: 3 })],
      [
        graph('Runs', sums(...RUN_ENDINGS)),
        graph('Run duration', runDurations),
        graph('Tokens', sums('InputTokens', 'CachedInputTokens', 'OutputTokens')),
      ],
      [
        graph('Requests', [restApi.metricCount()], [restApi.metricClientError(), restApi.metricServerError()]),
        graph('Latency, waits and streams included', latencies),
        graph('Retries and compactions', sums('ModelRetries', 'MessagesFailed', 'Compactions')),
      ],
      [
        graph(
          'Queue',
          [
            queue.metricApproximateNumberOfMessagesVisible({ label: 'Waiting' }),
            queue.metricApproximateNumberOfMessagesNotVisible({ label: 'In work' }),
            deadLetterQueue.metricApproximateNumberOfMessagesVisible({ label: 'Dead letters' }),
          ],
          [queue.metricApproximateAgeOfOldestMessage({ label: 'Age of the oldest' })],
        ),
        graph('Concurrency', ofFunctions('ConcurrentExecutions', 'Maximum')),
        graph('Function errors and throttles', ofFunctions('Errors', 'Sum'), ofFunctions('Throttles', 'Sum')),
      ],
      [
        graph('Table units', [table.metricConsumedReadCapacityUnits(), table.metricConsumedWriteCapacityUnits()]),
        graph(
          'Table throttles',
          ['ReadThrottleEvents', 'WriteThrottleEvents'].map((name) => table.metric(name, { statistic: 'Sum' })),
        ),
        graph('Janitor', sums('RunsOverdue', 'ThreadsErased')),
      ],
      [graph('Deliveries', sums('DeliveriesSent'), sums('DeliveryRetries', 'DeliveriesFailed', 'TraceExportsFailed'))],
    ],
  });
}
