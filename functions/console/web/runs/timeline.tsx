import { Clock } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { hasEnded, type TimelineEntry } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { usePlace } from '../app/place.ts';
import { Scroller } from '../ui/scroller.tsx';
import { ErrorNotice, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { useFeed } from './feed.ts';
import { pulseOf } from './session.ts';
import { POLL_MS, useRun, useThreadRuns } from './thread-runs.ts';
import { Turn } from './turn.tsx';
import { stretches, Undone } from './undone.tsx';

type RunEntries = [run: string, entries: TimelineEntry[]];

function isUndone([, entries]: RunEntries): boolean {
  return entries.some(({ rewound }) => rewound);
}

/** A session's turns. It reads back as far as the call that the address names. */
export function Timeline({ session }: { session: string }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { thread, runs } = useThreadRuns();
  const wanted = useRun(usePlace().run);
  const { query, older } = useFeed<TimelineEntry>({
    queryKey: ['thread', thread, 'timeline', session],
    list: (options) => client.sessions.timeline(thread, session, options),
    pageItems: 60,
    idOf: ({ seq }) => seq,
    placeOf: ({ seq }) => seq,
    isSettled: () => true,
    pollMs: (entries) => (entries.at(-1)?.type === 'ended' ? POLL_MS.idle : POLL_MS.busy),
  });

  const pulse = pulseOf(runs, session);
  const seenPulse = useRef(pulse);
  useEffect(() => {
    if (seenPulse.current !== pulse) query.refetch();
    seenPulse.current = pulse;
  }, [pulse, query.refetch]);

  const oldest = query.data?.items[0];
  const hasStart = query.data?.items.some(({ type, run }) => type === 'started' && run === wanted?.id);
  const isFurtherBack = wanted?.session.id === session && wanted.startedAt && oldest && wanted.startedAt <= oldest.at;
  useEffect(() => {
    if (isFurtherBack && !hasStart && older && !older.busy && !older.error) older.load();
  }, [isFurtherBack, hasStart, older]);

  const queued = runs.filter((run) => run.session.id === session && !hasEnded(run) && !run.startedAt).length;
  function showTurns(turns: [RunEntries, ...RunEntries[]]): ReactNode {
    const shown = turns.map(([run, entries]) => (
      <Turn key={run} id={run} session={session} entries={entries} current={run === wanted?.id} />
    ));
    if (!isUndone(turns[0])) return shown[0];
    return (
      <Undone
        key={turns[0][0]}
        label={t.redo.undoneTurns(turns.length)}
        wanted={turns.some(([run]) => run === wanted?.id)}
      >
        {shown}
      </Undone>
    );
  }
  const show = ({ items }: { items: TimelineEntry[] }): ReactNode => (
    <Scroller label={t.runs.timeline} focus={wanted?.id} older={older}>
      {stretches([...Map.groupBy(items, ({ run }) => run)], isUndone).map(showTurns)}
      {queued > 0 && (
        <p className="mark">
          <Clock />
          {t.panel.queued(queued)}
        </p>
      )}
      <ErrorNotice error={query.error} />
    </Scroller>
  );
  return <Loaded query={query}>{show}</Loaded>;
}
