import { ChevronRight, PanelRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { hasEnded, type Run } from '../../../../shared/client/index.ts';
import { useNames } from '../agents/names.ts';
import { go, usePlace } from '../app/place.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { Markdown } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';
import { ContextButton } from './context-dialog.tsx';
import { CopyLink } from './copy-link.tsx';
import { Excerpt } from './excerpt.tsx';
import { FileChip } from './file-chip.tsx';
import { useLive } from './live.ts';
import { PendingCalls } from './pending.tsx';
import { NOTHING_YET } from './progress.ts';
import { Prompt } from './prompt.tsx';
import { Tail, Thinking } from './reasoning.tsx';
import { ReceiptLine } from './receipt.tsx';
import { RunOutcome, RunSteps } from './run-steps.tsx';
import { CancelButton, Measures, Status } from './status.tsx';
import { Structured } from './structured.tsx';
import { useRun } from './thread-runs.ts';

/** More than its two lines can show. */
const ASKED_CHARACTERS = 600;

/** What the sub-agent is writing now, or else the last thing that it wrote. */
function Writing({ run }: { run: string }): ReactNode {
  const { text, reasoning, entries } = useLive(run) ?? NOTHING_YET;
  if (reasoning && !text) return <Thinking text={reasoning} />;
  const latest = text || entries.findLast((entry) => entry.type === 'step')?.text;
  return latest && <Tail text={latest} />;
}

function Summary({ run }: { run: Run }): ReactNode {
  const { prompt, output, deliverables, session } = run;
  const files = run.treeDeliverables ?? deliverables.map((file) => ({ ...file, run: run.id, session: session.id }));
  const isStructured = run.object !== undefined && !run.truncated;
  return (
    <>
      <p className="asked clamp">{prompt.slice(0, ASKED_CHARACTERS)}</p>
      {!hasEnded(run) && <Writing run={run.id} />}
      {output && (isStructured ? <Structured text={output} /> : <Excerpt text={output} Text={Markdown} />)}
      {files.map((file) => (
        <FileChip key={`${file.session} ${file.name}`} file={file} />
      ))}
      <PendingCalls run={run} />
      <RunOutcome run={run} />
    </>
  );
}

/** One delegation. `actions` join the buttons at its foot. */
export function ExecutionCard({ run, actions }: { run: Run; actions?: ReactNode }): ReactNode {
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
          <ReceiptLine run={run.id} receipt={run.session} />
          <Measures {...run} />
        </div>
        {open ? <Prompt {...run} run={run.id} /> : <Summary run={run} />}
        {open && <RunSteps withModels ChildCard={ChildCard} run={run} />}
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
        {actions}
        <CopyLink run={run.id} />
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
