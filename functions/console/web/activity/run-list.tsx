import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run, RunSearch } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { go, linkTo, usePlace } from '../app/place.ts';
import { Button } from '../ui/button.tsx';
import { Select } from '../ui/field.tsx';
import { Empty, ErrorNotice, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Filters } from './filters.tsx';
import { RunRows } from './run-rows.tsx';

const POLL_MS = 10_000;
const PAGE_RUNS = 25;
const DAY_MS = 86_400_000;
/** How many runs of each kind stand above the list. */
const FEW = 5;

const STATUSES = ['failed', 'incomplete', 'running', 'waiting', 'queued', 'completed', 'cancelled'] as const;

/** The choice `pending` is no status in the API, but it is one to a reader. */
function searchFor(choice: string | undefined): RunSearch {
  return choice === 'pending' ? { pending: true } : { status: STATUSES.find((status) => status === choice) };
}

function Section({ title, more, children }: { title: string; more?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="activity-section" aria-label={title}>
      <div className="row spread">
        <h2>{title}</h2>
        {more}
      </div>
      {children}
    </section>
  );
}

/** The newest runs that wait for someone, or that have failed in the last day. With none, it shows nothing. */
function NeedsAttention({ choice }: { choice: 'pending' | 'failed' }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const place = usePlace();
  const { of: agent, owner } = place;
  const { data } = useQuery({
    queryKey: ['activity', 'attention', choice, agent, owner],
    queryFn: ({ signal }) => {
      const since = choice === 'failed' ? new Date(Date.now() - DAY_MS) : undefined;
      return client.runs.search({ ...searchFor(choice), agent, owner, since, limit: FEW * 3, signal }).page();
    },
    refetchInterval: POLL_MS,
  });
  // A call that waits is listed under each run above it too. The top one is where it is answered.
  const runs = data?.items.filter(
    ({ parentRun }) => choice === 'failed' || !data.items.some(({ id }) => id === parentRun),
  );
  if (!runs?.length) return null;
  const more = (runs.length > FEW || data?.next) && (
    <a className="activity-more" href={linkTo({ ...place, status: choice })}>
      {t.activity.seeAll[choice]}
    </a>
  );
  return (
    <Section title={t.activity.attention[choice]} more={more}>
      <RunRows runs={runs.slice(0, FEW)} />
    </Section>
  );
}

export function RunList(): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const place = usePlace();
  const { of: agent, owner } = place;
  const search = { ...searchFor(place.status), agent, owner };
  const choice = search.pending ? 'pending' : (search.status ?? '');
  const query = useInfiniteQuery({
    queryKey: ['activity', 'runs', search],
    queryFn: ({ pageParam, signal }) => client.runs.search({ ...search, limit: PAGE_RUNS, signal }).page(pageParam),
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    // Polling reads every page again, so it stops once the reader goes further back.
    refetchInterval: ({ state }) => (state.data?.pages.length === 1 ? POLL_MS : false),
  });

  function list(runs: Run[]): ReactNode {
    if (runs.length === 0 && !query.hasNextPage) {
      const [title, text] = choice || agent || owner ? t.activity.noMatch : t.activity.noRuns;
      return <Empty icon={<Activity />} title={title} text={text} />;
    }
    return (
      <Section title={t.activity.newest}>
        {runs.length > 0 ? <RunRows runs={runs} /> : <p className="muted">{t.activity.noneYet}</p>}
        {query.isFetchNextPageError && <ErrorNotice error={query.error} />}
        {query.hasNextPage && (
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            {t.common.earlier}
          </Button>
        )}
      </Section>
    );
  }
  return (
    <>
      <Filters>
        <Select label={t.activity.status} value={choice} onValue={(status) => go({ ...place, status })}>
          <option value="">{t.activity.anyStatus}</option>
          <option value="pending">{t.pending.status}</option>
          {STATUSES.map((status) => (
            <option key={status} value={status}>
              {t.status[status]}
            </option>
          ))}
        </Select>
      </Filters>
      {!choice && (
        <>
          <NeedsAttention choice="pending" />
          <NeedsAttention choice="failed" />
        </>
      )}
      <Loaded query={query}>{list}</Loaded>
    </>
  );
}
