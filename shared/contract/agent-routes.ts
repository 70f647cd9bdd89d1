import { AGENT_VERSION_ROUTES } from './agent-versions.ts';
import { Agent, AgentInput, AgentTree, Attachment, AttachmentInput, AttachmentPatch } from './agents.ts';
import { PageQuery, pageOf, Slug } from './common.ts';
import type { Route } from './route.ts';

const READ_AGENTS = ['read', 'run', 'configure'] as const;

const get = { method: 'GET', via: 'api', statuses: [200] } as const;
const configure = { via: 'api', access: ['configure'], headers: ['If-Match', 'If-None-Match'] } as const;
const put = { ...configure, method: 'PUT', statuses: [200, 201] } as const;
const patch = { ...configure, method: 'PATCH', statuses: [200] } as const;
const remove = { ...configure, method: 'DELETE', statuses: [204] } as const;

const AGENT = '/v1/agents/{agent}';
const ATTACHMENT = `${AGENT}/attachments/{attachment}`;

/** Agents and their attachments. */
export const AGENT_ROUTES = {
  listAgents: {
    ...get,
    path: '/v1/agents',
    access: READ_AGENTS,
    summary: 'List agents',
    query: PageQuery,
    answer: pageOf(Agent),
  },
  getAgent: { ...get, path: AGENT, access: READ_AGENTS, summary: 'Get an agent', answer: Agent },
  putAgent: { ...put, path: AGENT, summary: 'Create or replace an agent', body: AgentInput, answer: Agent },
  patchAgent: { ...patch, path: AGENT, summary: 'Change an agent', body: AgentInput, answer: Agent },
  deleteAgent: { ...remove, path: AGENT, summary: 'Delete an agent and its own attachments' },
  ...AGENT_VERSION_ROUTES,
  getAgentTree: {
    ...get,
    via: 'stream',
    path: `${AGENT}/tree`,
    access: READ_AGENTS,
    summary: 'Get everything under an agent',
    answer: AgentTree,
  },

  searchAttachments: {
    ...get,
    path: '/v1/attachments',
    access: READ_AGENTS,
    summary: "List the workspace's attachments",
    query: PageQuery.extend({ target: Slug.optional() }),
    answer: pageOf(Attachment),
  },
  listAttachments: {
    ...get,
    path: `${AGENT}/attachments`,
    access: READ_AGENTS,
    summary: 'List attachments',
    query: PageQuery,
    answer: pageOf(Attachment),
  },
  getAttachment: { ...get, path: ATTACHMENT, access: READ_AGENTS, summary: 'Get an attachment', answer: Attachment },
  putAttachment: { ...put, path: ATTACHMENT, summary: 'Attach a sub-agent', body: AttachmentInput, answer: Attachment },
  patchAttachment: {
    ...patch,
    path: ATTACHMENT,
    summary: 'Change an attachment, or flip its switch',
    body: AttachmentPatch,
    answer: Attachment,
  },
  deleteAttachment: { ...remove, path: ATTACHMENT, summary: 'Detach a sub-agent' },
} as const satisfies Record<string, Route>;
