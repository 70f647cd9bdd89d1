import type { UsageRow } from '../../../../shared/client/index.ts';

const DAY_MS = 86_400_000;

export const GROUPS = ['day', 'agent', 'model', 'owner'] as const;
export type Group = (typeof GROUPS)[number];

export const COUNTS = ['runs', 'inputTokens', 'cachedInputTokens', 'outputTokens'] as const;
export type Counts = Pick<UsageRow, (typeof COUNTS)[number]>;

/** One bar of the chart, and one line of its table. */
export interface Point extends Counts {
  /** A day, an agent's id, a model or an owner. Null for no model or no owner. */
  name: string | null;
}

export function tokensOf({ inputTokens, outputTokens }: Counts): number {
  return inputTokens + outputTokens;
}

export function sumOf(rows: Counts[]): Counts {
  return Object.fromEntries(COUNTS.map((count) => [count, rows.reduce((sum, row) => sum + row[count], 0)])) as Counts;
}

/** That many UTC days, up to and including today. */
export function lastDays(count: number): string[] {
  const now = Date.now();
  return Array.from({ length: count }, (_, index) =>
    new Date(now - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

/** Days come in order, with those that have no usage too. Anything else comes with the largest first. */
export function pointsOf(rows: UsageRow[], group: Group, days: string[]): Point[] {
  if (group === 'day') return days.map((name) => ({ name, ...sumOf(rows.filter(({ day }) => day === name)) }));
  return rows.map((row) => ({ ...row, name: row[group] ?? null })).sort((a, b) => tokensOf(b) - tokensOf(a));
}

/** A round number at or above `most`, whose half is round too. */
export function scaleFor(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 10)));
  return ([1, 2, 3, 4, 6, 8].find((steps) => steps * unit >= most) ?? 10) * unit;
}
