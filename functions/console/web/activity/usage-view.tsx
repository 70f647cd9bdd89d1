import { useQuery } from '@tanstack/react-query';
import { ChartColumn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { UsageRow } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { go, linkTo, usePlace } from '../app/place.ts';
import { Button } from '../ui/button.tsx';
import { Select } from '../ui/field.tsx';
import { Segments } from '../ui/segments.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Bars, Columns } from './chart.tsx';
import { Filters, useAgentName } from './filters.tsx';
import { COUNTS, GROUPS, type Group, lastDays, type Point, pointsOf, sumOf } from './series.ts';

const PERIODS = [7, 30, 90];
const USUAL_PERIOD = 30;
const POLL_MS = 30_000;
/** The API lists owners by name, so the page cannot ask for the largest. It reads this many, and says so. */
const MOST_ROWS = 1_000;
const TABLE_ROWS = 50;

interface Shown {
  group: Group;
  points: Point[];
  label(name: string | null): string;
}

function UsageTable({ group, points, label }: Shown): ReactNode {
  const t = useWords();
  const place = usePlace();
  const [most, setMost] = useState(TABLE_ROWS);
  const rows = group === 'day' ? points.filter((point) => COUNTS.some((count) => point[count] > 0)).reverse() : points;
  const filter = { agent: 'of', owner: 'owner', day: undefined, model: undefined }[group];
  return (
    <>
      <div className="surface usage-table">
        <table>
          <caption className="unseen">{t.activity.tokensBy[group]}</caption>
          <thead>
            <tr>
              <th scope="col">{t.activity.groups[group]}</th>
              {COUNTS.map((count) => (
                <th key={count} scope="col">
                  {t.activity.counts[count]}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, most).map((point) => (
              <tr key={point.name ?? ''}>
                <th scope="row">
                  {filter && point.name ? (
                    <a href={linkTo({ ...place, by: '', [filter]: point.name })}>{label(point.name)}</a>
                  ) : (
                    label(point.name)
                  )}
                </th>
                {COUNTS.map((count) => (
                  <td key={count}>{t.format.number(point[count])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > most && (
        <Button onClick={() => setMost(Number.POSITIVE_INFINITY)}>{t.activity.allRows(rows.length)}</Button>
      )}
    </>
  );
}

/** One row more than `MOST_ROWS` shows that there are more. */
async function firstRows(listing: AsyncIterable<UsageRow>): Promise<UsageRow[]> {
  const rows: UsageRow[] = [];
  for await (const row of listing) if (rows.push(row) > MOST_ROWS) break;
  return rows;
}

export function UsageView(): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const place = usePlace();
  const agentName = useAgentName();
  const period = PERIODS.find((count) => String(count) === place.days) ?? USUAL_PERIOD;
  const group = GROUPS.find((known) => known === place.by) ?? 'day';
  const days = lastDays(period);
  const wanted = { since: days[0], agent: place.of, owner: place.owner };
  const usageBy = (groupBy: Group) => ({
    queryKey: ['activity', 'usage', groupBy, wanted],
    queryFn: ({ signal }: { signal: AbortSignal }) =>
      firstRows(client.usage({ ...wanted, groupBy, limit: 100, signal })),
    // Each owner costs a read of its own.
    refetchInterval: groupBy === 'owner' ? undefined : POLL_MS,
  });
  const daily = useQuery(usageBy('day'));
  const grouped = useQuery(usageBy(group));

  function label(name: string | null): string {
    if (name === null) return group === 'owner' ? t.activity.noOwner : t.activity.noModel;
    if (group === 'day') return t.activity.day(name);
    return group === 'agent' ? agentName(name) : name;
  }
  const points = pointsOf(grouped.data?.slice(0, MOST_ROWS) ?? [], group, days);
  const Chart = group === 'day' ? Columns : Bars;
  const choices = GROUPS.map((value) => ({ value, label: t.activity.groups[value] }));

  function overview(rows: UsageRow[]): ReactNode {
    const [title, text] = t.activity.noUsage;
    if (rows.length === 0) return <Empty icon={<ChartColumn />} title={title} text={text} />;
    const total = sumOf(rows);
    return (
      <>
        <dl className="usage-totals">
          {COUNTS.map((count) => (
            <div key={count} className="surface">
              <dt className="muted">{t.activity.totals[count]}</dt>
              <dd>{t.format.number(total[count])}</dd>
            </div>
          ))}
        </dl>
        <section className="surface padded stack usage-chart">
          <div className="row wrap spread">
            <h2>{t.activity.tokensBy[group]}</h2>
            <Segments
              label={t.activity.groupBy}
              value={group}
              choices={choices}
              onValue={(by) => go({ ...place, by })}
            />
          </div>
          <Loaded query={grouped}>{() => <Chart points={points} label={label} />}</Loaded>
          <div className="row wrap faint chart-legend">
            <span className="input">{t.activity.counts.inputTokens}</span>
            <span className="output">{t.activity.counts.outputTokens}</span>
            <p className="last">{t.activity.lag}</p>
          </div>
        </section>
        {(grouped.data?.length ?? 0) > MOST_ROWS && <Notice tone="warning">{t.activity.cut(MOST_ROWS)}</Notice>}
        {grouped.data && <UsageTable key={group} group={group} points={points} label={label} />}
      </>
    );
  }
  return (
    <>
      <Filters>
        <Select label={t.activity.period} value={period} onValue={(count) => go({ ...place, days: count })}>
          {PERIODS.map((count) => (
            <option key={count} value={count}>
              {t.activity.lastDays(count)}
            </option>
          ))}
        </Select>
      </Filters>
      <Loaded query={daily}>{overview}</Loaded>
    </>
  );
}
