import { BUILT_IN_TOOLS } from '../../../shared/contract/agents.ts';
import { historyTraits, type ToolSpec } from '../../../shared/session/context.ts';
import { digest } from '../../../shared/session/key.ts';
import { all } from '../../../shared/store/listing.ts';
import type { McpTool, StoredAttachment } from '../../../shared/store/records.ts';
import type { ActionScope } from '../run/scope.ts';
import { deliverableTools } from '../tools/built-in/deliverables.ts';
import { readMore } from '../tools/built-in/read-more.ts';
import { httpTool } from '../tools/remote/http.ts';
import { legalName, type Tool, ToolError } from '../tools/tool.ts';
import { subAgentSpec } from './sub-agent.ts';
import { sessionReader, toolContext } from './tool-context.ts';

export interface Toolbox {
  tools: Tool[];
  attachments: StoredAttachment[];
  /** What the agent has and could not be given. */
  warnings: string[];
}

export interface Offer extends Toolbox {
  specs: ToolSpec[];
}

/** All that the agent can call. An MCP server that is down costs the run that server's tools, and no more. */
export async function toolsOf(scope: ActionScope): Promise<Toolbox> {
  const { agent, workspace, mcp } = scope;
  const session = sessionReader(scope);
  const warnings: string[] = [];
  const reach = (server: McpTool): Promise<Tool[]> =>
    mcp.tools(scope, toolContext(scope), server).catch((error) => {
      if (!(error instanceof ToolError)) throw error;
      warnings.push(`The tools of the MCP server at ${new URL(server.url).host} were not offered. ${error.message}`);
      return [];
    });
  const [attachments, ...served] = await Promise.all([
    all(workspace.attachmentsOf(agent.id).list()),
    ...agent.tools.filter((tool) => tool.type === 'mcp').map(reach),
  ]);

  const own = agent.tools.flatMap((tool) => {
    if (tool.type === 'http') return httpTool(scope, tool);
    return tool.type === 'deliverables' ? deliverableTools.map((builtIn) => builtIn.over(session)) : [];
  });
  const taken = new Set([...BUILT_IN_TOOLS, ...attachments.map(({ id }) => id)]);
  // The API refuses an HTTP tool and an attachment of one name, but two edits at once can pass it.
  const tools = own.filter(({ spec, remote }) => !remote || !taken.has(spec.name));
  for (const { spec } of tools) taken.add(spec.name);
  for (const [index, list] of served.entries()) {
    for (const tool of list) {
      const wanted = legalName(tool.spec.name);
      const name = taken.has(wanted) ? `${wanted.slice(0, 57)}_${digest(index, tool.spec.name).slice(0, 6)}` : wanted;
      if (!taken.has(name)) tools.push({ ...tool, spec: { ...tool.spec, name } });
      taken.add(name);
    }
  }
  return { tools: [...tools, readMore.over(session)], attachments, warnings };
}

/** What the model is offered, given the history that it is sent. */
export function offerOf({ writer }: ActionScope, toolbox: Toolbox): Offer {
  const own = toolbox.tools.filter((tool) => tool.spec !== readMore.spec).map(({ spec }) => spec);
  const specs = [...own, ...toolbox.attachments.map(subAgentSpec)];
  const { calls, cuts } = historyTraits(writer.state);
  // Bedrock takes a history with tool calls only if some tool is declared.
  if (cuts || (calls && specs.length === 0)) specs.push(readMore.spec);
  return { ...toolbox, specs: specs.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
