import { LRUCache } from 'lru-cache';
import { Problem } from '../contract/problem.ts';
import type { Services } from '../runtime/services.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

const MINUTE_MS = 60_000;
/** A workspace at its limit causes this many writes a minute. */
const BATCHES = 600;

/** What this process knows of one workspace in one minute. */
interface Tally {
  minute: number;
  requests: number;
  /** Whether the last total that it learned, or is about to, is over the limit. */
  over: Promise<boolean>;
}

/**
 * A limit on each workspace's requests in a minute of the clock, across processes. A process adds to the shared count
 * once for each batch that it has served, so a quiet workspace causes no write and a busy one few. The count is
 * therefore behind, never ahead: each process may admit up to a batch, less one, beyond the limit.
 */
export function createRateLimit({ settings, log, now }: Services): (workspace: WorkspaceStore) => Promise<void> {
  const { rateLimit } = settings;
  const batch = Math.ceil(rateLimit / BATCHES);
  const tallies = new LRUCache<string, Tally>({ max: 10_000 });

  async function report(workspace: WorkspaceStore, minute: number): Promise<boolean> {
    try {
      const over = (await workspace.rate.add(minute, batch)) > rateLimit;
      if (over) log.warn('workspace over its rate limit', { workspace: workspace.id });
      return over;
    } catch (error) {
      // The caller is not at fault, so its request goes on.
      log.warn('requests not counted', { error, workspace: workspace.id });
      return false;
    }
  }

  return async (workspace) => {
    const time = now();
    const minute = Math.floor(time / MINUTE_MS);
    const known = tallies.get(workspace.id);
    const tally = known?.minute === minute ? known : { minute, requests: 0, over: Promise.resolve(false) };
    tallies.set(workspace.id, tally);
    if (++tally.requests % batch === 0) tally.over = tally.over.then((over) => over || report(workspace, minute));
    if (!(await tally.over)) return;

    const seconds = Math.ceil((MINUTE_MS - (time % MINUTE_MS)) / 1000);
    throw new Problem(
      'rate_limited',
      `The workspace has sent more than ${rateLimit} requests this minute; retry in ${seconds} s, and poll less by using ?wait=.`,
      { 'Retry-After': String(seconds) },
    );
  };
}
