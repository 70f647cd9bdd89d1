import { availableParallelism } from 'node:os';
import type { Report } from './campaign.ts';
import type { Options } from './schedule.ts';
import { startSimulation } from './thread.ts';

/** Played schedules leave memory behind, so a thread plays only this many. */
const BATCH = 400;
const MOST_FAILURES = 20;

function add(total: Report, { schedules, calls, counts, failures }: Report) {
  total.schedules += schedules;
  total.calls += calls;
  total.failures.push(...failures);
  for (const [what, times] of Object.entries(counts)) total.counts[what] = (total.counts[what] ?? 0) + times;
}

/** Plays schedules on every core. No batch starts after the time `until`, or once many schedules have failed. */
export async function playOnAllCores(names: string[], options: Options, until = Number.POSITIVE_INFINITY) {
  const total: Report = { schedules: 0, calls: 0, counts: {}, kinds: new Set(), failures: [] };
  const cores = availableParallelism();
  const size = Math.min(BATCH, Math.ceil(names.length / cores));
  const left = [...names];
  async function work() {
    while (left.length > 0 && Date.now() < until && total.failures.length < MOST_FAILURES) {
      const simulation = startSimulation();
      add(total, await simulation.playAll(left.splice(0, size), { ...options, mostFailures: MOST_FAILURES }));
      await simulation.close();
    }
  }
  await Promise.all(Array.from({ length: cores }, work));
  return total;
}
