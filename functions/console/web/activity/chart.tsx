/** The charts are pictures of the table beside them, which is what a screen reader is given. */
import type { ReactNode } from 'react';
import { useWords } from '../words/index.ts';
import { type Point, scaleFor, tokensOf } from './series.ts';

const MOST_BARS = 10;
/** The share of a day's width that its column leaves free, on each side. */
const GAP = 0.14;

interface Props {
  points: Point[];
  label(name: string | null): string;
}

const percent = (share: number): string => `${share * 100}%`;

/** A column for each day. Lengths are percentages, so the chart takes any width and its text keeps its size. */
export function Columns({ points, label }: Props): ReactNode {
  const t = useWords();
  const top = scaleFor(Math.max(...points.map(tokensOf)));
  const width = 1 / points.length;
  const ticks = [0, Math.floor(points.length / 2), points.length - 1];
  return (
    <div className="chart-columns" aria-hidden="true">
      <svg aria-hidden="true">
        {[0, 0.5, 1].map((share) => (
          <g key={share}>
            <line x1="0" x2="100%" y1={percent(1 - share)} y2={percent(1 - share)} />
            <text x="-8" y={percent(1 - share)} textAnchor="end" dominantBaseline="middle">
              {t.activity.short(top * share)}
            </text>
          </g>
        ))}
        {points.map((point, index) => {
          const place = { x: percent((index + GAP) * width), width: percent((1 - 2 * GAP) * width) };
          const [input, all] = [point.inputTokens / top, tokensOf(point) / top];
          return (
            <g key={point.name} className="column">
              <title>{t.activity.point(label(point.name), point)}</title>
              <rect className="reach" x={percent(index * width)} width={percent(width)} height="100%" />
              <rect className="input" {...place} y={percent(1 - input)} height={percent(input)} />
              <rect className="output" {...place} y={percent(1 - all)} height={percent(all - input)} />
            </g>
          );
        })}
        {ticks.map((index, order) => (
          <text
            key={index}
            x={percent((index + order / 2) * width)}
            y="100%"
            dy="20"
            textAnchor={(['start', 'middle', 'end'] as const)[order]}
          >
            {label(points[index]?.name ?? null)}
          </text>
        ))}
      </svg>
    </div>
  );
}

/** A bar for each of the largest. */
export function Bars({ points, label }: Props): ReactNode {
  const t = useWords();
  const shown = points.slice(0, MOST_BARS);
  const top = Math.max(1, ...shown.map(tokensOf));
  return (
    <div className="chart-bars" aria-hidden="true">
      {shown.map((point) => (
        <div key={point.name ?? ''} title={t.activity.point(label(point.name), point)}>
          <span className="clip">{label(point.name)}</span>
          <svg aria-hidden="true">
            <rect className="input" width={percent(point.inputTokens / top)} height="100%" />
            <rect
              className="output"
              x={percent(point.inputTokens / top)}
              width={percent(point.outputTokens / top)}
              height="100%"
            />
          </svg>
          <span className="muted">{t.activity.short(tokensOf(point))}</span>
        </div>
      ))}
    </div>
  );
}
