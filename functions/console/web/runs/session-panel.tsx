import { Clock, RotateCcw, X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import type { SessionDetail } from '../../../../shared/client/index.ts';
import { nameIn, useNames } from '../agents/names.ts';
import { useTree } from '../agents/queries.ts';
import { useAccess } from '../app/access.ts';
import { go, usePlace, withThread } from '../app/place.ts';
import { randomId } from '../app/random-id.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Opener } from '../ui/opener.tsx';
import { Empty } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { isUnborn, useSession } from './session.ts';
import { useThreadRuns } from './thread-runs.ts';
import { Timeline } from './timeline.tsx';

function Identity({ session }: { session: SessionDetail }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { add } = useThreadRuns();
  const ofCall = useNames(session);
  const ownName = nameIn(useTree(session.agent).data, session.agent);
  const isRoot = session.mode === 'root';
  const names = isRoot ? { skill: ownName, agent: ownName } : ofCall;
  const reset = (close: () => void): ReactNode => (
    <FormDialog
      title={t.panel.resetTitle(names.skill)}
      lead={t.panel.resetText}
      action={t.panel.reset}
      danger
      name={`reset ${session.thread} ${session.id}`}
      submit={({ once }) =>
        client.sessions.reset(session.thread, session.id, { idempotencyKey: once('key', randomId) }).then(add)
      }
      onClose={close}
    />
  );
  return (
    <>
      <Avatar id={session.agent} name={names.agent} />
      <div className="grow">
        <h2 className="clip">{names.skill}</h2>
        <span className="faint clip">
          {!isRoot && `${names.agent} · `}
          {session.mode === 'isolated' ? t.mode.isolated : t.chat.remembers(session.turns)}
        </span>
      </div>
      {session.mode === 'shared' && (
        <Opener look="quiet" icon={<RotateCcw />} label={t.panel.reset} needs="run" dialog={reset} />
      )}
    </>
  );
}

/** One session as one timeline, across all its calls. */
export function SessionPanel({ session }: { session: string }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const { runs, older } = useThreadRuns();
  const detail = useSession(session).data;
  const ref = useRef<HTMLElement>(null);
  const close = (): void => go(withThread(place, place.thread));

  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    ref.current?.focus();
    return () => opener?.focus({ preventScroll: true });
  }, []);

  return (
    <aside
      ref={ref}
      className="panel"
      aria-label={t.panel.label}
      tabIndex={-1}
      onKeyDown={({ key, target }) => key === 'Escape' && !(target as Element).closest('dialog') && close()}
    >
      <div className="bar">
        {detail ? <Identity session={detail} /> : <h2 className="grow">{t.panel.label}</h2>}
        <Button look="quiet" icon={<X />} label={t.common.close} onClick={close} />
      </div>
      {isUnborn(runs, session) && !older && !detail ? (
        <Empty icon={<Clock />} title={t.panel.none} text={t.panel.noneText} />
      ) : (
        <Timeline session={session} />
      )}
    </aside>
  );
}
