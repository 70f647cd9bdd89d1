/** What the runs of the conversation on show are doing, from one connection for each top-level run. */
import { useQueries } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { hasEnded, type Run } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { advance, NOTHING_YET, type Progress } from './progress.ts';
import { POLL_MS, type ThreadRuns, useThreadRuns } from './thread-runs.ts';

/** Over HTTP/1.1 a browser opens six connections to a host. Streams must leave some for polls and for Cancel. */
const MOST_STREAMS = 3;

/** A run that waits behind another of its session has nothing to tell yet, and a paused one has least. */
function worthFollowing(runs: Run[]): Run[] {
  const open = runs.filter((run) => !run.parentRun && !hasEnded(run));
  const first = open.filter((run) => run === open.find(({ session }) => session.id === run.session.id));
  return first.toSorted((a, b) => a.pending.length - b.pending.length).slice(0, MOST_STREAMS);
}

export function useStreams({ thread, runs, live, add, query }: ThreadRuns): void {
  const { client } = useAccess();

  async function follow(top: string, signal: AbortSignal): Promise<null> {
    for await (const event of client.runs.events(thread, top, { tree: true, signal })) {
      const all = live.get();
      live.set(new Map(all).set(event.runId, advance(all.get(event.runId) ?? NOTHING_YET, event)));
      if (event.type === 'ended') add(event.run);
      // These change what the list of runs says, so it is read ahead of its next poll.
      if (['started', 'pending', 'tool_result'].includes(event.type)) query.refetch({ cancelRefetch: false });
    }
    await query.refetch();
    return null;
  }

  useQueries({
    queries: worthFollowing(runs).map(({ id }) => ({
      queryKey: ['thread', thread, 'stream', id],
      queryFn: ({ signal }: { signal: AbortSignal }) => follow(id, signal),
      // An outage may outlast the client's patience. The stream is then opened again.
      refetchInterval: POLL_MS.idle,
      gcTime: 0,
    })),
  });
}

/** Undefined unless the run was at work while the conversation was open. */
export function useLive(run: string): Progress | undefined {
  const { live } = useThreadRuns();
  return useSyncExternalStore(live.subscribe, () => live.get().get(run));
}
