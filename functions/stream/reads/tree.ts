import type { Handlers } from '../../../shared/http/call.ts';
import { findAgent } from '../../../shared/runs/find.ts';
import { agentsUnder, viewAttachment } from '../../../shared/views/agent.ts';

/** A tree is one answer of any size, so it is streamed: a buffered answer may hold only 6 MB. */
export const tree: Handlers<'getAgentTree'> = {
  async getAgentTree({ workspace, params }) {
    const root = await findAgent(workspace, params.agent);
    const attachments = await workspace.allAttachments();
    const ids = agentsUnder(root.id, attachments);
    const found = await Promise.all([...ids].map((id) => workspace.agents.get(id)));
    const json = {
      root: root.id,
      agents: found.flatMap((agent) =>
        agent ? { id: agent.id, name: agent.name, model: agent.model ?? null, endpoint: Boolean(agent.endpoint) } : [],
      ),
      attachments: attachments.filter(({ parent }) => ids.has(parent)).map(viewAttachment),
    };
    return { json };
  },
};
