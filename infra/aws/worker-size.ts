import type { Settings } from '../../shared/runtime/settings.ts';

export const SESSIONS_PER_WORKER = 100;

export type WorkerSize = Pick<Settings, 'workerInvocations' | 'sessionsPerWorker'>;

/**
 * Divides the most sessions at once into equal invocations, rounding down. There are two at least: Lambda's event source
 * allows no fewer, and one must receive while another winds down.
 */
export function sizeWorkers(sessions: number, mostPerWorker: number): WorkerSize {
  const workerInvocations = Math.max(2, Math.ceil(sessions / mostPerWorker));
  const sessionsPerWorker = Math.floor(sessions / workerInvocations);
  return sessionsPerWorker > 1
    ? { workerInvocations, sessionsPerWorker }
    : { workerInvocations: sessions, sessionsPerWorker: 1 };
}
