import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const PROMPT_BYTES = 500;
export const REPLY_BYTES = 2_000;

const LIBRARY = join(import.meta.dirname, '../../../node_modules/aws-cdk-lib');

/** The plain English paragraphs of the CDK's guides: the lock file fixes them, and they compress as real text does. */
const TEXT = [
  ...new Set(
    globSync('*/README.md', { cwd: LIBRARY })
      .sort()
      .flatMap((file) => readFileSync(join(LIBRARY, file), 'utf8').split('\n\n'))
      .filter((paragraph) => /^[A-Z][\w\s.,;:'()`-]{80,}\.$/.test(paragraph))
      .map((paragraph) => paragraph.replaceAll('`', '').replace(/\s+/g, ' ')),
  ),
].join(' ');

/** Every subject gets the same text for the same task. */
export function prose(task: number, offset: number, bytes: number): string {
  const start = (task * (PROMPT_BYTES + REPLY_BYTES) + offset) % (TEXT.length - bytes);
  return TEXT.slice(start, start + bytes);
}

/** It names its task, so that a model request shows which tasks it holds. */
export function promptOf(task: number): string {
  return `Task #${task}. ${prose(task, 0, PROMPT_BYTES)}`.slice(0, PROMPT_BYTES);
}

export function replyTo(task: number): string {
  return prose(task, PROMPT_BYTES, REPLY_BYTES);
}

/** In the order in which they stand. */
export function tasksIn(text: string): number[] {
  return Array.from(text.matchAll(/Task #(\d+)\./g), ([, task]) => Number(task));
}
