/** What `subthread runs` and `subthread usage` share: their filters, and the table that they print. */
import { printable } from './text.ts';

export const FILTER_FLAGS = {
  agent: { type: 'string' },
  owner: { type: 'string' },
  since: { type: 'string' },
  until: { type: 'string' },
} as const;

export const FILTER_USAGE = `  --since <when>    From this UTC day (2027-01-31) or time on
  --until <when>    Up to and including this day, or before this time
  --agent <id>      Only this agent's
  --owner <id>      Only this owner's`;

/** Lines up the cells of each column: numbers to the right, and text to the left. Null is shown as a dash. */
export function columns(head: string[], rows: (string | number | null)[][]): string {
  const texts = [head, ...rows].map((row) =>
    row.map((cell) => (typeof cell === 'number' ? cell.toLocaleString('en-US') : printable(cell ?? '-'))),
  );
  const widths = head.map((_, column) => texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (text: string, column: number): string =>
    text[typeof rows[0]?.[column] === 'number' ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return texts.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
