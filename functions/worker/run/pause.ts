/**
 * A run is paused while a call of its own, or of any run under it, waits for an answer. The pause travels up the tree one
 * level at a time: a run writes it on its item and wakes its parent, which reads it there.
 */
import { announcePending } from '../../../shared/runs/announce.ts';
import { wakeParent } from '../../../shared/runs/finalize.ts';
import { digest } from '../../../shared/session/key.ts';
import { waitingCalls } from '../../../shared/session/next.ts';
import type { Pause, PausedChild } from '../../../shared/store/runs.ts';
import { FencedError } from '../session/writer.ts';
import type { RunScope } from './scope.ts';

function pauseOf({ writer }: RunScope, children: PausedChild[]): Pause | undefined {
  const calls = waitingCalls(writer.open);
  const expiries = [...calls.flatMap(({ waits }) => waits?.expiresAt ?? []), ...children.map(({ until }) => until)];
  if (expiries.length === 0) return undefined;
  const version = digest(
    calls.map(({ id }) => id),
    children.map((child) => child.version).sort(),
  );
  const stepSeq = calls.length > 0 ? writer.open.turn.steps.at(-1)?.seq : undefined;
  return { until: Math.min(...expiries), version, stepSeq, children };
}

/**
 * Stops or restarts the run's clock, and tells the API, the janitor, webhooks and the run's parent. Returns false if
 * the run's item has changed under it, and must be read again.
 */
export async function publishPause(scope: RunScope, children: PausedChild[]): Promise<boolean> {
  const { writer, store, run, wake, redelivered, services, lease } = scope;
  const pause = pauseOf(scope, children);
  const wasPaused = writer.open.pausedAt !== undefined;
  if (Boolean(pause) !== wasPaused) await writer.append(run.id, () => ({ type: pause ? 'paused' : 'resumed' }));

  const changed = pause?.version !== run.pause?.version;
  if (changed || pause) {
    // When a descendant's pause has expired, that run wakes this one. `soon` lets the janitor step in if the wake is
    // lost.
    const soon = services.now() + services.settings.overdueSeconds * 1000;
    const dueAt = pause && pause.until > services.now() ? pause.until : soon;
    const receivers = pause ? await store.outbox.receivers('run.pending', run) : [];
    // A worker that has lost its lease may have read its successor's item, which it must not overwrite.
    await lease.confirm();
    if (lease.lost.aborted) throw new FencedError();
    // Until its calls are in the outbox the run stays due soon, in case this worker dies and its message is lost.
    const paused = await store.runs.setPause(run, pause, receivers.length > 0 ? Math.min(soon, dueAt) : dueAt);
    if (!paused) return false;
    if (receivers.length > 0) {
      await announcePending(store, paused, receivers);
      await store.runs.postpone({ id: run.id, status: 'waiting' }, dueAt);
    }
    // The runs behind a paused one cannot start before it goes on, so the janitor need not wake them either.
    const behind = pause ? writer.state.parked.filter((id) => changed || id === wake.run) : [];
    await Promise.all(behind.map((id) => store.runs.postpone({ id, status: 'queued' }, dueAt)));
  }
  // An earlier worker may have changed the item, and died before this wake.
  if (changed || (redelivered && (pause || writer.open.pausedMs !== undefined))) await wakeParent(store, run);
  return true;
}
