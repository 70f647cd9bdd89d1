import type { Agent } from '../../shared/contract/agents.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { Answer, Call, Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { findAgent } from '../../shared/runs/find.ts';
import { viewAgent } from '../../shared/views/agent.ts';
import { saveAgent } from './agent-save.ts';
import { checkPreconditions, untilWritten, withETag } from './versioned.ts';

function writeAgent(call: Call<'putAgent'>, how: 'replace' | 'change'): Promise<Answer<Agent>> {
  const { workspace, params, body } = call;
  const id = params.agent;
  return untilWritten(async () => {
    const before = await (how === 'change' ? findAgent(workspace, id) : workspace.agents.get(id));
    checkPreconditions(call, before);
    return saveAgent(call, { id, before, input: body, base: how === 'change' ? before : undefined });
  });
}

type Ids = 'listAgents' | 'getAgent' | 'putAgent' | 'patchAgent' | 'deleteAgent';

export const agents: Handlers<Ids> = {
  async listAgents({ workspace, query }) {
    return {
      json: await page(query, { name: 'agents', list: (from) => workspace.agents.list(from), view: viewAgent }),
    };
  },

  async getAgent({ workspace, params }) {
    return withETag(viewAgent(await findAgent(workspace, params.agent)));
  },

  putAgent: (call) => writeAgent(call, 'replace'),

  patchAgent: (call) => writeAgent(call, 'change'),

  deleteAgent(call) {
    const { workspace, params } = call;
    return untilWritten(async () => {
      const agent = await findAgent(workspace, params.agent);
      checkPreconditions(call, agent);
      const attachments = await workspace.allAttachments();
      const user = attachments.find(({ target }) => target === agent.id);
      if (user) {
        throw new Problem(
          'agent_attached',
          `agent: it is attached to "${user.parent}" as "${user.id}"; delete that attachment first.`,
        );
      }
      await workspace.agentVersions.scheduleErasure(agent, call.services.settings.purgeGraceSeconds);
      // Its own attachments go first: left behind, they would belong to the next agent of this id.
      const own = attachments.filter(({ parent }) => parent === agent.id);
      const deleted = await Promise.all(own.map((attachment) => workspace.attachmentsOf(agent.id).delete(attachment)));
      return deleted.every(Boolean) && (await workspace.agents.delete(agent)) ? {} : undefined;
    });
  },
};
