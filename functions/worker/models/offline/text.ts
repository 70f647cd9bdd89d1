import { clip } from '../../../../shared/contract/text.ts';

export const LABEL = '[offline/echo: not an LLM]';

const OPENING_BYTES = 80;
const RESULT_BYTES = 700;
/** A long history is told by its ends, so that the reply does not grow with it. */
const FIRST_LISTED = 5;
const LAST_LISTED = 20;

/** What the request holds, as far as the reply tells it. */
export interface Heard {
  summary?: string;
  earlier: string[];
  prompt: string;
  files: string[];
  results: { name: string; text: string }[];
}

function opening(prompt: string): string {
  const start = prompt.trimStart().slice(0, OPENING_BYTES * 4);
  // The words of a scripted prompt say more than its script.
  const words = start.split(/^[ \t]*\/call /m)[0]?.trim() || start;
  return JSON.stringify(clip(words.replace(/\s+/g, ' ').trim(), OPENING_BYTES));
}

/** A sub-agent's result is shown by its output. */
function gist(result: string): string {
  const output = /^\{"status":"(\w+)".*?"output":("(?:[^"\\]|\\.)*")\}$/s.exec(result.length < 20_000 ? result : '');
  return clip(output ? `(${output[1]}) ${JSON.parse(output[2] ?? '')}` : result, RESULT_BYTES);
}

export function describe({ summary, earlier, prompt, files, results }: Heard): string {
  const { length } = earlier;
  const count = `I was sent ${length} earlier turn${length === 1 ? '' : 's'}${summary ? ' and a summary' : ''}.`;
  const listed = earlier.flatMap((turn, index) =>
    index < FIRST_LISTED || index >= length - LAST_LISTED ? `${index + 1}. ${opening(turn)}` : [],
  );
  const paragraphs = [
    `${LABEL} ${count}`,
    summary && `The summary begins: ${opening(summary.replace(LABEL, ''))}`,
    listed.join('\n'),
    `This turn begins: ${opening(prompt)}`,
    files.length > 0 && `Its files: ${files.join(', ')}`,
    ...results.map(({ name, text }) => `${name} returned:\n${gist(text).replace(/^/gm, '> ')}`),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

/** A stand-in for a summary: how each turn began. Where they are too many, the first and the newest stay. */
export function summarize(request: string): string {
  const mostBytes = Number(/(\d+) words\.$/.exec(request)?.[1]) * 6;
  const kept = /^<summary>\n(.*?)\n<\/summary>/s.exec(request)?.[1]?.split('\n').slice(1) ?? [];
  const lines = [...kept, ...[...request.matchAll(/^<turn>\nUser: (.*)/gm)].map(([, prompt = '']) => opening(prompt))];
  while (lines.length > 1 && Buffer.byteLength(lines.join('\n')) > mostBytes) {
    lines.splice(Math.min(FIRST_LISTED, lines.length - 1), 1);
  }
  return [LABEL, ...lines].join('\n');
}
