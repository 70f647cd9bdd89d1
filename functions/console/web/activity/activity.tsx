import type { ReactNode } from 'react';
import { usePlace } from '../app/place.ts';
import { RunList } from './run-list.tsx';
import { UsageView } from './usage-view.tsx';
import './activity.css';

export default function Activity(): ReactNode {
  return <div className="sheet full stack">{usePlace().view === 'usage' ? <UsageView /> : <RunList />}</div>;
}
