import type { ReactNode } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { nameIn, useNames } from '../agents/names.ts';
import { useTree } from '../agents/queries.ts';
import { ContextButton } from '../runs/context-dialog.tsx';
import { ChildCard, ExecutionCard } from '../runs/execution-card.tsx';
import { PendingCalls } from '../runs/pending.tsx';
import { Prompt } from '../runs/prompt.tsx';
import { CancelButton, Measures, Outcome, Status } from '../runs/status.tsx';
import { RunSteps } from '../runs/steps.tsx';
import { ResetMark } from '../runs/turn.tsx';
import { Avatar } from '../ui/avatar.tsx';
import { useWords } from '../words/index.ts';

function Message({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const name = nameIn(useTree(run.agent).data, run.agent);
  return (
    <div className="exchange">
      <Prompt {...run} />
      <div className="reply">
        <div className="row">
          <Avatar id={run.agent} name={name} />
          <strong className="clip">{name}</strong>
          <span className="faint measures">{t.format.when(run.createdAt)}</span>
        </div>
        <RunSteps ChildCard={ChildCard} run={run} />
        <PendingCalls run={run} />
        <Outcome {...run} />
        <div className="row wrap run-foot">
          {run.startedAt && <ContextButton run={run.id} />}
          <CancelButton run={run} />
          {run.status !== 'completed' && <Status {...run} />}
          <Measures {...run} />
        </div>
      </div>
    </div>
  );
}

function Reset({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const { skill } = useNames(run);
  const status = run.status === 'completed' ? '' : ` (${t.status[run.status]})`;
  return <ResetMark text={t.chat.reset(skill) + status} />;
}

/** A run that no other run started. */
export function Exchange({ run }: { run: Run }): ReactNode {
  if (run.kind === 'message') return <Message run={run} />;
  return run.kind === 'reset' ? <Reset run={run} /> : <ExecutionCard run={run} />;
}
