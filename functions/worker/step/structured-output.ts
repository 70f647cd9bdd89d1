/** A provider's constrained output is a help, not a guarantee, so every answer to an `outputSchema` is checked here. */
import { parseJson } from '../../../shared/contract/json.ts';
import { checkValue } from '../../../shared/contract/json-schema.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import type { RunError } from '../../../shared/contract/runs.ts';
import { isDeeperThan } from '../../../shared/contract/validate.ts';
import type { ActionScope } from '../run/scope.ts';

type Schema = Record<string, unknown>;

const MOST_CANDIDATES = 8;

export function outputSchemaOf({ request, agent }: ActionScope): Schema | undefined {
  return request.outputSchema ?? agent.outputSchema;
}

/** Many servers ignore the schema of a request, and few show it to the model, so the instructions state it too. */
export function withSchemaStated(instructions: string, schema: Schema | undefined): string {
  if (!schema) return instructions;
  const stated = `Your final answer must be only JSON that fits this JSON Schema:\n${JSON.stringify(schema)}`;
  return instructions ? `${instructions}\n\n${stated}` : stated;
}

/** The outermost objects and arrays in a text. One that is never closed hides all after it, as its parts are no answer. */
function* bracketed(text: string): Generator<string> {
  const opening = /\{\s*["}]|\[\s*[-\d"[\]{]|\[\s*(?:true|false|null)\b/g;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    let [at, depth, inString] = [found.index, 0, false];
    do {
      const character = text.charAt(at++);
      if (inString && character === '\\') at++;
      else if (character === '"') inString = !inString;
      else if (!inString && '{['.includes(character)) depth++;
      else if (!inString && '}]'.includes(character)) depth--;
    } while (depth > 0 && at < text.length);
    yield text.slice(found.index, at);
    opening.lastIndex = at;
  }
}

/** What the model may have meant as its answer, the likeliest first: a fence or a sentence around it is no fault. */
function candidatesIn(text: string): string[] {
  const fenced = text
    .split('```')
    .flatMap((block, index) => (index % 2 ? block.replace(/^(json\b|\w*[ \r]*\n)/i, '') : []));
  const pieces = [...fenced, ...bracketed(text)].map((piece) => piece.trim());
  // Of two that are equally long, the later is more likely the model's last word.
  return [...new Set(pieces.reverse())].sort((a, b) => b.length - a.length).slice(0, MOST_CANDIDATES);
}

function parsed(text: string): { value: unknown } | { problem: string } {
  try {
    const value = parseJson(text);
    return isDeeperThan(value, LIMITS.jsonDepth)
      ? { problem: `It is nested over ${LIMITS.jsonDepth} deep.` }
      : { value };
  } catch (error) {
    return { problem: `It is not JSON: ${(error as Error).message}.` };
  }
}

/** The answer's JSON text if it fits the schema, and otherwise what is wrong with it. */
export async function checkAnswer(schema: Schema, text: string): Promise<{ json: string } | { problem: string }> {
  const whole = parsed(text.trim());
  const readings = 'value' in whole ? [whole] : [...candidatesIn(text).map(parsed), whole];
  const problems: string[] = [];
  const valid = new Set<string>();
  for (const reading of readings) {
    if ('problem' in reading) {
      problems.push(reading.problem);
      continue;
    }
    const checked = await checkValue(schema, reading.value);
    if ('unchecked' in checked) return { problem: `The schema cannot be used: ${checked.unchecked}.` };
    if (checked.valid) valid.add(JSON.stringify(reading.value));
    else problems.push(checked.problems.join(' '));
  }
  // A draft, an example or the schema itself may fit too. To pick one would risk a wrong answer that looks right.
  if (valid.size > 1) return { problem: 'It holds several JSON values that fit, and must hold one.' };
  const [json] = valid;
  return json === undefined ? { problem: problems[0] ?? '' } : { json };
}

export function correctionFor(problem: string): string {
  return `[Your answer does not fit the JSON Schema. ${problem} Answer again, with only the corrected JSON.]`;
}

export function invalidOutput(problem: string): RunError {
  return { code: 'output_invalid', detail: `The answer does not fit the outputSchema. ${problem}`, retryable: true };
}
