import { checkProps } from '../../../infra/aws/config.ts';
import { MOST_INVOCATIONS } from '../../../infra/aws/worker-size.ts';
import { WEBHOOK_LIMITS } from '../../../shared/contract/webhooks.ts';
import { DUE_SHARDS } from '../../../shared/store/partitions.ts';
import { markdownTable, show } from '../report/figure.ts';
import type { TrafficUsage } from '../rig/traffic.ts';

/** Not measured: a receiver's time for one event, with the reads and writes around it. */
const DELIVERY_SECONDS = 0.2;

type Remedy = 'A prop' | 'A quota request' | 'More workspaces' | 'More deployments';

interface Limit {
  name: string;
  size: number;
  /** How much of it one delegation a second takes. */
  takes: number;
  raisedBy: Remedy;
}

function limitsFor({ write, read, ms, hottest }: TrafficUsage, replyMs: number): Limit[] {
  const { workerInvocations, sessionsPerWorker, throttleRate } = checkProps({});
  const seconds = replyMs / 1000;
  const invocations = (ms.api + ms.worker + ms.webhooks) / 1000;
  const rows: [string, number, number, Remedy][] = [
    ['`workerConcurrency`', workerInvocations * sessionsPerWorker, seconds, 'A prop'],
    ['`rateLimit`, as requests a second', 500, 1, 'A prop'],
    ['`throttleRate`', throttleRate, 1, 'A prop'],
    [
      'Requests to one webhook at once',
      WEBHOOK_LIMITS.slots,
      ms.webhooks > 0 ? DELIVERY_SECONDS : 0,
      'More workspaces',
    ],
    ["DynamoDB: write units a second of one webhook's item", 1_000, hottest.webhook, 'More workspaces'],
    [
      "DynamoDB: write units a second of each of a workspace's activity keys",
      1_000,
      hottest.activity,
      'More workspaces',
    ],
    ['DynamoDB: read units a second of the most read agent or webhook', 3_000, hottest.read, 'More workspaces'],
    ['Lambda: concurrent executions in the account', 1_000, invocations, 'A quota request'],
    ['DynamoDB: read units a second of the table', 40_000, read, 'A quota request'],
    ['DynamoDB: write units a second of the table and its indexes', 40_000, write, 'A quota request'],
    ['API Gateway: requests a second in the account', 10_000, 1, 'A quota request'],
    [
      `DynamoDB: write units a second of each of the due index's ${DUE_SHARDS} keys`,
      1_000,
      hottest.due,
      'More deployments',
    ],
    [
      "Sessions in the event source's most invocations",
      MOST_INVOCATIONS * sessionsPerWorker,
      seconds,
      'More deployments',
    ],
    ['SQS FIFO: messages in flight', 120_000, seconds, 'More deployments'],
  ];
  return rows.map(([name, size, takes, raisedBy]) => ({ name, size, takes, raisedBy }));
}

/** The most delegations a second of one deployment, with its props raised and its traffic in many workspaces. */
export function ceilingOf(usage: TrafficUsage, replyMs: number): number {
  const fixed = limitsFor(usage, replyMs).filter(({ raisedBy }) => /quota|deployments/.test(raisedBy));
  return Math.min(...fixed.map(({ size, takes }) => size / takes));
}

/** The limits in the order in which a rising rate of delegations by webhook meets them. */
export function quotaTable([hooked, waited]: TrafficUsage[], replyMs: number): string {
  const withWait = limitsFor(waited, replyMs);
  const rate = ({ size, takes }: Limit): string => (takes > 0 ? show(size / takes) : '');
  const rows = limitsFor(hooked, replyMs)
    .map((limit, at) => [limit, withWait[at]])
    .filter(([{ takes }]) => takes > 0)
    .toSorted(([a], [b]) => a.size / a.takes - b.size / b.takes)
    .map(([limit, other]) => [limit.name, show(limit.size), rate(limit), rate(other), limit.raisedBy]);
  return markdownTable(['Limit', 'Default', 'Delegations a second, by webhook', 'With `?wait=`', 'Passed by'], rows);
}
