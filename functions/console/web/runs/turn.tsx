import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TimelineEntry } from '../../../../shared/client/index.ts';
import { useWords } from '../words/index.ts';
import { ContextButton } from './context-dialog.tsx';
import { CopyLink } from './copy-link.tsx';
import { ChildCard } from './execution-card.tsx';
import { useLive } from './live.ts';
import { Outcome } from './outcome.tsx';
import { PendingCalls } from './pending.tsx';
import { Prompt } from './prompt.tsx';
import { ReceiptLine } from './receipt.tsx';
import { RunOutcome } from './run-steps.tsx';
import { CancelButton, Measures, Status } from './status.tsx';
import { Steps } from './steps.tsx';
import { useRun, useThreadRuns } from './thread-runs.ts';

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
  const progress = useLive(id);
  const listed = useThreadRuns().runs.find((run) => run.id === id);
  // The timeline's poll may have brought the step that the draft became.
  const ahead = !ended && progress && progress.entries.length >= entries.length ? progress : undefined;
  const shown = ahead?.entries ?? entries;
  if (entries.some(({ type }) => type === 'reset')) return <ResetMark text={t.panel.wasReset} />;
  const receipt = ended?.receipt ?? live?.session ?? started?.receipt;
  const status = ended?.status ?? live?.status;
  const title = t.panel.turn(receipt?.turn ?? 0);
  return (
    <article className="turn" aria-label={title} aria-current={current ? 'step' : undefined}>
      <div className="row">
        <h3>{title}</h3>
        <span className="grow faint">{started && t.format.when(started.at)}</span>
        {status && <Status {...live} status={status} rewound={entries[0]?.rewound} />}
      </div>
      {receipt && <ReceiptLine run={id} receipt={receipt} />}
      {started && <Prompt {...started} />}
      <Steps
        withModels
        ChildCard={ChildCard}
        entries={shown}
        session={session}
        warned={ended?.warnings}
        draft={ahead}
        output={ended?.output}
        structured={listed?.object !== undefined}
      />
      {live && <PendingCalls run={live} entries={shown} />}
      {live && <RunOutcome run={live} />}
      {ended && <Outcome {...ended} hasFiles={entries.some(({ type }) => type === 'deliverable')} />}
      <div className="row wrap tight run-foot">
        <ContextButton run={id} />
        <CopyLink run={id} />
        {live && <CancelButton run={live} />}
        {live && <Measures {...live} />}
        {started && ended && <Measures startedAt={started.at} endedAt={ended.at} usage={ended.usage} />}
      </div>
    </article>
  );
}
