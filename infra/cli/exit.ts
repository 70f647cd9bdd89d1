import type { SubthreadError } from '../../shared/client/error.ts';

export const EXIT = {
  /** The command line, a file or the request was refused. */
  refused: 1,
  /** A run ended other than `completed`, or a check failed. */
  failed: 2,
  /** The service could not be reached, or failed. */
  unavailable: 3,
  /** A run waits for an answer, and is left waiting. */
  waiting: 4,
  interrupted: 130,
} as const;

export function isUnavailable({ code, status = 0 }: SubthreadError): boolean {
  if (code === 'budget_exhausted') return false;
  return code === 'connection_failed' || code === 'unexpected_answer' || status >= 429;
}

export class Interrupted extends Error {}

/** Runs `work` with a signal that Ctrl-C or SIGTERM aborts. A second one ends the process at once. */
export async function interruptible<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Interrupted('Interrupted.'));
  process.once('SIGINT', abort).once('SIGTERM', abort);
  try {
    return await work(controller.signal);
  } finally {
    process.off('SIGINT', abort).off('SIGTERM', abort);
  }
}
