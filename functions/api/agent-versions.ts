import { type AgentDefinition, type AgentVersion, KEPT_VERSIONS } from '../../shared/contract/agent-versions.ts';
import { AgentInput } from '../../shared/contract/agents.ts';
import type { StoredRemote } from '../../shared/contract/kept-headers.ts';
import { Problem } from '../../shared/contract/problem.ts';
import { restoredHeaders } from '../../shared/contract/restored-headers.ts';
import { validate } from '../../shared/contract/validate.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { findAgent } from '../../shared/runs/find.ts';
import type { StoredAgent } from '../../shared/store/records.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { definitionOf, viewVersion } from '../../shared/views/agent.ts';
import { saveAgent } from './agent-save.ts';
import { checkPreconditions, untilWritten } from './versioned.ts';

async function findVersion(workspace: WorkspaceStore, agent: StoredAgent, number: string): Promise<AgentVersion> {
  const current = viewVersion(agent);
  const version = await workspace.agentVersions.get(agent.inner, current, Number(number));
  if (version) return version;
  throw new Problem(
    'version_not_found',
    `version: "${agent.id}" has no version ${number}; it is at ${current.version}, and the last ${KEPT_VERSIONS} are kept.`,
  );
}

/** An earlier definition as the body of a PUT. */
function asInput(old: AgentDefinition, now: AgentDefinition, dropMissingHeaders = false): AgentInput {
  const { bare, missing } = restoredHeaders(old, now);
  if (missing.length > 0 && !dropMissingHeaders) {
    const names = missing.map(({ name, url, headerNames }) => `${headerNames.join(', ')} for "${name ?? url}"`);
    throw new Problem(
      'headers_missing',
      `version: it had headers that the agent no longer has (${names.join('; ')}); restore it with "dropMissingHeaders", then send them again.`,
    );
  }
  const restore = (remote: StoredRemote): object => (bare.includes(remote) ? { ...remote, headers: {} } : remote);
  const tools = old.tools.map((tool) => ('url' in tool ? restore(tool) : tool));
  return validate(AgentInput, { ...old, tools, endpoint: old.endpoint && restore(old.endpoint) }, 'version');
}

export const agentVersions: Handlers<'listAgentVersions' | 'getAgentVersion' | 'restoreAgentVersion'> = {
  async listAgentVersions({ workspace, params, query }) {
    const agent = await findAgent(workspace, params.agent);
    const json = await page(query, {
      name: 'versions',
      order: 'desc',
      list: (from) => workspace.agentVersions.list(agent.inner, viewVersion(agent), from),
      view: (version) => version,
    });
    return { json };
  },

  async getAgentVersion({ workspace, params }) {
    return { json: await findVersion(workspace, await findAgent(workspace, params.agent), params.version) };
  },

  restoreAgentVersion(call) {
    const { workspace, params, body } = call;
    return untilWritten(async () => {
      const before = await findAgent(workspace, params.agent);
      checkPreconditions(call, before);
      const { version, agent } = await findVersion(workspace, before, params.version);
      const input = asInput(agent, definitionOf(before), body.dropMissingHeaders);
      return saveAgent(call, { id: before.id, before, input, restoredFrom: version });
    });
  },
};
