import type { Random } from '../sim/random.ts';
import type { ModelFault } from '../sim/weather.ts';

/** One prompt, and what its agent does about it. The marker is unique in a schedule, and is how checks know it. */
export interface Task {
  marker: string;
  /** The calls of each step before the answer. */
  steps: Action[][];
  /** Of the prompt, or of a tool's reply. */
  bytes: number;
  slow?: boolean;
  /** Its answer is long, and takes seconds to stream. */
  wordy?: boolean;
  /** Its prompt or its tool's reply trips the content filter: always, or only once the task has been answered. */
  poison?: 'always' | 'later';
  /** What a person does when its call waits for them, and how long they think first. A race is a yes, a no and a yes. */
  verdict?: 'agree' | 'refuse' | 'race' | 'ignore';
  ponderMs?: number;
  /** How many workers die at each of its steps before one survives it. */
  kills?: number;
  /** What befalls its first model calls, summaries included, in place of what the weather would choose. */
  faults?: ModelFault[];
}

export interface Action {
  tool: string;
  task: Task;
}

/** Every whole reply of a tool ends with this. */
export const END = ' (end)';

export function markersIn(text = ''): string[] {
  return text.match(/<m\d+>/g) ?? [];
}

/** A summary keeps markers and nothing else, so poison never enters one. */
export function poisonOf({ marker, poison }: Task): string {
  return poison ? `poison-${marker.slice(1, -1)} ` : '';
}

/** The markers of the tasks whose poison a text holds. */
export function poisonIn(text: string): string[] {
  return [...text.matchAll(/poison-(m\d+) /g)].map(([, name]) => `<${name}>`);
}

/** The marker stands at both ends, as a summary is made from pieces that may cut through one. */
export function promptOf(task: Task): string {
  const { marker, bytes } = task;
  return `${marker} ${poisonOf(task)}${'word '.repeat(Math.min(bytes, 2_000) / 5)}${marker}`;
}

export function inputOf({ tool, task }: Action, random: Random): object {
  // A step that is taken again asks for another amount, which no earlier approval may cover.
  if (tool === 'pay') return { prompt: task.marker, amount: random.between(1, 1_000_000) };
  if (tool === 'write_deliverable') return { name: 'notes.md', content: task.marker };
  return { prompt: ['look', 'search', 'ask'].includes(tool) ? task.marker : promptOf(task) };
}

export function answerTo({ marker, wordy }: Task, random: Random): string {
  return `Done with ${marker}, try ${random.id()}${wordy ? ` ${random.noise(6_000)}` : ''}.`;
}
