import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TimelineEntry } from '../../../../shared/client/index.ts';
import { useWords } from '../words/index.ts';
import { ContextButton } from './context-dialog.tsx';
import { ChildCard } from './execution-card.tsx';
import { useProgress } from './progress.ts';
import { Prompt } from './prompt.tsx';
import { ReceiptLine } from './receipt.tsx';
import { CancelButton, Measures, Outcome, Status } from './status.tsx';
import { Steps } from './steps.tsx';
import { useRun } from './thread-runs.ts';

export function ResetMark({ text }: { text: string }): ReactNode {
  return (
    <p className="mark">
      <RotateCcw />
      {text}
    </p>
  );
}

interface Props {
  id: string;
  session: string;
  /** The run's entries that are loaded: the first ones may be on an older page. */
  entries: TimelineEntry[];
  current: boolean;
}

/** One run in a session's timeline. */
export function Turn({ id, session, entries, current }: Props): ReactNode {
  const t = useWords();
  const started = entries.find((entry) => entry.type === 'started');
  const ended = entries.find((entry) => entry.type === 'ended');
  const live = useRun(ended ? undefined : id);
  const progress = useProgress(live).data;
  // The timeline's poll may have brought the step that the draft became.
  const draft = progress && progress.entries.length >= entries.length ? progress.draft : undefined;
  if (entries.some(({ type }) => type === 'reset')) return <ResetMark text={t.panel.wasReset} />;
  const receipt = ended?.receipt ?? live?.session ?? started?.receipt;
  const status = ended?.status ?? live?.status;
  const title = t.panel.turn(receipt?.turn ?? 0);
  return (
    <article className="turn" aria-label={title} aria-current={current ? 'step' : undefined}>
      <div className="row">
        <h3>{title}</h3>
        <span className="grow faint">{started && t.format.when(started.at)}</span>
        {status && <Status status={status} pending={live?.pending} />}
      </div>
      {receipt && <ReceiptLine receipt={receipt} />}
      {started && <Prompt {...started} />}
      <Steps
        ChildCard={ChildCard}
        entries={progress && progress.entries.length > entries.length ? progress.entries : entries}
        session={session}
        warned={ended?.warnings}
        tail={ended ? ended.output : draft}
      />
      {ended && <Outcome {...ended} />}
      <div className="row wrap spread run-foot">
        <ContextButton run={id} />
        {live && <CancelButton run={live} />}
        {live && <Measures {...live} />}
        {started && ended && <Measures startedAt={started.at} endedAt={ended.at} usage={ended.usage} />}
      </div>
    </article>
  );
}
