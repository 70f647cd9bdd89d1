import type { Key } from '../../shared/contract/access.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { hashKey, mintKey, workspaceOfKey } from '../../shared/http/auth.ts';
import type { Handlers, KeyedCall } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import type { StoredKey } from '../../shared/store/records.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { timestamp } from '../../shared/views/timeline.ts';

function viewKey({ id, name, scopes, createdAt }: StoredKey): Key {
  return { id, workspace: workspaceOfKey(id), name: name ?? null, scopes, createdAt: timestamp(createdAt) };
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

    const { id, key } = mintKey(services, workspace.id);
    const stored = await workspace.keys.replace(
      id,
      { hash: hashKey(key), name: body.name, scopes: [...new Set(body.scopes)] },
      undefined,
    );
    if (!stored) throw new Error(`The random key id ${id} is taken`);
    return { json: { ...viewKey(stored), key } };
  },

  async listKeys(call) {
    const workspace = namedWorkspace(call, call.query.workspace);
    return { json: await page(call.query, { name: 'keys', list: (from) => workspace.keys.list(from), view: viewKey }) };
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
