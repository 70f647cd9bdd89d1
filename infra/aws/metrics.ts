import { aws_cloudwatch as cloudwatch, Duration } from 'aws-cdk-lib';
import type { MetricName } from '../../shared/runtime/metrics.ts';

export const PERIOD = Duration.minutes(5);

/** The statuses that a run can end in, as the worker counts them. */
export const RUN_ENDINGS = ['RunsCompleted', 'RunsIncomplete', 'RunsFailed', 'RunsCancelled'] as const;

/** A metric that the worker or the janitor of one instance writes. */
export function serviceMetric(instance: string, metricName: MetricName, statistic = 'Sum'): cloudwatch.Metric {
  const dimensionsMap = { service: instance };
  return new cloudwatch.Metric({ namespace: 'Subthread', metricName, dimensionsMap, statistic, period: PERIOD });
}
