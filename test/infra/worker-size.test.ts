import { expect, test } from 'vitest';
import { defaultConcurrency, sizeWorkers } from '../../infra/aws/worker-size.ts';

test.each([
  [defaultConcurrency(100), 100, 3, 100],
  [defaultConcurrency(1), 1, 50, 1],
  [50, 100, 2, 25],
  [1_000, 100, 10, 100],
  [250, 100, 3, 83],
  [3, 100, 3, 1],
])(
  '%i sessions, at most %i in each, are %i invocations of %i',
  (sessions, most, workerInvocations, sessionsPerWorker) => {
    expect(sizeWorkers(sessions, most)).toEqual({ workerInvocations, sessionsPerWorker });
  },
);

test('neither bound is ever passed, and the event source gets the two invocations that it needs', () => {
  for (const most of [1, 2, 3, 7, 100]) {
    for (let sessions = 2; sessions <= 400; sessions++) {
      const { workerInvocations, sessionsPerWorker } = sizeWorkers(sessions, most);
      expect(workerInvocations * sessionsPerWorker).toBeLessThanOrEqual(sessions);
      expect(sessionsPerWorker).toBeLessThanOrEqual(most);
      expect(workerInvocations).toBeGreaterThanOrEqual(2);
    }
  }
});
