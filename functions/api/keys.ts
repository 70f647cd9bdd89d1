import type { Key } from '../../shared/contract/access.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { hashKey, mintKey, workspaceOfKey } from '../../shared/http/auth.ts';
import type { Call, Handlers, KeyedCall } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { idempotencyKeyOf } from '../../shared/http/submitter.ts';
import { digest } from '../../shared/session/key.ts';
import { hasExpired } from '../../shared/store/keys.ts';
import type { StoredKey } from '../../shared/store/records.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { viewRestrictions } from '../../shared/views/key.ts';
import { timestamp } from '../../shared/views/timeline.ts';
import { untilWritten } from './versioned.ts';

function viewKey(key: StoredKey): Key {
  const { id, name = null, scopes, createdAt } = key;
  return { id, workspace: workspaceOfKey(id), name, scopes, ...viewRestrictions(key), createdAt: timestamp(createdAt) };
}

/** A key never outlives the expiring key that made it, or that one could renew itself for ever. */
function expiryOf({ services, caller, body }: Call<'createKey'>): number | undefined {
  const asked = body.expiresInSeconds && services.now() + body.expiresInSeconds * 1000;
  return caller.expiresAt ? Math.min(Date.parse(caller.expiresAt), asked ?? Number.POSITIVE_INFINITY) : asked;
}

function namedWorkspace({ caller, services }: KeyedCall, id = caller.workspace): WorkspaceStore {
  if (id === caller.workspace || caller.root) return services.deployment.workspace(id);
  throw new Problem('forbidden', 'workspace: only the root key may name another workspace; leave it out.');
}

export const keys: Handlers<'createKey' | 'listKeys' | 'deleteKey'> = {
  async createKey(call) {
    const { services, caller, body } = call;
    const workspace = namedWorkspace(call, body.workspace);
    const lacking = body.scopes.find((scope) => !caller.scopes.includes(scope));
    if (lacking) {
      throw new Problem(
        'forbidden',
        `scopes: this key lacks "${lacking}", so it cannot give it; use a key that has it.`,
      );
    }
    if ((await services.deployment.workspaces.ensure(workspace.id)).goneAt !== undefined) {
      throw new Problem(
        'workspace_deleting',
        `workspace: "${workspace.id}" is being erased; wait until it is 404, or use another id.`,
      );
    }

    const { name, owner, agents, traces, dailyTokens } = body;
    // Only a key's hash is kept, so a repeat cannot be given the same key. It gets a new one in the first one's place.
    // A request with another body is no repeat, and must not revoke a key that may be in use.
    const repeatable = idempotencyKeyOf(call);
    const id = workspace.keys.newId(owner, repeatable && digest(caller.keyId, repeatable, body));
    const key = mintKey(services, id);
    const restrictions = { expiresAt: expiryOf(call), owner, agents, traces, dailyTokens };
    const made = { hash: hashKey(key), name, scopes: [...new Set(body.scopes)], ...restrictions };
    const stored = await untilWritten(async () =>
      workspace.keys.replace(id, made, repeatable ? await workspace.keys.get(id) : undefined),
    );
    return { json: { ...viewKey(stored), key } };
  },

  async listKeys(call) {
    const { services, query } = call;
    const { keys } = namedWorkspace(call, query.workspace);
    const json = await page(query, {
      name: query.owner === undefined ? 'keys' : 'owner-keys',
      list: (from) => (query.owner === undefined ? keys.list(from) : keys.ofOwner(query.owner, from)),
      keep: (key) => !hasExpired(key, services.now()),
      view: viewKey,
    });
    return { json };
  },

  async deleteKey(call) {
    const id = call.params.key;
    if (id === 'root') {
      throw new Problem('key_not_found', 'key: the root key is not stored here; to change it, change its secret.');
    }
    const workspace = call.caller.root ? namedWorkspace(call, workspaceOfKey(id)) : call.workspace;
    const stored = await workspace.keys.get(id);
    if (!stored) throw new Problem('key_not_found', 'key: there is no key of that id; GET /v1/keys lists the ids.');
    await workspace.keys.delete(stored);
    return {};
  },
};
