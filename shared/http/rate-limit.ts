import { LRUCache } from 'lru-cache';
import { Problem } from '../contract/problem.ts';
import type { Services } from '../runtime/services.ts';
import { MINUTE_MS, type Senders } from '../store/rate.ts';
import type { WorkspaceStore } from '../store/workspace-store.ts';

/** A sender at its limit causes this many writes a minute. Owners are many, so each may cause fewer. */
const BATCHES = { workspace: 600, owner: 30 };

interface Limit {
  senders: Senders;
  /** The senders, as the subject of a sentence. */
  who: string;
  requests: number;
  batches: number;
}

/** What this process knows of one count in one minute. */
interface Tally {
  minute: number;
  requests: number;
  /** Whether the last total that it learned, or is about to, is over the limit. */
  over: Promise<boolean>;
}

/**
 * The limits that a request must pass, in order. Owner keys are counted apart from the workspace's own, so that no crowd
 * of browsers locks out the backend. What an owner's own limit refuses never reaches the count of all owners, and that
 * limit is at most half of theirs, so one owner cannot lock out the others either.
 */
function limitsOf({ rateLimit, ownerRateLimit }: Services['settings'], owner: string | undefined): Limit[] {
  const wide = { requests: rateLimit, batches: BATCHES.workspace };
  if (owner === undefined) return [{ ...wide, senders: 'requests', who: 'The workspace has' }];
  const requests = Math.min(ownerRateLimit, Math.ceil(rateLimit / 2));
  return [
    { senders: `owner#${owner}`, who: 'This owner has', requests, batches: BATCHES.owner },
    { ...wide, senders: 'owners', who: "The workspace's owners have" },
  ];
}

/**
 * Limits requests in a minute of the clock, across processes. A process adds to a shared count once for each batch that
 * it has served, so a quiet sender causes no write and a busy one few. The count is therefore behind, never ahead: each
 * process may admit up to a batch, less one, beyond the limit.
 */
export function createRateLimit({
  settings,
  log,
  now,
}: Services): (workspace: WorkspaceStore, owner?: string) => Promise<void> {
  const tallies = new LRUCache<string, Tally>({ max: 10_000 });

  async function admit(workspace: WorkspaceStore, { senders, who, requests, batches }: Limit): Promise<void> {
    const time = now();
    const minute = Math.floor(time / MINUTE_MS);
    const batch = Math.ceil(requests / batches);
    async function report(): Promise<boolean> {
      try {
        const over = (await workspace.rate.add(minute, batch, senders)) > requests;
        // An owner's id stays out of the logs, which erasing the owner cannot reach.
        if (over)
          log.warn('workspace over its rate limit', { workspace: workspace.id, senders: senders.split('#')[0] });
        return over;
      } catch (error) {
        // The caller is not at fault, so its request goes on.
        log.warn('requests not counted', { error, workspace: workspace.id });
        return false;
      }
    }

    const name = `${workspace.id}#${senders}`;
    const known = tallies.get(name);
    const tally = known?.minute === minute ? known : { minute, requests: 0, over: Promise.resolve(false) };
    tallies.set(name, tally);
    if (++tally.requests % batch === 0) tally.over = tally.over.then((over) => over || report());
    if (!(await tally.over)) return;

    const seconds = Math.ceil((MINUTE_MS - (time % MINUTE_MS)) / 1000);
    throw new Problem(
      'rate_limited',
      `${who} sent more than ${requests} requests this minute; retry in ${seconds} s, and poll less by using ?wait=.`,
      { 'Retry-After': String(seconds) },
    );
  }

  return async (workspace, owner) => {
    for (const limit of limitsOf(settings, owner)) await admit(workspace, limit);
  };
}
