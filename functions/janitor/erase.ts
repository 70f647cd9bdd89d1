import { sweepOwner } from '../../shared/runs/erase-owner.ts';
import type { Measure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { VersionErasure } from '../../shared/store/agent-versions.ts';
import type { Erasure } from '../../shared/store/owners.ts';
import type { Tombstone } from '../../shared/store/threads.ts';
import type { StoredWorkspace } from '../../shared/store/workspaces.ts';
import { endOpenRuns } from './open-runs.ts';

export interface Pass {
  services: Services;
  measure: Measure;
  hasTime(): boolean;
}

/** False if the time ran out first. */
async function finish({ hasTime }: Pass, batches: AsyncIterable<unknown>): Promise<boolean> {
  for await (const _ of batches) if (!hasTime()) return false;
  return true;
}

/** From this time on, no function that read the thing before it was marked can still be writing. */
export function quietAt({ services }: Pass, goneAt: number): number {
  return goneAt + services.settings.purgeGraceSeconds * 1000;
}

/** Sweeps at once, and again when no writer is left. Only that last sweep removes the tombstone. */
export async function eraseThread(pass: Pass, tombstone: Tombstone): Promise<void> {
  const { deployment, now, log } = pass.services;
  const workspace = deployment.workspace(tombstone.workspace);
  const last = now() >= quietAt(pass, tombstone.goneAt);
  const { owner, position } = tombstone;
  if (owner) await workspace.owners.unlink({ owner, position });
  // A fork that was made before the deletion still needs its source. The tombstone stays due meanwhile.
  if (!(await workspace.thread(tombstone).forks.isEmpty())) return;
  let { sweptTo } = tombstone;
  const store = workspace.thread(tombstone);
  await endOpenRuns(pass.services, store, tombstone.goneAt);
  for await (const session of store.erase({ last, after: sweptTo })) {
    if (typeof session === 'string') sweptTo = session;
    if (pass.hasTime()) continue;
    if (!last && sweptTo) await workspace.threads.noteSwept(tombstone, sweptTo);
    return;
  }
  if (!last) return workspace.threads.postpone(tombstone, quietAt(pass, tombstone.goneAt));

  await workspace.threads.forget(tombstone);
  log.info('thread erased', { workspace: tombstone.workspace, thread: tombstone.id });
  pass.measure({ ThreadsErased: 1 });
}

/** The deletion that scheduled this may have failed afterwards, and then the agent keeps its versions. */
export async function eraseVersions(pass: Pass, erasure: VersionErasure): Promise<void> {
  const { agents, agentVersions } = pass.services.deployment.workspace(erasure.workspace);
  const lives = (await agents.get(erasure.agent))?.inner === erasure.inner;
  if (lives || (await finish(pass, agentVersions.erase(erasure.inner)))) await agentVersions.forget(erasure);
}

/**
 * Deletes the owner's threads like any others, in every pass, because a request that began before the mark may still
 * create one. The mark goes once no writer is left in any of them.
 */
export async function eraseOwner(pass: Pass, erasure: Erasure): Promise<void> {
  const { deployment, now, log } = pass.services;
  const workspace = deployment.workspace(erasure.workspace);
  let last = now() >= quietAt(pass, erasure.sweptAt ?? erasure.goneAt);
  for await (const foundThread of sweepOwner(workspace, erasure, { last })) {
    if (!pass.hasTime()) return;
    if (foundThread) last = false;
  }
  if (!last) return;
  await workspace.owners.forget(erasure);
  log.info('owner erased', { workspace: workspace.id });
}

/** Deletes the workspace's threads like any others. Its own item goes in the first quiet pass that finds none left. */
export async function eraseWorkspace(pass: Pass, stored: StoredWorkspace): Promise<void> {
  const { deployment, now } = pass.services;
  if (stored.goneAt === undefined) return;
  const workspace = deployment.workspace(stored.id);
  let last = now() >= quietAt(pass, stored.goneAt);

  for await (const { value: thread } of workspace.threads.everything()) {
    if (!pass.hasTime()) return;
    if (!('goneAt' in thread)) await workspace.threads.markGone(thread);
    last = false;
  }
  if ((await finish(pass, workspace.eraseConfiguration())) && last) await deployment.workspaces.forget(stored);
}
