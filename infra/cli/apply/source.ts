import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument } from 'yaml';
import { parseJson } from '../../../shared/contract/json.ts';
import { StartError } from '../../local/start-error.ts';
import { readText } from '../files.ts';

const MOST_FAULTS = 20;

export type Path = PropertyKey[];

export interface Fault {
  path: Path;
  /** The cause and the remedy. */
  text: string;
}

/** A parsed YAML or JSON file that knows the line of each of its fields. */
export interface Source {
  value: unknown;
  /** One line a fault: `file:line: field: cause`. */
  refuse(faults: Fault[]): StartError;
}

const ADVICE: Record<string, string> = {
  MULTIPLE_DOCS: 'The file holds several documents; merge them under one "agents"',
  DUPLICATE_KEY: 'This key stands twice; remove or rename one',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes',
};

/** What pasted text brings along, of which the parser sees only the consequences. */
const STRAYS: [RegExp, string][] = [
  [/^```/, 'This is a Markdown fence; remove it and its partner'],
  [/^\s*\/[/*]/, 'This is no comment in YAML or JSON; remove it, or start it with "#"'],
  [/(^ *|:)\u00a0/, 'This line has a no-break space; retype its spaces'],
];

/** Where the field starts, or else its nearest parent that is in the file. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    const item = isSeq(node) ? node.items[Number(step)] : undefined;
    offset = ((pair?.key ?? item) as Node | undefined)?.range?.[0] ?? offset;
    node = pair?.value ?? item;
  }
  return offset;
}

function dotted(path: Path): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index ? '.' : ''}${String(step)}`))
    .join('');
}

export async function readSource(file: string): Promise<Source> {
  const name = file === '-' ? 'stdin' : file;
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${name}:${lineCounter.linePos(offset).line}`;
  // With `stringKeys`, an agent called 007 is not renamed to 7. With `intAsBigInt`, a 64-bit id is not rounded.
  const options = { lineCounter, prettyErrors: false, stringKeys: true, merge: true, intAsBigInt: true };
  // YAML counts a lone CR as a line break, and the parser does not.
  const text = (await readText(file)).replace(/\r\n?/g, '\n');
  const document = parseDocument(text, options);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    // After an empty value, the parser points at the end of the line before the key.
    const offset = error.pos[0] + (error.code === 'DUPLICATE_KEY' ? text.slice(error.pos[0]).search(/\S/) : 0);
    const line = text.split('\n')[lineCounter.linePos(offset).line - 1] ?? '';
    const advice = STRAYS.find(([stray]) => stray.test(line))?.[1] ?? ADVICE[error.code] ?? error.message;
    throw new StartError(`${at(offset)}: ${advice}.`);
  }

  function refuse(faults: Fault[]): StartError {
    const lines = faults
      .map((fault) => ({ ...fault, offset: offsetOf(document, fault.path) }))
      .sort((a, b) => a.offset - b.offset)
      .map(({ offset, path, text }) => [at(offset), dotted(path), text].filter(Boolean).join(': '));
    const more = lines.splice(MOST_FAULTS).length;
    return new StartError([...lines, ...(more ? [`and ${more} more.`] : [])].join('\n'));
  }

  try {
    const value = document.toJS({ maxAliasCount: 1_000 });
    const digits = (_: string, inner: unknown): unknown =>
      typeof inner === 'bigint' ? JSON.rawJSON(`${inner}`) : inner;
    // An alias inside its own anchor makes a circle, which this refuses.
    return { value: parseJson(JSON.stringify(value, digits)), refuse };
  } catch (cause) {
    throw new StartError(`${name}: ${(cause as Error).message.split('\n')[0]}.`);
  }
}
