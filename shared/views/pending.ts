import type { PendingCall } from '../contract/pending.ts';
import { isFinal } from '../contract/runs.ts';
import { callsOf } from '../session/entries.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { timestamp } from './timeline.ts';
import { visibleCall } from './visible.ts';

async function ownCalls(store: ThreadStore, run: StoredRun, stepSeq: number): Promise<PendingCall[]> {
  const entry = await store.log(run.session).entry(stepSeq);
  const calls = await store.answers.stillOpen(run.id, entry?.type === 'step' ? callsOf(entry.step.parts) : []);
  const whole = calls.flatMap(({ id: callId, name, input, waits }) =>
    waits
      ? {
          run: run.id,
          callId,
          kind: waits.kind,
          approver: waits.approver,
          name,
          input,
          expiresAt: timestamp(waits.expiresAt),
        }
      : [],
  );
  return store.hidesTraces ? whole.map(visibleCall) : whole;
}

/**
 * The calls that wait for an answer in a run and under it. A run's `pause` only says where to look. The answers are
 * read too, so a call is gone from this list as soon as it is answered, before any worker has seen that.
 */
export async function pendingCalls(store: ThreadStore, run: StoredRun): Promise<PendingCall[]> {
  const { pause } = run;
  if (!pause || run.stop || isFinal(run.status)) return [];
  const below = pause.children.map(async ({ run: id }) => {
    const child = await store.runs.get(id);
    return child ? pendingCalls(store, child) : [];
  });
  return (await Promise.all([pause.stepSeq ? ownCalls(store, run, pause.stepSeq) : [], ...below])).flat();
}
