import { type Approval, BUILT_IN_TOOLS } from '../../../shared/contract/agents.ts';
import { type Call, callsOf } from '../../../shared/session/entries.ts';
import { digest } from '../../../shared/session/key.ts';
import { all } from '../../../shared/store/listing.ts';
import type { McpTool, StoredAttachment } from '../../../shared/store/records.ts';
import type { ActionScope } from '../run/scope.ts';
import { deliverableTools } from '../tools/built-in/deliverables.ts';
import { readMore } from '../tools/built-in/read-more.ts';
import { clientTool } from '../tools/client.ts';
import { httpTool } from '../tools/remote/http.ts';
import { lambdaTool } from '../tools/remote/lambda.ts';
import { withHiding } from '../tools/remote/with-hiding.ts';
import { legalName, quoted, type Tool, ToolError } from '../tools/tool.ts';
import { sessionReader, toolContext } from './tool-context.ts';

/** A tool of the agent, under the name that its model knows. */
export interface AgentTool extends Tool {
  /** For a remote tool, a hash of its address and its name there. A stored call goes only to the same target. */
  target?: string;
  /** For an MCP tool, its index in its server's list. */
  place?: number;
  /** What each call to it must wait for. */
  waitsFor?: Wait;
}

export type Wait = Omit<NonNullable<Call['waits']>, 'expiresAt'>;

export function waitOf(approval: Approval | undefined): Wait | undefined {
  return approval ? { kind: 'approval', approver: approval === 'owner' ? approval : undefined } : undefined;
}

export interface Toolbox {
  tools: AgentTool[];
  attachments: StoredAttachment[];
  /** These name the agent's tools that cannot be offered, and say why. */
  warnings: string[];
}

interface Served {
  tools: AgentTool[];
  warnings: string[];
  isDown?: true;
}

function ownTools(scope: ActionScope): AgentTool[] {
  return scope.agent.tools.flatMap((tool): AgentTool[] => {
    const waitsFor = 'approval' in tool && tool.type !== 'mcp' ? waitOf(tool.approval) : undefined;
    if (tool.type === 'client')
      return [{ ...clientTool(tool), target: digest(tool.type, tool.name), waitsFor: { kind: 'result' } }];
    if (tool.type === 'http')
      return [{ ...httpTool(scope, tool), target: digest(tool.type, tool.url, tool.name), waitsFor }];
    if (tool.type === 'lambda') {
      return [{ ...lambdaTool(scope, tool), target: digest(tool.type, tool.function, tool.name), waitsFor }];
    }
    return tool.type === 'deliverables' ? deliverableTools.map((builtIn) => builtIn.over(sessionReader(scope))) : [];
  });
}

/** Lists an MCP server's tools. If the server is down, the run goes on without them, with a warning. */
async function servedBy(scope: ActionScope, server: McpTool): Promise<Served> {
  const { type, url, approval } = server;
  const markOf = (name: string): Approval | undefined => (Array.isArray(approval) ? approval.includes(name) : approval);
  const { host } = new URL(url);
  try {
    const { tools, faults } = await scope.mcp.tools(scope, toolContext(scope), server);
    return {
      tools: tools.map((tool, place) => ({
        ...tool,
        place,
        target: digest(type, url, tool.spec.name),
        waitsFor: waitOf(markOf(tool.spec.name)),
      })),
      warnings: faults.map((fault) => `The MCP server at ${host} ${fault}.`),
    };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const warning = `The tools of the MCP server at ${host} were not offered. ${error.message}`;
    return { tools: [], warnings: [warning], isDown: true };
  }
}

/** Maps each tool name in the history to the target of its latest call. */
function pastTargets({ writer }: ActionScope): Map<string, string | undefined> {
  const steps = [...writer.state.turns, writer.open.turn].flatMap((turn) => turn.steps);
  const calls = steps.flatMap((step) => callsOf(step.parts)).filter((call) => call.target);
  return new Map(calls.map(({ name, target }) => [name, target]));
}

/** All that the agent can call. */
export async function toolsOf(scope: ActionScope): Promise<Toolbox> {
  const { agent, workspace } = scope;
  const [attachments, ...served] = await Promise.all([
    all(workspace.attachmentsOf(agent.id).list()),
    ...agent.tools.filter((tool) => tool.type === 'mcp').map((server) => servedBy(scope, server)),
  ]);
  // The warnings are cut to a few, so a server that is down comes before the flaws of one that is up.
  const warnings = served.toSorted((a, b) => (b.isDown ? 1 : 0) - (a.isDown ? 1 : 0)).flatMap((one) => one.warnings);

  const tools: AgentTool[] = [];
  const taken = new Set([...BUILT_IN_TOOLS, ...attachments.map(({ id }) => id)]);
  const add = (tool: AgentTool, name: string): void => {
    if (tool.remote && taken.has(name)) warnings.push(`The tool ${quoted(name)} was not offered: its name is taken.`);
    else tools.push({ ...tool, spec: { ...tool.spec, name } });
    taken.add(name);
  };
  // The API refuses an HTTP tool and an attachment of one name, but two edits at once can pass it.
  for (const tool of ownTools(scope)) add(tool, tool.spec.name);

  // While a server is down, no other inherits a name by which the model has called one of its tools.
  const past = served.some(({ isDown }) => isDown) ? pastTargets(scope) : undefined;
  for (const [index, { tools: list }] of served.entries()) {
    for (const tool of list) {
      const wanted = legalName(tool.spec.name);
      const isFree = !taken.has(wanted) && (past?.get(wanted) ?? tool.target) === tool.target;
      add(tool, isFree ? wanted : `${wanted.slice(0, 57)}_${digest(index, tool.spec.name).slice(0, 6)}`);
    }
  }
  const hiding = tools.map((tool) => (tool.remote ? withHiding(tool, scope.credentials.hide) : tool));
  return { tools: [...hiding, readMore.over(sessionReader(scope))], attachments, warnings };
}
