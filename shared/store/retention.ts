import { DAY_MS } from '../runtime/days.ts';
import type { StoredThread } from './thread-item.ts';

const HOUR_MS = 3_600_000;

/** `usedAt` is written at most this often, so that use costs no write. Expiry adds it back, and so is never early. */
export function slackMs(retentionDays = Number.POSITIVE_INFINITY): number {
  return Math.min(HOUR_MS, (retentionDays * DAY_MS) / 24);
}

export function lifeMs(retentionDays: number): number {
  return Math.ceil(retentionDays * DAY_MS + slackMs(retentionDays));
}

export function expiryOf(thread: StoredThread, defaultDays: number | undefined): number | undefined {
  const days = thread.retentionDays ?? defaultDays;
  return days === undefined ? undefined : thread.usedAt + lifeMs(days);
}
