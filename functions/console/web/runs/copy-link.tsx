import { Link } from 'lucide-react';
import type { ReactNode } from 'react';
import { linkTo } from '../app/place.ts';
import { CopyButton } from '../ui/copy-button.tsx';
import { useWords } from '../words/index.ts';
import { useThreadRuns } from './thread-runs.ts';

/** Copies a run's address. It names no agent, so it outlives the agent as the conversation does. */
export function CopyLink({ run }: { run: string }): ReactNode {
  const { thread } = useThreadRuns();
  const address = new URL(linkTo({ section: 'threads', thread, run }), location.href).href;
  return <CopyButton small look="quiet" text={address} label={useWords().link.copy} icon={<Link />} />;
}
