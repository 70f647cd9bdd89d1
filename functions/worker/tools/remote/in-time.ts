import { type ToolContext, ToolError } from '../tool.ts';
import type { Outgoing } from './post.ts';

/** What each request of a call is sent with. */
export type Timed = Pick<Outgoing, 'signal' | 'onLarge'>;

/**
 * Gives a call the agent's `toolTimeoutSeconds`, or `mostSeconds` if that is less. The clock stands still while a
 * large reply waits for its turn to be read, since the server is not to blame for that wait.
 */
export async function inTime<Result>(
  { timeoutSeconds, signal, waitForMemory }: ToolContext,
  call: (timed: Timed) => Promise<Result>,
  mostSeconds = timeoutSeconds,
): Promise<Result> {
  const seconds = Math.min(timeoutSeconds, mostSeconds);
  const timeout = new AbortController();
  const abort = (): void => timeout.abort();
  const endsAt = performance.now() + seconds * 1000;
  let timer = setTimeout(abort, seconds * 1000);
  let waited: Promise<void> | undefined;
  const wait = async (): Promise<void> => {
    const leftMs = endsAt - performance.now();
    clearTimeout(timer);
    await waitForMemory?.();
    timer = setTimeout(abort, leftMs).unref();
  };
  try {
    return await call({ signal: AbortSignal.any([signal, timeout.signal]), onLarge: () => (waited ??= wait()) });
  } catch (error) {
    signal.throwIfAborted();
    throw timeout.signal.aborted ? new ToolError(`There was no answer within ${seconds} s.`, 'timeout') : error;
  } finally {
    clearTimeout(timer);
  }
}
