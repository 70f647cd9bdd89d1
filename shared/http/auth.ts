import { createHash, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { DEFAULT_WORKSPACE, type Me, SCOPES } from '../contract/access.ts';
import { Problem } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import type { Services } from '../runtime/services.ts';

/** A revoked key works this much longer at most. */
const CACHE_MS = 2_000;

/** A key names its own item, so finding it takes no index: `st_<workspace>_<random>_<secret>`. */
const KEY = /^st_([a-z0-9_-]{1,48}_[0-9a-f]{16})_[0-9a-f]{32}$/;

export function hashKey(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

export function mintKey({ randomId }: Services, workspace: string): { id: string; key: string } {
  const id = `${workspace}_${randomId()}`;
  return { id, key: `st_${id}_${randomId()}${randomId()}` };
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

async function lookUp({ settings, secrets, deployment }: Services, key: string, hash: string): Promise<Me | undefined> {
  if (settings.adminKey && sameHash(hash, hashKey(await secrets.read(settings.adminKey)))) {
    return { workspace: DEFAULT_WORKSPACE, scopes: [...SCOPES], keyId: 'root', root: true };
  }
  const keyId = KEY.exec(key)?.[1];
  if (!keyId) return undefined;
  const workspace = workspaceOfKey(keyId);
  const [stored, owner] = await Promise.all([
    deployment.workspace(workspace).keys.get(keyId),
    deployment.workspaces.get(workspace),
  ]);
  if (!stored || !sameHash(hash, stored.hash) || !owner || owner.goneAt !== undefined) return undefined;
  return { workspace, scopes: stored.scopes, keyId, root: false };
}

export type Authenticate = (authorization: string | undefined) => Promise<Me>;

export function createAuthenticate(services: Services): Authenticate {
  const known = new LRUCache<string, Me, string>({
    max: 1_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (hash, _, { context: key }) => lookUp(services, key, hash),
  });
  return async (authorization) => {
    const key = /^Bearer +(.+)$/i.exec(authorization?.trim() ?? '')?.[1];
    if (!key) throw unauthorized('send the header "Authorization: Bearer KEY".');
    const caller = await known.fetch(hashKey(key), { context: key });
    if (!caller) throw unauthorized('the key is unknown or revoked; use the root key, or one from POST /v1/keys.');
    return caller;
  };
}

export function authorize(caller: Me, access: Route['access']): void {
  if (access === 'root' && !caller.root)
    throw new Problem('forbidden', 'Authorization: only the root key may do this; use it.');
  if (typeof access === 'string' || access.some((scope) => caller.scopes.includes(scope))) return;
  throw new Problem(
    'forbidden',
    `Authorization: the key has the scopes ${caller.scopes.join(', ')}; use one with ${access.map((scope) => `"${scope}"`).join(' or ')}.`,
  );
}
