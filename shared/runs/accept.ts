import type { Services } from '../runtime/services.ts';
import type { RunHead, RunRequest, StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { idsOf } from './ids.ts';

/**
 * Stores a run, then wakes its session. After a crash between the two, the wake is sent by the caller's retry, which
 * finds the item, or else by the janitor.
 */
export async function accept(
  { now, settings, log }: Services,
  store: ThreadStore,
  head: RunHead,
  request: RunRequest,
): Promise<{ run: StoredRun; created: boolean }> {
  const created = await store.runs.create(head, request, { dueAt: now() + settings.overdueSeconds * 1000 });
  const run = created ?? (await store.runs.get(head.id));
  if (!run) throw new Error(`Run ${head.id} was erased while it was being accepted`);
  await wakeIfQueued(store, run);
  if (created) log.info('run accepted', { ...idsOf(store, run), kind: request.kind, parentRun: run.parentRun });
  return { run, created: Boolean(created) };
}

export async function wakeIfQueued(store: ThreadStore, run: StoredRun): Promise<void> {
  if (run.status === 'queued') await store.wake(run);
}
