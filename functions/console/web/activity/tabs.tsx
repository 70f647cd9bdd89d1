import type { ReactNode } from 'react';
import { linkTo, usePlace } from '../app/place.ts';
import { useWords } from '../words/index.ts';

/** The agent and the owner that are chosen stay so in the other view. */
export function ActivityTabs(): ReactNode {
  const t = useWords();
  const { view, of, owner } = usePlace();
  const tab = (label: string, to?: 'usage'): ReactNode => (
    <a
      href={linkTo({ section: 'activity', view: to, of, owner })}
      aria-current={Boolean(to) === (view === 'usage') ? 'page' : undefined}
    >
      {label}
    </a>
  );
  return (
    <nav className="tabs few" aria-label={t.shell.activity}>
      {tab(t.activity.runs)}
      {tab(t.activity.usage, 'usage')}
    </nav>
  );
}
