import { createHash, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { DEFAULT_WORKSPACE, type Me, SCOPES } from '../contract/access.ts';
import { Problem } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import type { Services } from '../runtime/services.ts';
import { hasExpired } from '../store/keys.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';
import { viewRestrictions } from '../views/key.ts';

/** A revoked key works this much longer at most. */
const CACHE_MS = 2_000;

/** A key names its own item, so finding it takes no index: `st_<id>_<secret>`. */
const KEY = /^st_([a-z0-9_-]{1,48}_(?:o[0-9a-f]{16})?[0-9a-f]{16})_[0-9a-f]{32}$/;

/** Who sends a request, and the store as they may reach it. */
export interface Principal {
  caller: Me;
  workspace: WorkspaceStore;
  expiresAt?: number;
}

export function hashKey(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

export function mintKey({ randomId }: Services, id: string): string {
  return `st_${id}_${randomId()}${randomId()}`;
}

export function workspaceOfKey(id: string): string {
  return id.slice(0, id.lastIndexOf('_'));
}

function sameHash(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(a), Buffer.from(b));
}

function unauthorized(detail: string): Problem {
  return new Problem('unauthorized', `Authorization: ${detail}`, { 'WWW-Authenticate': 'Bearer' });
}

async function lookUp(
  { settings, secrets, deployment }: Services,
  key: string,
  hash: string,
): Promise<Principal | undefined> {
  if (settings.adminKey && sameHash(hash, hashKey(await secrets.read(settings.adminKey)))) {
    const caller = { workspace: DEFAULT_WORKSPACE, scopes: [...SCOPES], keyId: 'root', root: true };
    return { caller, workspace: deployment.workspace(DEFAULT_WORKSPACE) };
  }
  const keyId = KEY.exec(key)?.[1];
  if (!keyId) return undefined;
  const whole = deployment.workspace(workspaceOfKey(keyId));
  const [stored, home] = await Promise.all([whole.keys.get(keyId), deployment.workspaces.get(whole.id)]);
  if (!stored || !sameHash(hash, stored.hash) || !home || home.goneAt !== undefined) return undefined;

  const { owner, traces = false, createdAt, expiresAt } = stored;
  const caller = { workspace: whole.id, scopes: stored.scopes, keyId, root: false, ...viewRestrictions(stored) };
  if (owner === undefined) return { caller, workspace: whole, expiresAt };
  const erasure = await whole.owners.erasure(owner);
  if (erasure && createdAt <= erasure.goneAt) return undefined;
  return { caller, workspace: deployment.workspace(whole.id, { owner, traces, since: createdAt }), expiresAt };
}

export type Authenticate = (authorization: string | undefined) => Promise<Principal>;

export function createAuthenticate(services: Services): Authenticate {
  const known = new LRUCache<string, Principal, string>({
    max: 1_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (hash, _, { context: key }) => lookUp(services, key, hash),
  });
  return async (authorization) => {
    const key = /^Bearer +(.+)$/i.exec(authorization?.trim() ?? '')?.[1];
    if (!key) throw unauthorized('send the header "Authorization: Bearer KEY".');
    const principal = await known.fetch(hashKey(key), { context: key });
    if (!principal)
      throw unauthorized('the key has expired, or is unknown or revoked; use the root key, or one from POST /v1/keys.');
    if (hasExpired(principal, services.now())) throw unauthorized('the key has expired; get a new one.');
    return principal;
  };
}

export function authorize(caller: Me, route: Route): void {
  const access = caller.owner === undefined ? route.access : route.owners;
  if (!access)
    throw new Problem('forbidden', "Authorization: an owner key may not do this; use one of the workspace's own.");
  if (access === 'root' && !caller.root)
    throw new Problem('forbidden', 'Authorization: only the root key may do this; use it.');
  if (typeof access === 'string' || access.some((scope) => caller.scopes.includes(scope))) return;
  throw new Problem(
    'forbidden',
    `Authorization: the key has the scopes ${caller.scopes.join(', ')}; use one with ${access.map((scope) => `"${scope}"`).join(' or ')}.`,
  );
}
