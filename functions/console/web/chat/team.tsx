import { useQueryClient } from '@tanstack/react-query';
import { Link2, Sparkle } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Attachment, Run } from '../../../../shared/client/index.ts';
import { useTeam } from '../agents/names.ts';
import { linkTo, usePlace } from '../app/place.ts';
import { useSession } from '../runs/session.ts';
import { POLL_MS, useThreadRuns } from '../runs/thread-runs.ts';
import { useWords } from '../words/index.ts';

/** The session that the next call would continue. An attachment that was made again or retargeted starts clean. */
function sharedSession(runs: Run[], { id, parent, target, createdAt }: Attachment): string | undefined {
  const nested = new Set(runs.flatMap((run) => (run.kind === 'delegation' ? run.id : [])));
  const isCall = (run: Run): boolean =>
    run.kind === 'delegation' &&
    !run.rewound &&
    run.parent === parent &&
    run.attachment === id &&
    !nested.has(run.parentRun ?? '');
  const last = runs.findLast((run) => isCall(run) && run.session.mode === 'shared');
  return last && last.agent === target && last.createdAt >= createdAt ? last.session.id : undefined;
}

function Remembering({ name, session }: { name: string; session: string }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const turns = useSession(session).data?.turns;
  return (
    <a className="badge" data-tone="accent" href={linkTo({ ...place, session, run: undefined })}>
      <Link2 />
      <strong className="clip">{name}</strong>
      {turns === undefined ? t.mode.shared : t.chat.remembers(turns)}
    </a>
  );
}

/** What each sub-agent remembers in this conversation. */
export function Team({ agent }: { agent: string }): ReactNode {
  const t = useWords();
  const { runs, older } = useThreadRuns();
  const queries = useQueryClient();
  // The switch may be flipped in another tab, or over the API.
  useEffect(() => {
    const refresh = (): unknown =>
      document.hidden || queries.invalidateQueries({ queryKey: ['agents', 'tree', agent] });
    const timer = setInterval(refresh, POLL_MS.idle);
    return () => clearInterval(timer);
  }, [agent, queries]);
  const members = useTeam(agent).map((attachment) => {
    const shared = attachment.sessionMode === 'shared';
    const session = shared && sharedSession(runs, attachment);
    if (session) return <Remembering key={session} name={attachment.name} session={session} />;
    // With older runs unread, it is not known to be fresh.
    const memory = older ? t.mode.shared : t.chat.remembers(0);
    return (
      <span key={attachment.id} className="badge">
        {shared ? <Link2 /> : <Sparkle />}
        <strong className="clip">{attachment.name}</strong>
        {shared ? memory : t.chat.freshEachCall}
      </span>
    );
  });
  return (
    members.length > 0 && (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      <section className="team" aria-label={t.chat.team} tabIndex={0}>
        {members}
      </section>
    )
  );
}
