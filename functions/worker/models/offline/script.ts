import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider';

export interface ScriptedCall {
  name: string;
  /** JSON text. */
  input: string;
}

/** What the model is given beside the prompt: its tools, and the latest result of each in the history. */
export interface Scene {
  tools: LanguageModelV4FunctionTool[];
  results: Map<string, string>;
}

/** Plain text goes to the tool's first string field, which for a sub-agent is `prompt`. */
function textField(tool: LanguageModelV4FunctionTool | undefined): string {
  const fields = Object.entries(tool?.inputSchema.properties ?? {});
  return fields.find(([, field]) => typeof field === 'object' && field?.type === 'string')?.[0] ?? 'prompt';
}

function inputOf(name: string, argument: string, { tools, results }: Scene): string {
  // A placeholder that this history cannot fill stays, for a sub-agent further down to fill.
  const fill = (text: string, quote: (result: string) => string): string =>
    text.replace(/\{\{last ([\w-]+)\}\}/g, (whole, tool) =>
      results.has(tool) ? quote(results.get(tool) ?? '') : whole,
    );
  if (!argument) return '{}';
  if (/^\{(?!\{)/.test(argument)) return fill(argument, (result) => JSON.stringify(result).slice(1, -1));
  const text = argument.replace(/\\([\\n])/g, (_, escaped) => (escaped === 'n' ? '\n' : '\\'));
  return JSON.stringify({ [textField(tools.find((tool) => tool.name === name))]: fill(text, String) });
}

/** The calls that a prompt's `/call` lines ask for at a step. A `/then` line starts the next step. */
export function scriptedCalls(prompt: string, step: number, scene: Scene): ScriptedCall[] {
  const steps = prompt
    .split(/^[ \t]*\/then[ \t]*$/m)
    .map((lines) => [...lines.matchAll(/^[ \t]*\/call[ \t]+(\S+)(.*)$/gm)])
    .filter((calls) => calls.length > 0);
  return (steps[step] ?? []).map(([, name = '', argument = '']) => ({
    name,
    input: inputOf(name, argument.trim(), scene),
  }));
}
