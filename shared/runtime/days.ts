export const DAY_MS = 86_400_000;

/** The last time that a key of 13 digits can hold. */
const LAST_MS = 9_999_999_999_999;

/** From `since`, and before `until`. */
export interface Period {
  since: number;
  until: number;
}

/** The UTC day of a time, as `YYYY-MM-DD`. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Reads a period whose ends are days or times. A day as its end is included whole. */
export function periodOf({ since, until }: { since?: string; until?: string }): Period {
  const within = (time: number): number => Math.min(Math.max(time, 0), LAST_MS);
  return {
    since: since ? within(Date.parse(since)) : 0,
    until: until ? within(Date.parse(until) + (until.includes('T') ? 0 : DAY_MS)) : LAST_MS,
  };
}
