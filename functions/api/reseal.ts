import type { Resealed } from '../../shared/contract/access.ts';
import { resealTarget } from '../../shared/runtime/sealing.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { type StoredTool, type Target, targetsOf } from '../../shared/store/records.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { untilWritten } from './versioned.ts';

/** Brings an agent's headers under the key `keyId`. Those that no key opens stay as they are, in case theirs is found. */
export function resealAgent(
  services: Services,
  workspace: WorkspaceStore,
  id: string,
  keyId: string,
): Promise<Resealed> {
  const isStale = ({ headers }: Target): boolean => headers !== undefined && headers.keyId !== keyId;
  const reseal = async <Stored extends Target>(target: Stored): Promise<Stored> =>
    (isStale(target) && (await resealTarget(services, { workspace: workspace.id, agent: id }, target))) || target;

  return untilWritten(async (): Promise<Resealed | undefined> => {
    const before = await workspace.agents.get(id);
    const stale = before ? targetsOf(before).filter(isStale).length : 0;
    if (!before || stale === 0) return { agent: id, status: 'current' };
    const tools: StoredTool[] = await Promise.all(before.tools.map((tool) => ('url' in tool ? reseal(tool) : tool)));
    const after = { ...before, tools, endpoint: before.endpoint && (await reseal(before.endpoint)) };
    const left = targetsOf(after).filter(isStale).length;
    if (left < stale && !(await workspace.agents.replace(id, after, before))) return undefined;
    return { agent: id, status: left > 0 ? 'unreadable' : 'resealed' };
  });
}
