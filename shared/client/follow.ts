import type { AnswerInput, PendingCall } from '../contract/pending.ts';
import type { Run } from '../contract/runs.ts';
import { callKey, callsHolding, type Waiting } from '../contract/waiting-note.ts';
import { SubthreadError } from './error.ts';
import type { RunEvent } from './events.ts';
import type { CallOptions } from './transport.ts';

/** `pending`: until a call of the run's tree waits. `blocked`: that, or until the run waits behind a paused run. */
export type Until = 'end' | 'pending' | 'blocked';

// biome-ignore lint/suspicious/noConfusingVoidType: a handler that only shows the call returns nothing.
export type PendingAnswer = AnswerInput | undefined | void;

export interface FollowOptions extends CallOptions {
  /** Default `end`. With `onPending`, the others stop only for calls that it has left unanswered. */
  until?: Until;
  /** Called with each event, text deltas too. */
  onEvent?(event: RunEvent): void;
  /**
   * Called once for each call that waits, at any depth, without waiting for the calls before it. It may return the
   * answer. `signal` aborts when the answer is no longer needed.
   */
  onPending?(call: PendingCall, context: { signal: AbortSignal }): PendingAnswer | Promise<PendingAnswer>;
}

/** The requests that following one run takes. */
export interface Followed {
  events(signal: AbortSignal): AsyncIterable<RunEvent>;
  get(signal: AbortSignal): Promise<Run>;
  answer(call: PendingCall, answer: AnswerInput, signal: AbortSignal): Promise<unknown>;
}

/** For `catch`. A call that someone else has answered, or that has expired, needs nothing more. */
export function unlessSettled(error: unknown): void {
  if (!(error instanceof SubthreadError && ['call_answered', 'call_closed'].includes(error.code))) throw error;
}

/** Follows a run's events, so that a call which stays unanswered costs no further request. */
export function follow(followed: Followed, { until = 'end', signal, onEvent, onPending }: FollowOptions): Promise<Run> {
  const over = new AbortController();
  const following = signal ? AbortSignal.any([signal, over.signal]) : over.signal;
  const asked = new Map<string, AbortController>();
  const unanswered = new Set<string>();
  let waiting: PendingCall[] = [];

  const callsOf = (what: Waiting): PendingCall[] => (until === 'blocked' ? callsHolding(what) : what.pending);
  const isStuck = (calls: PendingCall[]): boolean =>
    until !== 'end' && calls.length > 0 && calls.every((call) => unanswered.has(callKey(call)));

  return new Promise<Run>((resolve, reject) => {
    async function stopIfStuck(): Promise<void> {
      if (!isStuck(waiting)) return;
      // The handler may have answered by a request of its own.
      const run = await followed.get(following);
      if (isStuck(callsOf(run))) resolve(run);
    }

    async function ask(call: PendingCall): Promise<void> {
      const needed = new AbortController();
      asked.set(callKey(call), needed);
      let answer: PendingAnswer;
      try {
        answer = await onPending?.(call, { signal: needed.signal });
      } catch (error) {
        if (!needed.signal.aborted) throw error;
      }
      if (answer) return void (await followed.answer(call, answer, following).catch(unlessSettled));
      unanswered.add(callKey(call));
      await stopIfStuck();
    }

    async function read(): Promise<void> {
      for await (const event of followed.events(following)) {
        onEvent?.(event);
        if (event.type === 'ended') resolve(event.run);
        if (event.type !== 'pending') continue;
        waiting = callsOf(event);
        const keys = waiting.map(callKey);
        for (const [key, needed] of asked) if (!keys.includes(key)) needed.abort();
        for (const call of waiting) if (!asked.has(callKey(call))) ask(call).catch(reject);
        await stopIfStuck();
      }
    }
    read().catch(reject);
  }).finally(() => {
    over.abort();
    for (const needed of asked.values()) needed.abort();
  });
}
