import type { Call } from '../checks/seen.ts';
import type { Task } from '../workloads/tasks.ts';
import { running } from './clock.ts';
import type { Invocation } from './lambdas.ts';
import type { World } from './world.ts';

/** Notes that the running worker begins a call to a model or a tool. What comes of the call is added to the note. */
export function begin({ clock, seen }: World, call: { kind: Call['kind']; marker?: string }): Call {
  const from = running.getStore() as Invocation;
  const { session } = from.about;
  const noted = {
    marker: seen.sessions.get(session)?.marker,
    ...call,
    session,
    from,
    at: clock.now,
    thawedAt: from.frozenUntil,
  };
  seen.calls.push(noted);
  return noted;
}

export function thinkingMs({ random }: World, task: Task | undefined): number {
  return task?.slow ? random.between(4_000, 8_000) : random.between(20, 600);
}
