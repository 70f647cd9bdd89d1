import { DEFAULT_WORKSPACE, type Workspace } from '../../shared/contract/access.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { currentKeyId } from '../../shared/runtime/sealing.ts';
import type { StoredWorkspace, Workspaces } from '../../shared/store/workspaces.ts';
import { timestamp } from '../../shared/views/timeline.ts';
import { resealAgent, resealWebhook, sealedThings } from './reseal.ts';

function viewWorkspace({ id, createdAt, goneAt }: StoredWorkspace): Workspace {
  return { id, status: goneAt === undefined ? 'active' : 'deleting', createdAt: timestamp(createdAt) };
}

/** The root key's workspace always exists; its item is made when it is first asked for. */
async function findWorkspace(store: Workspaces, id: string): Promise<StoredWorkspace> {
  const workspace = await (id === DEFAULT_WORKSPACE ? store.ensure(id) : store.get(id));
  if (workspace) return workspace;
  throw new Problem(
    'workspace_not_found',
    `workspace: there is no workspace "${id}"; POST /v1/keys with it creates one.`,
  );
}

export const workspaces: Handlers<'listWorkspaces' | 'getWorkspace' | 'deleteWorkspace' | 'resealWorkspace'> = {
  async listWorkspaces({ services, query }) {
    const store = services.deployment.workspaces;
    await findWorkspace(store, DEFAULT_WORKSPACE);
    return { json: await page(query, { name: 'workspaces', list: (from) => store.list(from), view: viewWorkspace }) };
  },

  async getWorkspace({ services, params }) {
    return { json: viewWorkspace(await findWorkspace(services.deployment.workspaces, params.workspace)) };
  },

  async resealWorkspace({ services, params, query }) {
    const { id } = await findWorkspace(services.deployment.workspaces, params.workspace);
    const workspace = services.deployment.workspace(id);
    const keyId = await currentKeyId(services);
    const json = await page(query, {
      name: 'reseal',
      list: (from) => sealedThings(workspace, from),
      view: (thing) => (thing.kind === 'agents' ? resealAgent : resealWebhook)(services, workspace, thing.id, keyId),
    });
    return { json };
  },

  async deleteWorkspace({ services, params }) {
    if (params.workspace === DEFAULT_WORKSPACE) {
      throw new Problem(
        'workspace_protected',
        'workspace: "default" is the root key\'s own; delete its threads and agents instead.',
      );
    }
    const store = services.deployment.workspaces;
    const workspace = await findWorkspace(store, params.workspace);
    await store.markGone(workspace.id);
    return { json: { ...viewWorkspace(workspace), status: 'deleting' } };
  },
};
