import { Key, KeyInput, Me, NewKey, OWNER_SCOPES, Providers, Resealed, Workspace } from './access.ts';
import { PageQuery, pageOf, Slug } from './common.ts';
import type { Route } from './route.ts';
import { OwnerId } from './threads.ts';

const get = { method: 'GET', via: 'api', statuses: [200] } as const;

/** Keys, owners and workspaces. */
export const ACCESS_ROUTES = {
  getMe: {
    ...get,
    path: '/v1/me',
    access: 'key',
    owners: OWNER_SCOPES,
    summary: "Get the key's workspace and scopes",
    answer: Me,
  },
  getProviders: {
    ...get,
    path: '/v1/providers',
    access: 'key',
    summary: 'Get the providers and the default model',
    answer: Providers,
  },

  createKey: {
    method: 'POST',
    via: 'api',
    path: '/v1/keys',
    access: ['admin'],
    summary: 'Create a key',
    description: 'A repeat with the same Idempotency-Key and body replaces the key that the first request made.',
    headers: ['Idempotency-Key'],
    body: KeyInput,
    statuses: [201],
    answer: NewKey,
  },
  listKeys: {
    ...get,
    path: '/v1/keys',
    access: ['admin'],
    summary: "List keys: the workspace's own, then owner keys",
    query: PageQuery.extend({ workspace: Slug.optional(), owner: OwnerId.optional() }),
    answer: pageOf(Key),
  },
  deleteKey: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/keys/{key}',
    access: ['admin'],
    summary: 'Revoke a key',
    statuses: [204],
  },
  deleteOwner: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/owners/{owner}',
    access: ['admin'],
    summary: "Erase an owner's threads and keys",
    statuses: [202],
  },

  listWorkspaces: {
    ...get,
    path: '/v1/workspaces',
    access: 'root',
    summary: 'List workspaces',
    query: PageQuery,
    answer: pageOf(Workspace),
  },
  getWorkspace: {
    ...get,
    path: '/v1/workspaces/{workspace}',
    access: 'root',
    summary: 'Get a workspace',
    answer: Workspace,
  },
  resealWorkspace: {
    method: 'POST',
    via: 'api',
    path: '/v1/workspaces/{workspace}/reseal',
    access: 'root',
    summary: "Encrypt a page of a workspace's agents' headers and webhooks' secrets under the first header key",
    query: PageQuery,
    statuses: [200],
    answer: pageOf(Resealed),
  },
  deleteWorkspace: {
    method: 'DELETE',
    via: 'api',
    path: '/v1/workspaces/{workspace}',
    access: 'root',
    summary: 'Erase a workspace',
    statuses: [202],
    answer: Workspace,
  },
} as const satisfies Record<string, Route>;
