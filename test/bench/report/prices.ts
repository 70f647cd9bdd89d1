import { SHAPES } from '../../../infra/aws/functions.ts';
import type { Charge } from '../capacity/meter.ts';
import { sum } from '../capacity/size.ts';

/** List prices in us-east-1, in dollars for a million. */
export const PRICE = {
  writeUnit: 0.625,
  readUnit: 0.125,
  gatewayRequest: 3.5,
  fifoRequest: 0.5,
  lambdaRequest: 0.2,
  lambdaGbSecond: 13.3334,
  s3Put: 5,
  s3Get: 0.4,
  logKb: 0.5,
};

/** In dollars a month. */
export const MONTHLY_PRICE = { secret: 0.4, alarmMetric: 0.1, dashboard: 3 };

/** Not measured: Lambda's own lines for two invocations, the worker's line and its metrics. */
const LOG_KB = 2;

export interface Units {
  write: number;
  read: number;
  requests: number;
}

export function unitsOf(charges: Charge[]): Units {
  const total = (field: 'write' | 'read'): number => sum(charges.map((charge) => charge[field]));
  return { write: total('write'), read: total('read'), requests: charges.length };
}

export function tableDollars({ write, read }: Pick<Units, 'write' | 'read'>): number {
  return write * PRICE.writeUnit + read * PRICE.readUnit;
}

/** All that one of Subthread's delegations is billed for. */
export interface Usage extends Pick<Units, 'write' | 'read'> {
  queueRequests: number;
  invocations: number;
  /** Its share of each function's time. */
  ms: Record<string, number>;
  s3Puts: number;
  s3Gets: number;
}

/** One delegation on the embedded stack. `calls` are to SQS and S3, by command. */
export interface Timed extends Units {
  ms: number;
  calls: Record<string, number>;
}

/** As if the api and a worker each gave it an invocation of its own, for all of its time. */
export function unshared({ write, read, ms, calls }: Timed): Usage {
  const wakes = calls.SendMessageCommand ?? 0;
  return {
    write,
    read,
    // Each is sent, received, leased and deleted.
    queueRequests: 4 * wakes,
    invocations: 1 + wakes,
    ms: { api: ms, worker: ms },
    s3Puts: calls.PutObjectCommand ?? 0,
    s3Gets: calls.GetObjectCommand ?? 0,
  };
}

/** How many of each thing, and its price. The functions have the construct's default memory. */
export function billOf(usage: Usage): Record<string, { count: number; price: number }> {
  const times = Object.entries(usage.ms).map(([name, ms]) => [
    `Lambda GB-seconds, ${name}`,
    { count: (ms / 1000) * (SHAPES[name].memorySize / 1024), price: PRICE.lambdaGbSecond },
  ]);
  return {
    'DynamoDB write units': { count: usage.write, price: PRICE.writeUnit },
    'DynamoDB read units': { count: usage.read, price: PRICE.readUnit },
    'API Gateway requests': { count: 1, price: PRICE.gatewayRequest },
    'SQS requests': { count: usage.queueRequests, price: PRICE.fifoRequest },
    'Lambda invocations': { count: usage.invocations, price: PRICE.lambdaRequest },
    ...Object.fromEntries(times),
    'S3 puts': { count: usage.s3Puts, price: PRICE.s3Put },
    'S3 gets': { count: usage.s3Gets, price: PRICE.s3Get },
    'Logs, KB (assumed)': { count: LOG_KB, price: PRICE.logKb },
  };
}

export function serviceDollars(usage: Usage): number {
  return sum(Object.values(billOf(usage)).map(({ count, price }) => count * price));
}
