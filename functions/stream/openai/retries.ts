/**
 * OpenAI's clients retry with no idempotency key, and a user may say the same thing twice, so a body cannot be the key.
 * The key is the body and how often the thread has heard it. A new request takes the next number, a retry the last.
 */
import { isFinal, type MessageInput } from '../../../shared/contract/runs.ts';
import { type Submitted, type Submitter, sendMessage } from '../../../shared/runs/submit.ts';
import { digest, runId } from '../../../shared/session/key.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { endedEntry } from '../../../shared/views/run.ts';

/** No client backs off for longer. Past it, a retry is of a request that never arrived. */
const RETRY_WINDOW_MS = 60_000;

/** A request as its client sent it. */
export interface Attempt {
  body: unknown;
  /** The client says so. Not all do. */
  isRetry: boolean;
}

/** The last of the runs numbered 1, 2, 3 and on, in a number of reads that is logarithmic in theirs. */
async function lastOf(read: (number: number) => Promise<StoredRun | undefined>): Promise<[number, StoredRun?]> {
  let [number, missing] = [0, Number.POSITIVE_INFINITY];
  let last: StoredRun | undefined;
  while (missing - number > 1) {
    const probe = Math.min(number * 2 || 1, Math.floor((number + missing) / 2));
    const run = await read(probe);
    if (run) [number, last] = [probe, run];
    else missing = probe;
  }
  return [number, last];
}

/**
 * While a run is under way, the same body joins it, whatever its client says: LangChain, for one, sends every retry as a
 * first try. Once the run has ended, only a request that says it is a retry does.
 */
async function isSameRequest({ isRetry }: Attempt, store: ThreadStore, run: StoredRun, now: number): Promise<boolean> {
  if (!isFinal(run.status)) return true;
  if (!isRetry) return false;
  const endedAt = run.endedAt ?? (await endedEntry(store, run.session, run.endSeq))?.at ?? 0;
  return now - endedAt <= RETRY_WINDOW_MS;
}

/** Sends a message, unless this attempt repeats the request that last sent the same. */
export async function sendOnce(submitter: Submitter, input: MessageInput, attempt: Attempt): Promise<Submitted> {
  const { services, workspace } = submitter;
  const body = digest(attempt.body);
  // A caller's own key cannot hold a line break.
  const keyOf = (number: number): string => `${body}\n${number}`;

  const thread = await workspace.threads.get(submitter.thread);
  const store = thread && workspace.thread(thread);
  const [number, run] = store ? await lastOf((n) => store.runs.get(runId(store.ref.inner, keyOf(n)))) : [0];
  const repeats = store && run && (await isSameRequest(attempt, store, run, services.now()));
  return sendMessage({ ...submitter, idempotencyKey: keyOf(repeats ? number : number + 1) }, input);
}
