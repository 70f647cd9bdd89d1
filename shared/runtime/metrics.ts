import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import type { Settings } from './settings.ts';

export type MetricName =
  | `Runs${'Completed' | 'Incomplete' | 'Failed' | 'Cancelled' | 'Overdue'}`
  | `${'Input' | 'CachedInput' | 'Output'}Tokens`
  | 'RunDuration'
  | 'MessagesFailed'
  | 'ModelRetries'
  | 'Compactions'
  | `Deliveries${'Sent' | 'Failed'}`
  | 'DeliveryRetries'
  | 'TraceExportsFailed'
  | 'ThreadsErased';

export type Measure = (values: Partial<Record<MetricName, number>>) => void;

/** Each call writes one log line, in CloudWatch's embedded metric format. */
export function createMeasure({ metrics: serviceName }: Settings): Measure {
  if (!serviceName) return () => {};
  const metrics = new Metrics({ namespace: 'Subthread', serviceName });
  return (values) => {
    for (const [name, value] of Object.entries(values)) {
      metrics.addMetric(name, name === 'RunDuration' ? MetricUnit.Milliseconds : MetricUnit.Count, value);
    }
    metrics.publishStoredMetrics();
  };
}
