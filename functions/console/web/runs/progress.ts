import { skipToken, type UseQueryResult, useQuery, useQueryClient } from '@tanstack/react-query';
import { hasEnded, type Run, type TimelineEntry } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { POLL_MS, useThreadRuns } from './thread-runs.ts';

/** Over HTTP/1.1 a browser opens six connections to a host. Streams must leave some for polls and for Cancel. */
const MOST_STREAMS = 3;

/** What one run has done so far. */
export interface Progress {
  entries: TimelineEntry[];
  /** The text that the model is writing. */
  draft: string;
  ended?: Run;
}

const streams = new Set<Promise<unknown>>();

async function inTurn<Result>(follow: () => Promise<Result>): Promise<Result> {
  while (streams.size >= MOST_STREAMS) await Promise.race(streams);
  const following = follow();
  const over: Promise<unknown> = following.catch(() => undefined).then(() => streams.delete(over));
  streams.add(over);
  return following;
}

/** Follows a run's events. Those of a run that has ended come at once, so old and live runs are read alike. */
export function useProgress(followed: Run | undefined): UseQueryResult<Progress> {
  const { client } = useAccess();
  const queries = useQueryClient();
  const { runs, add, query } = useThreadRuns();
  const queryKey = ['thread', followed?.thread, 'progress', followed?.id];

  async function follow(run: Run, signal: AbortSignal): Promise<Progress> {
    const entries = queries.getQueryData<Progress>(queryKey)?.entries ?? [];
    let progress: Progress = { entries, draft: '' };
    for await (const event of client.runs.events(run.thread, run.id, { signal, after: entries.at(-1)?.seq })) {
      // The thread's own poll brings the calls that wait.
      if (event.type === 'pending' || event.type === 'reasoning_delta') continue;
      if (event.type === 'ended') progress = { entries: progress.entries, draft: '', ended: event.run };
      else if (event.type === 'delta')
        progress = { ...progress, draft: progress.draft.slice(0, event.offset) + event.text };
      else progress = { entries: [...progress.entries, event], draft: event.type === 'step' ? '' : progress.draft };
      if (hasEnded(run)) continue;
      queries.setQueryData(queryKey, progress);
      if (event.type === 'ended') add(event.run);
      // A child may have come and gone between two polls.
      if (event.type === 'tool_result' || event.type === 'ended')
        query.refetch({ cancelRefetch: event.type === 'ended' });
    }
    return progress;
  }

  const first = runs.find((other) => other.session.id === followed?.session.id && !hasEnded(other));
  return useQuery({
    queryKey,
    queryFn: followed
      ? ({ signal }) => (hasEnded(followed) ? follow(followed, signal) : inTurn(() => follow(followed, signal)))
      : skipToken,
    // A run that waits behind another has nothing to tell yet.
    enabled: followed?.status !== 'queued' || first?.id === followed.id,
    staleTime: ({ state }) => (state.data?.ended ? Number.POSITIVE_INFINITY : 0),
    // An outage may outlast the client's patience. The stream then goes on from its last entry.
    refetchInterval: ({ state }) => Boolean(state.error) && POLL_MS.idle,
    structuralSharing: false,
  });
}
