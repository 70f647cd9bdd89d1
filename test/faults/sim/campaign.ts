import { type Options, pauseForADay, play, simulating } from './schedule.ts';
import type { CallFault } from './weather.ts';

export interface Report {
  schedules: number;
  calls: number;
  /** How often each fault struck, and how often each kind of entry and end came about. */
  counts: Record<string, number>;
  /** Each kind of call that a function made. */
  kinds: Set<string>;
  failures: { name: string; violations: string[] }[];
}

/** Plays schedules, and stops once `mostFailures` have failed. */
export function playAll(names: string[], { mostFailures = 5, ...options }: Options & { mostFailures?: number } = {}) {
  return simulating(async () => {
    const report: Report = { schedules: 0, calls: 0, counts: {}, kinds: new Set(), failures: [] };
    const count = (what: string, times = 1) => {
      report.counts[what] = (report.counts[what] ?? 0) + times;
    };
    for (const name of names) {
      const { violations, operations, faults, kinds, happened } = await play(name, options).catch((cause) => {
        throw new Error(`The schedule ${name} could not be played`, { cause });
      });
      report.schedules++;
      report.calls += operations.length;
      report.kinds = report.kinds.union(kinds);
      for (const [fault, times] of Object.entries(faults)) count(fault, times);
      for (const what of happened) count(what);
      if (violations.length > 0 && report.failures.push({ name, violations }) === mostFailures) break;
    }
    return report;
  });
}

export function playOne(name: string, options?: Options) {
  return simulating(() => play(name, options));
}

export function pausedDay(trees: number) {
  return simulating(() => pauseForADay(trees));
}

const READS = ['Get', 'BatchGet', 'Query', 'GetObject', 'ListObjectsV2'];
/** A read changes nothing, so each other fault does to it what one of these does, or only delays it. */
const READ_FAULTS = ['crash-before', 'stall-after', 'refused'];

/**
 * One schedule for each fault at each call of the workload; until the fault, each goes as the calm one does.
 * `quick` strikes only the writes: a crash at any other moment leaves stored what a crash after the last write does.
 */
export async function strikes(workload: string, faults: readonly CallFault[], { quick = false } = {}) {
  const { operations, workloadCalls } = await playOne(workload);
  return faults.flatMap((fault) =>
    operations
      .slice(0, workloadCalls)
      .flatMap((operation, index) =>
        READS.includes(operation) && (quick || !READ_FAULTS.includes(fault)) ? [] : `${workload}:${fault}:${index + 1}`,
      ),
  );
}
