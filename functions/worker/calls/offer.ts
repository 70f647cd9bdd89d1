import { clip } from '../../../shared/contract/text.ts';
import { historyTraits, type ToolSpec } from '../../../shared/session/context.ts';
import { sum, textTokens } from '../../../shared/session/tokens.ts';
import type { ActionScope } from '../run/scope.ts';
import { readMore } from '../tools/built-in/read-more.ts';
import { simplified } from '../tools/portable-schema.ts';
import { MOST_TOOLS, quoted } from '../tools/tool.ts';
import { subAgentSpec } from './sub-agent.ts';
import type { AgentTool, Toolbox } from './toolbox.ts';

/** MCP tools give way once the instructions and all tools would take more of the context than this. */
const FRAME_SHARE = 0.8;
const MOST_WARNINGS = 10;
const WARNING_BYTES = 700;

/** The tools that the model is offered for one step. */
export interface Offer extends Toolbox {
  /** As the model is shown them, sorted by name. */
  specs: ToolSpec[];
}

/** A tool with the spec that the model is shown. */
interface Shown {
  tool: AgentTool;
  spec: ToolSpec;
}

function show(tool: AgentTool, model: string): Shown {
  const { name, description, inputSchema } = tool.spec;
  const simple = tool.remote && simplified(inputSchema, model);
  if (!simple) return { tool, spec: tool.spec };
  const whole = `${description}\n\nIts input must fit this JSON Schema: ${JSON.stringify(inputSchema)}`;
  return { tool, spec: { name, description: whole, inputSchema: simple } };
}

function tokensOf(spec: ToolSpec): number {
  return textTokens(JSON.stringify(spec));
}

/** The MCP tools that must go for the rest to take at most `room` tokens. The largest go first. */
function tooLarge(shown: Shown[], room: number): Shown[] {
  const sized = shown.map((one) => ({ one, tokens: tokensOf(one.spec) }));
  let excess = sum(sized.map(({ tokens }) => tokens)) - room;
  return sized
    .filter(({ one }) => one.tool.place !== undefined)
    .sort((a, b) => b.tokens - a.tokens)
    .flatMap(({ one, tokens }) => {
      if (excess <= 0) return [];
      excess -= tokens;
      return [one];
    });
}

function about(tools: Shown[], what: string): string[] {
  const names = tools.map(({ spec }) => quoted(spec.name)).join(', ');
  return tools.length > 0 ? [`${what} (${tools.length}): ${names}.`] : [];
}

export function bounded(warnings: string[]): string[] {
  const distinct = [...new Set(warnings)];
  const kept = distinct.slice(0, MOST_WARNINGS).map((warning) => clip(warning, WARNING_BYTES));
  const more = distinct.length - kept.length;
  return more > 0 ? [...kept, `Further warnings about tools are left out: ${more}.`] : kept;
}

/** What the model is offered, given the history that it is sent. */
export function offerOf({ writer, agent, services, contextTokens }: ActionScope, toolbox: Toolbox): Offer {
  const model = agent.model ?? services.settings.models.default;
  const own = toolbox.tools.filter((tool) => tool.spec !== readMore.spec).map((tool) => show(tool, model));
  const fixed = toolbox.attachments.map(subAgentSpec);
  const { calls, cuts } = historyTraits(writer.state);

  // The agent's own tools come first. The servers then take turns, so that a long list crowds out no short one.
  const rank = ({ tool }: Shown): number => (tool.remote ? (tool.place ?? -1) : -2);
  const ranked = own.sort((a, b) => rank(a) - rank(b));
  const tooMany = ranked.splice(MOST_TOOLS - fixed.length - (cuts ? 1 : 0));
  const room = contextTokens * FRAME_SHARE - textTokens(agent.instructions) - sum(fixed.map(tokensOf));
  const large = tooLarge(ranked, room);
  const offered = ranked.filter((one) => !large.includes(one));

  const specs = [...offered.map(({ spec }) => spec), ...fixed];
  // Bedrock takes a history with tool calls only if some tool is declared.
  if (cuts || (calls && specs.length === 0)) specs.push(readMore.spec);
  const mended = offered.filter(({ tool, spec }) => spec !== tool.spec);
  const warnings = bounded([
    ...about(tooMany, `Tools that were not offered, as a model takes ${MOST_TOOLS} in all`),
    ...about(large, 'Tools that were not offered, as contextTokens has no room for them'),
    ...about(mended, 'Tools whose inputSchema is shown simplified, as providers refuse it as it stands'),
    ...toolbox.warnings,
  ]);
  return { ...toolbox, warnings, specs: specs.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
