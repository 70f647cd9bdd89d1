import { ChevronRight, PanelRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { useNames } from '../agents/names.ts';
import { go, usePlace } from '../app/place.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { Markdown } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';
import { ContextButton } from './context-dialog.tsx';
import { DeliverableChip } from './deliverable.tsx';
import { PendingCalls } from './pending.tsx';
import { Prompt } from './prompt.tsx';
import { ReceiptLine } from './receipt.tsx';
import { CancelButton, Measures, Outcome, Status } from './status.tsx';
import { RunSteps } from './steps.tsx';
import { useRun } from './thread-runs.ts';

const EXCERPT_CHARACTERS = 600;

function Summary({ run }: { run: Run }): ReactNode {
  const { prompt, output, deliverables, session } = run;
  return (
    <>
      <p className="asked clamp">{prompt.slice(0, EXCERPT_CHARACTERS)}</p>
      {output && (
        <div className="excerpt">
          <Markdown text={output.slice(0, EXCERPT_CHARACTERS)} />
        </div>
      )}
      {deliverables.map((file) => (
        <DeliverableChip key={file.name} session={session.id} file={file} />
      ))}
    </>
  );
}

/** One delegation. */
export function ExecutionCard({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const names = useNames(run);
  const [open, setOpen] = useState(false);
  const shared = run.session.mode === 'shared';
  const showSession = (): void => go({ ...place, session: run.session.id, run: run.id });
  return (
    <article className="surface execution" aria-label={names.skill} aria-current={place.run === run.id || undefined}>
      <button type="button" className="execution-head" onClick={shared ? showSession : () => setOpen(!open)}>
        <Avatar id={run.agent} name={names.agent} />
        <span className="grow">
          <strong className="clip">{names.skill}</strong>
          <span className="faint clip">
            {names.agent} · {shared ? t.mode.shared : t.mode.isolated}
          </span>
        </span>
        <Status {...run} />
      </button>
      <div className="execution-body">
        <div className="row wrap spread">
          <ReceiptLine receipt={run.session} />
          <Measures {...run} />
        </div>
        {open ? <Prompt {...run} /> : <Summary run={run} />}
        {open && <RunSteps ChildCard={ChildCard} run={run} />}
        <PendingCalls run={run} />
        <Outcome {...run} />
      </div>
      <div className="execution-foot row wrap tight">
        <Button
          small
          look="quiet"
          icon={<ChevronRight className="chevron" />}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          {t.runs.details}
        </Button>
        {run.startedAt && <ContextButton run={run.id} />}
        <CancelButton run={run} />
        {shared && (
          <Button small look="quiet" className="last" icon={<PanelRight />} onClick={showSession}>
            {t.runs.timeline}
          </Button>
        )}
      </div>
    </article>
  );
}

/** A delegation that a step names. */
export function ChildCard({ id, name }: { id: string; name: string }): ReactNode {
  const run = useRun(id);
  if (run) return <ExecutionCard run={run} />;
  return (
    <div className="surface execution-head">
      <code className="grow clip">{name}</code>
      <Status status="queued" />
    </div>
  );
}
