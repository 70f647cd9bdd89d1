import type { Settings } from '../../shared/runtime/settings.ts';

export const SESSIONS_PER_WORKER = 100;
/** Each session holds a socket, and Lambda gives a process 1,024. Parallel tool calls and the store need the rest. */
export const MOST_SESSIONS_PER_WORKER = 250;
const DELIVERIES_PER_INVOCATION = 100;
/** The most that Lambda's event source can be given. */
export const MOST_INVOCATIONS = 1_000;

/** Three invocations leave room for the other functions in a new account, whose quota may be ten. */
export function defaultConcurrency(sessionsPerWorker: number): number {
  return sessionsPerWorker === 1 ? 50 : 3 * sessionsPerWorker;
}

export type WorkerSize = Pick<Settings, 'workerInvocations' | 'sessionsPerWorker'>;
export type WebhooksSize = Pick<Settings, 'deliveriesPerInvocation'> & { webhookInvocations: number };

/**
 * Divides the most work at once into equal invocations, rounding down. There are two at least: Lambda's event source
 * allows no fewer, and one must receive while another winds down.
 */
function divide(total: number, mostInEach: number): { invocations: number; each: number } {
  const invocations = Math.max(2, Math.ceil(total / mostInEach));
  const each = Math.floor(total / invocations);
  return each > 1 ? { invocations, each } : { invocations: total, each: 1 };
}

export function sizeWorkers(sessions: number, mostPerWorker: number): WorkerSize {
  const { invocations, each } = divide(sessions, mostPerWorker);
  return { workerInvocations: invocations, sessionsPerWorker: each };
}

export function sizeWebhooks(deliveries: number): WebhooksSize {
  const { invocations, each } = divide(deliveries, DELIVERIES_PER_INVOCATION);
  return { webhookInvocations: invocations, deliveriesPerInvocation: each };
}
