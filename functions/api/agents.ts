import type { Agent, Tool } from '../../shared/contract/agents.ts';
import { limitsOf } from '../../shared/contract/limits.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { Answer, Call, Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { findAgent } from '../../shared/runs/find.ts';
import { all } from '../../shared/store/listing.ts';
import type { StoredAgent, StoredTool, Target } from '../../shared/store/records.ts';
import { stamps } from '../../shared/views/agent.ts';
import { editAgent } from './agent-edit.ts';
import { checkToolNames } from './graph.ts';
import { checkPreconditions, untilWritten, withETag } from './versioned.ts';

function viewTarget<Stored extends Target>({
  headers,
  ...shown
}: Stored): Omit<Stored, 'headers'> & { headerNames: string[]; secretNames?: string[] } {
  return { ...shown, headerNames: headers?.names ?? [], secretNames: headers?.secrets };
}

function viewTool(tool: StoredTool): Tool {
  return 'url' in tool ? (viewTarget(tool) as Tool) : tool;
}

function viewAgent(agent: StoredAgent): Agent {
  return {
    id: agent.id,
    name: agent.name,
    instructions: agent.instructions,
    model: agent.model ?? null,
    fallbackModels: agent.fallbackModels ?? [],
    temperature: agent.temperature ?? null,
    reasoningEffort: agent.reasoningEffort ?? null,
    outputSchema: agent.outputSchema ?? null,
    tools: agent.tools.map(viewTool),
    ...limitsOf(agent),
    endpoint: agent.endpoint ? viewTarget(agent.endpoint) : null,
    ...stamps(agent),
  };
}

function writeAgent(call: Call<'putAgent'>, how: 'replace' | 'change'): Promise<Answer<Agent>> {
  const { services, workspace, params, body } = call;
  const id = params.agent;
  return untilWritten(async () => {
    const before = await (how === 'change' ? findAgent(workspace, id) : workspace.agents.get(id));
    checkPreconditions(call, before);
    const edit = { services, owner: { workspace: workspace.id, agent: id }, before };
    const edited = await editAgent(edit, body, (how === 'change' && before) || {});
    if (body.tools) {
      const attached = await all(workspace.attachmentsOf(id).list());
      const attachmentIds = attached.map((attachment) => attachment.id);
      checkToolNames('tools', edited.tools, attachmentIds);
    }
    const written = await workspace.agents.replace(id, edited, before);
    return written && withETag(viewAgent(written), { created: !before });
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
      // Its own attachments go first: left behind, they would belong to the next agent of this id.
      const own = attachments.filter(({ parent }) => parent === agent.id);
      const deleted = await Promise.all(own.map((attachment) => workspace.attachmentsOf(agent.id).delete(attachment)));
      return deleted.every(Boolean) && (await workspace.agents.delete(agent)) ? {} : undefined;
    });
  },
};
