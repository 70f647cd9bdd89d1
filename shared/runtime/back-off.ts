import { setTimeout as sleep } from 'node:timers/promises';

export interface BackOff {
  /** The wait after the first attempt. It doubles with each further one. */
  firstMs: number;
  /** How often it may double. */
  mostDoublings?: number;
  /** A wait that the other side has asked for. */
  leastMs?: number;
  signal?: AbortSignal;
}

/** How long to wait after an attempt, counted from 1. It varies, so that callers who failed together part ways. */
export function backOffMs(attempt: number, { firstMs, mostDoublings = 7, leastMs = 0 }: BackOff): number {
  return Math.max(leastMs, firstMs * 2 ** Math.min(attempt - 1, mostDoublings) * (0.75 + Math.random() / 2));
}

export function backOff(attempt: number, options: BackOff): Promise<void> {
  return sleep(backOffMs(attempt, options), undefined, { signal: options.signal });
}
