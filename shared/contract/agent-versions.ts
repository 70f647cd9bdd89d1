import * as z from 'zod';
import { Agent } from './agents.ts';
import { PageQuery, pageOf, Timestamp } from './common.ts';
import type { Route } from './route.ts';

/** How many of an agent's versions are kept, the current one included. */
export const KEPT_VERSIONS = 100;

export const VersionNumber = z.string().regex(/^[1-9]\d{0,9}$/, "use a version's number, such as 3");

export const AgentDefinition = Agent.omit({
  id: true,
  version: true,
  etag: true,
  createdAt: true,
  updatedAt: true,
}).meta({ id: 'AgentDefinition' });
export type AgentDefinition = z.infer<typeof AgentDefinition>;

export const AgentVersion = z
  .object({
    version: z.int(),
    createdAt: Timestamp,
    keyId: z.string().nullable().meta({ description: 'The key that saved it. null: an earlier release did.' }),
    changed: z
      .array(z.string())
      .meta({ description: 'The fields that differ from the version before, and `headers` if a header does.' }),
    restoredFrom: z.int().nullable(),
    agent: AgentDefinition,
  })
  .meta({ id: 'AgentVersion' });
export type AgentVersion = z.infer<typeof AgentVersion>;

export const RestoreInput = z
  .strictObject({
    dropMissingHeaders: z
      .boolean()
      .optional()
      .meta({ description: 'Restore it even if it had headers that the agent no longer has, and go without those.' }),
  })
  .meta({ id: 'RestoreInput' });
export type RestoreInput = z.infer<typeof RestoreInput>;

const VERSIONS = '/v1/agents/{agent}/versions';
const get = { method: 'GET', via: 'api', access: ['read', 'run', 'configure'], statuses: [200] } as const;

export const AGENT_VERSION_ROUTES = {
  listAgentVersions: {
    ...get,
    path: VERSIONS,
    summary: `List an agent's last ${KEPT_VERSIONS} versions, newest first`,
    query: PageQuery.extend({ limit: PageQuery.shape.limit.unwrap().default(KEPT_VERSIONS) }),
    answer: pageOf(AgentVersion),
  },
  getAgentVersion: { ...get, path: `${VERSIONS}/{version}`, summary: 'Get a version', answer: AgentVersion },
  restoreAgentVersion: {
    method: 'POST',
    via: 'api',
    access: ['configure'],
    path: `${VERSIONS}/{version}/restore`,
    summary: 'Save an earlier version as the next one',
    description: 'A version holds no header values. Its tools keep those that the agent has now, as in a PUT.',
    headers: ['If-Match'],
    body: RestoreInput,
    statuses: [200],
    answer: Agent,
  },
} as const satisfies Record<string, Route>;
