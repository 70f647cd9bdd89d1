import { setTimeout as sleep } from 'node:timers/promises';
import { type Delegation, type Run, type SubthreadClient, SubthreadError } from '../../../shared/client/index.ts';
import { describeEnd } from '../text.ts';

/** The names of the throwaway things that one verification makes. */
export interface Names {
  parent: string;
  child: string;
  thread: string;
  /** The thread that is rewound, and its fork. */
  rewound: string;
  fork: string;
  owner: string;
  webhook: string;
}

export interface Fixture extends Names {
  client: SubthreadClient;
  model: string | undefined;
  signal: AbortSignal;
}

export interface Check {
  name: string;
  /** What a pass shows. */
  shows: string;
  /** Where to look when it fails. */
  look: string;
  /** If it fails, all checks after it are skipped. */
  essential?: true;
  /** It is skipped unless this earlier check has passed. */
  needs?: string;
  /** What it waits for by design, beyond the time that any check may take. */
  extraSeconds?: number;
  run(fixture: Fixture): Promise<unknown>;
}

/** An answer that came, and was wrong. */
export class CheckFailed extends Error {}

export const WORD = 'damson';

export const WORKER = "The worker function's log, by the run's id, and the queue's trigger on that function.";

const POLL_MS = 500;

export function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new CheckFailed(otherwise);
}

export function completed(run: Run): Run {
  ensure(run.status === 'completed', describeEnd(run));
  return run;
}

export function ask({ thread, parent }: Fixture, attachment: 'shared' | 'isolated', prompt: string): Delegation {
  return { thread, parent, attachment, prompt };
}

/** What a run's model was sent. Checks read that, and not what the model said, so that any model passes. */
export async function sentTo({ client, signal }: Fixture, run: Run): Promise<string> {
  return JSON.stringify((await client.runs.context(run.thread, completed(run).id, { signal })).messages);
}

export async function ensureRefused(request: Promise<unknown>, code: string, otherwise: string): Promise<void> {
  const refusal = await request.catch((error) => error);
  if (refusal instanceof SubthreadError && refusal.code === code) return;
  throw refusal instanceof Error ? refusal : new CheckFailed(otherwise);
}

/** Reads until there is something, or the check's time is up. */
export async function eventually<Found>(signal: AbortSignal, read: () => Promise<Found | undefined>): Promise<Found> {
  for (;;) {
    const found = await read();
    if (found) return found;
    await sleep(POLL_MS, undefined, { signal });
  }
}
