import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Run, SessionDetail } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { useThreadRuns } from './thread-runs.ts';

/** Changes whenever one of the session's runs moves on. */
export function pulseOf(runs: Run[], session: string): string {
  return runs
    .flatMap((run) => (run.session.id === session ? run.id + run.status + run.startedAt + run.rewound : []))
    .join();
}

/** None of the session's runs has started, so it has nothing to read yet. */
export function isUnborn(runs: Run[], session: string): boolean {
  const own = runs.filter((run) => run.session.id === session);
  return own.length > 0 && own.every(({ startedAt }) => !startedAt);
}

export function useSession(session: string): UseQueryResult<SessionDetail> {
  const { client } = useAccess();
  const { thread, runs } = useThreadRuns();
  return useQuery({
    queryKey: ['thread', thread, 'session', session, pulseOf(runs, session)],
    queryFn: ({ signal }) => client.sessions.get(thread, session, { signal }),
    placeholderData: (before) => before,
    enabled: !isUnborn(runs, session),
  });
}
