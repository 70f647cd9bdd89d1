import type { Resealed } from '../../shared/contract/access.ts';
import { resealTarget } from '../../shared/runtime/sealing.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { openSecret, sealSecret, unexpired } from '../../shared/runtime/signing.ts';
import type { ListFrom, Listing } from '../../shared/store/listing.ts';
import { revisionOf, type StoredTool, type Target, targetsOf } from '../../shared/store/records.ts';
import type { SigningSecret } from '../../shared/store/webhooks.ts';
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
    const endpoint = before.endpoint && (await reseal(before.endpoint));
    const after = { ...before, tools, endpoint, revision: revisionOf(before) };
    const left = targetsOf(after).filter(isStale).length;
    if (left < stale && !(await workspace.agents.replace(id, after, before))) return undefined;
    return { agent: id, status: left > 0 ? 'unreadable' : 'resealed' };
  });
}

/** The same for a webhook's signing secrets. */
export function resealWebhook(
  services: Services,
  workspace: WorkspaceStore,
  id: string,
  keyId: string,
): Promise<Resealed> {
  const isStale = (secret: SigningSecret): boolean => secret.keyId !== keyId;
  return untilWritten(async (): Promise<Resealed | undefined> => {
    const before = await workspace.webhooks.get(id);
    const inUse = unexpired(before?.secrets ?? [], services.now());
    if (!before || !inUse.some(isStale)) return { webhook: id, status: 'current' };
    const owner = { workspace: workspace.id, inner: before.inner };
    const reseal = async (secret: SigningSecret): Promise<SigningSecret> => {
      const opened = await openSecret(services, owner, secret);
      return opened ? { ...secret, ...(await sealSecret(services, owner, opened)) } : secret;
    };
    const secrets = await Promise.all(inUse.map(reseal));
    if (!(await workspace.webhooks.replace(id, { ...before, secrets }, before))) return undefined;
    return { webhook: id, status: secrets.some(isStale) ? 'unreadable' : 'resealed' };
  });
}

const KINDS = ['agents', 'webhooks'] as const;

/** All of a workspace that holds sealed values, as one list. A position is the kind, a slash and the id. */
export async function* sealedThings(
  workspace: WorkspaceStore,
  from: ListFrom,
): Listing<{ kind: (typeof KINDS)[number]; id: string }> {
  const kinds = from.order === 'desc' ? KINDS.toReversed() : [...KINDS];
  const [reached, after] = from.after?.split('/') ?? [];
  for (const kind of kinds[1] === reached ? kinds.slice(1) : kinds) {
    for await (const { value } of workspace[kind].list({ ...from, after: kind === reached ? after : undefined })) {
      yield { position: `${kind}/${value.id}`, value: { kind, id: value.id } };
    }
  }
}
