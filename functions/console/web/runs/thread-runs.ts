import { useQuery } from '@tanstack/react-query';
import { createContext, use, useState } from 'react';
import { hasEnded, type Run, type Thread } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { createValue, type Value } from '../app/value.ts';
import { type Feed, useFeed } from './feed.ts';
import type { Progress } from './progress.ts';

const PAGE_RUNS = 40;
export const POLL_MS = { busy: 800, idle: 4_000 };

/** The newest runs of the thread on show, nested ones too. */
export interface ThreadRuns extends Feed<Run> {
  thread: string;
  runs: Run[];
  /** What the streams have told of each run. */
  live: Value<Map<string, Progress>>;
}

export const ThreadRunsContext = createContext<ThreadRuns | undefined>(undefined);

/** A poll reads back to the oldest unfinished run, so the further back that is, the rarer the polls. */
function pollMs(runs: Run[]): number {
  const oldest = runs.findIndex((run) => !hasEnded(run));
  // A pause can last for days, and nothing changes before it ends.
  const paused = runs.some(({ pending }) => pending.length > 0) && runs.every(({ status }) => status !== 'running');
  return oldest < 0 || paused ? POLL_MS.idle : POLL_MS.busy * Math.ceil((runs.length - oldest) / PAGE_RUNS);
}

export function useRunsFeed({ id: thread, createdAt }: Thread): ThreadRuns {
  const { client } = useAccess();
  const feed = useFeed<Run>({
    queryKey: ['thread', thread, 'runs', createdAt],
    list: (options) => client.runs.list(thread, options),
    pageItems: PAGE_RUNS,
    idOf: ({ id }) => id,
    placeOf: ({ createdAt }) => Date.parse(createdAt),
    isSettled: hasEnded,
    pollMs,
  });
  const [live] = useState(() => createValue(new Map<string, Progress>()));
  return { ...feed, thread, live, runs: feed.query.data?.items ?? [] };
}

export function useThreadRuns(): ThreadRuns {
  return use(ThreadRunsContext) as ThreadRuns;
}

/** Undefined while it loads, and for a child that its parent has named but not yet sent. */
export function useRun(id: string | undefined): Run | undefined {
  const { client } = useAccess();
  const { thread, runs, older } = useThreadRuns();
  const listed = runs.find((run) => run.id === id);
  const { data } = useQuery({
    queryKey: ['thread', thread, 'run', id],
    queryFn: ({ signal }) => client.runs.get(thread, id as string, { signal }),
    enabled: Boolean(id && !listed && older),
    refetchInterval: ({ state }) => (state.data && hasEnded(state.data) ? false : POLL_MS.idle),
  });
  return listed ?? data;
}
