import { SubthreadError } from './error.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;

export interface RetryOptions {
  /** Repeats after a dropped connection or a 5xx, of a request that is safe to repeat. Default 3. */
  retries?: number;
  /** How long to put up with 429s, and with an outage while following a run. Default 300. */
  patienceSeconds?: number;
}

/**
 * `unsafe`: a repeat could act twice, or be refused because the first try worked.
 * `patient`: it follows a run, which outlives an outage.
 */
export type Repeat = 'unsafe' | 'safe' | 'patient';

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    }, ms);
    signal?.addEventListener('abort', abort, { once: true });
  });
}

/** For one streak of failures: a function that pauses before the next try, or throws the error that it is given. */
export function backOff(
  { retries = 3, patienceSeconds = 300 }: RetryOptions,
  repeat: Repeat,
  signal?: AbortSignal,
): (error: unknown) => Promise<void> {
  let [tries, faults] = [0, 0];
  let deadline: number | undefined;
  return async (error) => {
    signal?.throwIfAborted();
    if (!(error instanceof SubthreadError)) throw error;
    const throttled = error.status === 429 && error.code !== 'budget_exhausted';
    const fault = error.code === 'connection_failed' || (error.status ?? 0) >= 500;
    if (!throttled && (!fault || repeat === 'unsafe')) throw error;

    const jittered = Math.min(FIRST_PAUSE_MS * 2 ** tries++, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
    const pause = (error.retryAfterSeconds ?? 0) * 1000 + jittered;
    deadline ??= Date.now() + patienceSeconds * 1000;
    const counted = !throttled && repeat === 'safe';
    if (counted && faults++ >= retries) throw error;
    if ((!counted || error.retryAfterSeconds) && Date.now() + pause > deadline) throw error;
    await sleep(pause, signal);
  };
}
