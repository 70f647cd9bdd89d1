import { expect, onTestFinished, test, vi } from 'vitest';
import { waitForEnd } from '../../../shared/runs/wait.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async (ms) => void vi.advanceTimersByTime(ms) }));

/** Waits, on a simulated clock, for a run that ends after `runMs`. */
async function waitFor(runMs: number, readMs: number) {
  const began = performance.now();
  let reads = 0;
  async function get() {
    const status = performance.now() - began >= runMs ? 'completed' : 'running';
    reads++;
    vi.advanceTimersByTime(readMs);
    return { id: 'run', status };
  }
  await waitForEnd({ runs: { get } }, { id: 'run', status: 'queued' }, 240);
  return { reads, lateMs: performance.now() - began - runMs };
}

test('an end is seen within half a second or 5% of the run, and a long wait reads little', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  for (let runMs = 10; runMs < 220_000; runMs *= 1.13) {
    const allowedMs = Math.max(500, runMs * 0.05);
    expect((await waitFor(runMs, 20)).lateMs).toBeLessThanOrEqual(allowedMs);
    // A slow table adds its reads' own time, and no more.
    expect((await waitFor(runMs, 300)).lateMs).toBeLessThanOrEqual(allowedMs + 600);
  }
  expect((await waitFor(10_000, 5)).reads).toBeLessThanOrEqual(30);
  expect((await waitFor(200_000, 5)).reads).toBeLessThanOrEqual(100);
});
