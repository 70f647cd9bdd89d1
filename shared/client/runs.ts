import type { AnswerInput, PendingCall } from '../contract/pending.ts';
import type { DelegationInput, MessageInput, Run, RunStatus } from '../contract/runs.ts';
import type { RunContext } from '../contract/sessions.ts';
import { type EventOptions, type RunEvent, runEvents, type TreeEvent, type TreeEventOptions } from './events.ts';
import { type ClientFile, Files, prepareFiles } from './files.ts';
import { type Followed, type FollowOptions, follow, type Until } from './follow.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { postOnce, randomKey, withKey } from './once.ts';
import { type CallOptions, path, type Transport } from './transport.ts';
import { type RunSearch, searchRuns } from './usage.ts';

const LONGEST_WAIT_SECONDS = 25;
/** An abort waits this long at most for the service to take the cancel. */
const CANCEL_MS = 5_000;

/** Files that do not fit in the request are uploaded first. */
type InThread<Input> = Omit<Input, 'files'> & { thread: string; files?: ClientFile[] };
export type Delegation = InThread<DelegationInput>;
export type Message = InThread<MessageInput>;

export interface WaitOptions extends CallOptions {
  /** Seconds to wait for the run's end, up to 25. */
  wait?: number;
  /** What else ends that wait. Default `end`. */
  until?: Until;
}

export interface StartOptions extends WaitOptions {
  /** Default: a random one. Pass your own to find the same run again from another process. */
  idempotencyKey?: string;
}

export interface RunOptions extends Omit<StartOptions, 'wait'>, FollowOptions {
  /** Called once the service has accepted the run. */
  onStart?(run: Run): void;
}

export interface RunFilter extends ListOptions {
  parentRun?: string;
  attachment?: string;
  status?: RunStatus;
}

export function postRun(transport: Transport, to: string, body: unknown, options: StartOptions = {}): Promise<Run> {
  const { idempotencyKey, wait, until, signal } = options;
  return postOnce(transport, { path: to, query: { wait, until }, body, signal }, idempotencyKey);
}

export class Runs {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Starts a delegation, or a message if the input has `agent`, and does not wait. An abort cancels nothing. */
  async start(input: Delegation | Message, options?: StartOptions): Promise<Run> {
    const { thread, ...body } = input;
    const to = path`/v1/threads/${thread}/${'agent' in body ? 'messages' : 'delegations'}`;
    const { idempotencyKey = randomKey(), signal } = options ?? {};
    const files = await prepareFiles(new Files(this.#transport), input, { idempotencyKey, signal });
    return postRun(this.#transport, to, { ...body, files }, { ...options, idempotencyKey });
  }

  list(thread: string, options?: RunFilter): Listing<Run> {
    return listing(this.#transport, path`/v1/threads/${thread}/runs`, options);
  }

  /** The runs of all the workspace's threads, newest first. */
  search(options?: RunSearch): Listing<Run> {
    return searchRuns(this.#transport, options);
  }

  async get(thread: string, run: string, { wait, until, signal }: WaitOptions = {}): Promise<Run> {
    return this.#transport.json({ path: path`/v1/threads/${thread}/runs/${run}`, query: { wait, until }, signal });
  }

  /** The run once it has ended or `until` holds, however long that takes. An abort cancels nothing. */
  async wait(thread: string, run: string, options: FollowOptions = {}): Promise<Run> {
    const { until, signal, onEvent, onPending } = options;
    if (onEvent || onPending) {
      const followed: Followed = {
        events: (signal) => this.events(thread, run, { signal }),
        get: (signal) => this.get(thread, run, { until, signal }),
        answer: (call, answer, signal) => this.answer(thread, call, answer, { signal }),
      };
      return follow(followed, options);
    }
    const request = { path: path`/v1/threads/${thread}/runs/${run}`, signal };
    for (;;) {
      // A quick first answer shows that the URL is right, so that an outage during the long wait is put up with.
      const wait = this.#transport.reached ? LONGEST_WAIT_SECONDS : 0;
      const found = await this.#transport.json<Run>({ ...request, query: { wait, until }, repeat: 'patient' });
      if (hasEnded(found) || (until && until !== 'end' && (found.pending.length > 0 || found.blockedBy))) return found;
    }
  }

  /** Answers an item of a run's `pending`, and resolves with the run that made the call. Repeating it is harmless. */
  async answer(
    thread: string,
    { run, callId }: Pick<PendingCall, 'run' | 'callId'>,
    body: AnswerInput,
    { wait, until, signal }: WaitOptions = {},
  ): Promise<Run> {
    const to = path`/v1/threads/${thread}/runs/${run}/calls/${callId}`;
    return this.#transport.json({ method: 'POST', path: to, query: { wait, until }, body, signal });
  }

  async cancel(thread: string, run: string, { wait, signal }: Omit<WaitOptions, 'until'> = {}): Promise<Run> {
    const to = path`/v1/threads/${thread}/runs/${run}/cancel`;
    return this.#transport.json({ method: 'POST', path: to, query: { wait }, signal });
  }

  /** The run's entries from its first, then what happens until it ends. It reconnects by itself. */
  events(thread: string, run: string, options?: EventOptions): AsyncGenerator<RunEvent>;
  /** The same for the run and all under it, on one connection. */
  events(thread: string, run: string, options: TreeEventOptions): AsyncGenerator<TreeEvent>;
  events(thread: string, run: string, options?: EventOptions | TreeEventOptions): AsyncGenerator<RunEvent> {
    return runEvents(this.#transport, thread, run, options);
  }

  /** The history that the model was sent at the run's first step. */
  async context(thread: string, run: string, { signal }: CallOptions = {}): Promise<RunContext> {
    return this.#transport.json({ path: path`/v1/threads/${thread}/runs/${run}/context`, signal });
  }
}

export function hasEnded({ status }: Pick<Run, 'status'>): boolean {
  return ['completed', 'incomplete', 'failed', 'cancelled'].includes(status);
}

/** Starts a run and follows it to its end. An abort cancels the run, then throws the signal's reason. */
export async function runToEnd(
  { runs, files }: { runs: Runs; files: Files },
  asked: Delegation | Message,
  options: RunOptions = {},
): Promise<Run> {
  const { idempotencyKey = randomKey(), signal, onStart, onEvent } = options;
  const { thread } = asked;
  signal?.throwIfAborted();
  // Uploads come first and apart, so that an abort during one does not send it again to find the run.
  const prepared = await prepareFiles(files, asked, { idempotencyKey, signal });
  const input = { ...(onEvent && { stream: true }), ...asked, files: prepared };
  let run: Run | undefined;
  try {
    run = await runs.start(input, { idempotencyKey, signal });
    onStart?.(run);
    return hasEnded(run) && !onEvent ? run : await runs.wait(thread, run.id, options);
  } catch (error) {
    if (!signal?.aborted) throw withKey(error, idempotencyKey);
    const briefly = { signal: AbortSignal.timeout(CANCEL_MS) };
    try {
      // The request that was cut off may have made the run. Only its key can find it.
      run ??= await runs.start(input, { idempotencyKey, ...briefly });
      await runs.cancel(thread, run.id, briefly);
    } catch {
      // The caller asked to stop, and is told that; a run that cannot be reached ends by its own limits.
    }
    throw signal.reason;
  }
}
