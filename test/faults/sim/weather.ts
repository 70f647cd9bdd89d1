import { Random } from './random.ts';
import type { TableWeather } from './table.ts';

/** What can befall one call to DynamoDB, SQS or S3. */
export const CALL_FAULTS = [
  'crash-before',
  'crash-after',
  // The function freezes for longer than its lease, and then goes on as a stale worker.
  'stall-before',
  'stall-after',
  // The call takes effect, its reply is lost, and the SDK sends it again.
  'lost-reply',
  // The SDK sends it again, and the first copy lands after all, later.
  'late-copy',
  // It is refused once, and the SDK sends it again.
  'throttled',
  // It is refused until the SDK gives up.
  'refused',
  // It takes effect, and the SDK gives up all the same.
  'unanswered',
] as const;
export type CallFault = (typeof CALL_FAULTS)[number];

/** What can befall any call to the model. An outage answers every call with a 503 for two minutes. */
export const PROVIDER_FAULTS = ['model-throttled', 'model-down', 'model-outage'] as const;
/** A slow reply takes longer than a lease. */
export const REPLY_FAULTS = ['reply-cut-off', 'reply-broken-off', 'reply-empty', 'reply-slow'] as const;
export const SUMMARY_FAULTS = ['summary-fails', 'summary-cut-off', 'summary-overlong', 'summary-hangs'] as const;
export type ModelFault = (typeof PROVIDER_FAULTS | typeof REPLY_FAULTS | typeof SUMMARY_FAULTS)[number];

export const OTHER_FAULTS = [
  'duplicate',
  'redelivery',
  'dead-letter',
  // A message is received, and Lambda refuses to invoke a worker for it.
  'lambda-throttled',
  // For five minutes, DynamoDB refuses every call of a worker.
  'store-outage',
  'tool-down',
  'mcp-restart',
  ...PROVIDER_FAULTS,
  ...REPLY_FAULTS,
  ...SUMMARY_FAULTS,
] as const;
export type Fault = CallFault | (typeof OTHER_FAULTS)[number];

/** These last for minutes, in which workers keep polling. Each strikes a schedule once at most, to save CPU. */
export const LONG_FAULTS: readonly Fault[] = ['store-outage', 'model-outage', 'reply-slow', 'summary-hangs'];

/** All that goes wrong in one schedule. */
export interface Weather extends TableWeather {
  /** The chance of each fault, at each occasion for it. */
  chances: Partial<Record<Fault, number>>;
  /** After this many the faults stop, so that every schedule can end. */
  mostFaults: number;
  /** One fault at the call of this number. */
  strike?: { call: number; fault: CallFault };
  /** The chance that a call takes up to two seconds and not a few milliseconds. */
  slow: number;
  /** How far a function's clock may be off, either way. */
  skewMs: number;
  /** The most invocations of the worker at once, and the most sessions in each. */
  workers: number;
  sessionsPerWorker: number;
  /** With this many sessions aboard, a worker is short of memory. */
  memoryHolds: number;
  /** The account's most invocations at once, of all functions together. */
  quota: number;
  workerSeconds: number;
  /** The chance that an invocation gets a new process although a warm one is free. */
  cold: number;
  /** The janitor keeps away until all else is over, so that it cannot hide a lost wake. */
  lateJanitor: boolean;
  /** The deployment has an OpenTelemetry collector. */
  traced?: boolean;
  /** How the provider refuses poison: with a 400 that names its filter, with one that does not, or by a finish reason. */
  filter: 'named' | 'unnamed' | 'finish';
}

export const CALM: Weather = {
  chances: {},
  mostFaults: 0,
  lagMs: 0,
  partial: 0,
  slow: 0,
  skewMs: 0,
  workers: 3,
  sessionsPerWorker: 100,
  memoryHolds: Number.POSITIVE_INFINITY,
  quota: Number.POSITIVE_INFINITY,
  workerSeconds: 900,
  cold: 0,
  lateJanitor: true,
  filter: 'named',
};

/** One session in each invocation. */
export const SINGLE = { workers: 8, sessionsPerWorker: 1 };

/** Each schedule has its own few kinds of fault: all of them at once would always get in each other's way. */
export function weatherOf(seed: number): Weather {
  const random = new Random(`weather ${seed}`);
  const some = (faults: readonly Fault[], chances: number[]) =>
    faults
      .filter((fault) => random.chance(LONG_FAULTS.includes(fault) ? 0.1 : 0.4))
      // Few calls are summaries, so their faults need a better chance.
      .map((fault) => [fault, random.pick(chances) * (fault.startsWith('summary') ? 5 : 1)]);
  const chances = Object.fromEntries([
    ...some(CALL_FAULTS, [0.002, 0.006, 0.02]),
    ...some(OTHER_FAULTS, [0.02, 0.06, 0.15]),
  ]);
  return {
    chances,
    mostFaults: random.pick([10, 30, 80]),
    lagMs: random.pick([0, 1_000, 200_000]),
    partial: random.pick([0, 0.2]),
    slow: random.pick([0, 0.03, 0.15]),
    skewMs: random.pick([0, 5_000]),
    workers: random.pick([1, 2, 8, 8]),
    workerSeconds: random.pick([30, 900, 900]),
    cold: random.pick([0, 0.3]),
    lateJanitor: !chances['dead-letter'] && random.chance(0.5),
    filter: random.pick(['named', 'unnamed', 'finish']),
    sessionsPerWorker: 1,
    ...(random.chance(0.7) && { workers: random.pick([2, 3]), sessionsPerWorker: random.pick([2, 3, 100, 100]) }),
    memoryHolds: random.pick([2, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY]),
    quota: random.pick([10, Number.POSITIVE_INFINITY]),
    traced: seed % 8 === 5,
  };
}
