import type { Erasure } from '../store/owners.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

/**
 * Takes an owner's name off their usage, and deletes their threads and keys. It yields after each, so that a caller can
 * stop. What it has deleted is no longer listed, so the next sweep goes on from there. It yields true for a thread that
 * was still there.
 *
 * A link without a thread may belong to a request that is about to create one, so it goes only in the `last` sweep.
 */
export async function* sweepOwner(
  { owners, accounts, threads, keys }: WorkspaceStore,
  erasure: Erasure,
  { last }: { last: boolean },
): AsyncGenerator<boolean> {
  const { owner, goneAt } = erasure;
  await accounts.forget(owner, goneAt);
  let noted = false;
  for await (const { value: link } of owners.links(owner, { order: 'desc' })) {
    if (link.since > goneAt) continue;
    const thread = await threads.living(link);
    const isTheirs = thread?.owner === owner;
    if (isTheirs && !noted) await owners.noteSwept(erasure);
    noted ||= isTheirs;
    if (isTheirs) await threads.markGone(thread);
    if (isTheirs || last) await owners.unlink(link);
    yield isTheirs;
  }
  for await (const { value: key } of keys.ofOwner(owner)) {
    if (key.createdAt <= goneAt) await keys.delete(key);
    yield false;
  }
}
