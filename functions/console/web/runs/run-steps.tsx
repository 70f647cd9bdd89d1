import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { hasEnded, type Run } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { ErrorNotice, Loading } from '../ui/states.tsx';
import { useLive } from './live.ts';
import { Outcome } from './outcome.tsx';
import { PendingCalls } from './pending.tsx';
import { advance, NOTHING_YET, type Progress } from './progress.ts';
import { Steps, type StepsOptions } from './steps.tsx';
import { POLL_MS, useThreadRuns } from './thread-runs.ts';

/** Why a run stands as it does. Once its model writes again, the provider's outage is over. */
export function RunOutcome({ run }: { run: Run }): ReactNode {
  const live = useLive(run.id);
  const retrying = live?.text || live?.reasoning ? undefined : run.retrying;
  return <Outcome {...run} retrying={retrying} receipt={run.session} hasFiles={run.deliverables.length > 0} />;
}

/** A run's steps as they come, then the calls that wait and how it ended. */
export function RunSteps({ run, ...options }: StepsOptions & { run: Run }): ReactNode {
  const { client } = useAccess();
  const live = useLive(run.id);
  // An outage is told once, by the conversation.
  const outage = useThreadRuns().query.error;
  const stored = useQuery({
    queryKey: ['thread', run.thread, 'progress', run.id],
    // The events of a run that has ended come at once.
    async queryFn({ signal }): Promise<Progress> {
      let progress = NOTHING_YET;
      for await (const event of client.runs.events(run.thread, run.id, { signal })) progress = advance(progress, event);
      return progress;
    },
    enabled: hasEnded(run) && !live?.ended,
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: ({ state }) => Boolean(state.error) && POLL_MS.idle,
    structuralSharing: false,
  });
  const { entries, ended, ...draft } = stored.data ?? live ?? NOTHING_YET;
  return (
    <>
      <Steps
        {...options}
        entries={entries}
        session={run.session.id}
        warned={run.warnings}
        draft={ended ? undefined : draft}
        output={ended && !ended.truncated ? ended.output : undefined}
        structured={ended?.object !== undefined}
      />
      {!stored.isFetching && !outage && <ErrorNotice error={stored.error} />}
      {stored.isFetching && entries.length === 0 && <Loading />}
      <PendingCalls run={run} entries={entries} />
      <RunOutcome run={run} />
    </>
  );
}
