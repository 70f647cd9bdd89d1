import { PanelRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { nameIn, useNames } from '../agents/names.ts';
import { useTree } from '../agents/queries.ts';
import { go, usePlace } from '../app/place.ts';
import { ContextButton } from '../runs/context-dialog.tsx';
import { CopyLink } from '../runs/copy-link.tsx';
import { ChildCard, ExecutionCard } from '../runs/execution-card.tsx';
import { Prompt } from '../runs/prompt.tsx';
import { RunSteps } from '../runs/run-steps.tsx';
import { CancelButton, Measures, Status } from '../runs/status.tsx';
import { ResetMark } from '../runs/turn.tsx';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { useWords } from '../words/index.ts';
import { BranchButton, EditButton, type RedoProps, RepeatButton } from './redo.tsx';

function Message(props: RedoProps): ReactNode {
  const t = useWords();
  const place = usePlace();
  const { run } = props;
  const name = nameIn(useTree(run.agent).data, run.agent);
  const showTimeline = (): void => go({ ...place, session: run.session.id, run: run.id });
  return (
    <>
      <div className="said">
        <EditButton {...props} />
        <Prompt {...run} run={run.id} />
      </div>
      <div className="reply">
        <div className="row wrap">
          <Avatar id={run.agent} name={name} />
          <strong className="clip">{name}</strong>
          <span className="faint measures">{t.format.when(run.createdAt)}</span>
        </div>
        <RunSteps ChildCard={ChildCard} run={run} />
        <div className="row wrap tight run-foot">
          <CancelButton run={run} />
          <RepeatButton {...props} />
          <BranchButton {...props} />
          <CopyLink run={run.id} />
          {run.startedAt && (
            <Button small look="quiet" icon={<PanelRight />} label={t.runs.ownTimeline(name)} onClick={showTimeline} />
          )}
          {run.startedAt && <ContextButton iconOnly run={run.id} />}
          <span className="row last">
            {(run.status !== 'completed' || run.rewound) && <Status {...run} />}
            <Measures {...run} />
          </span>
        </div>
      </div>
    </>
  );
}

function Delegation(props: RedoProps): ReactNode {
  const actions = (
    <>
      <EditButton {...props} />
      <RepeatButton {...props} />
      <BranchButton {...props} />
    </>
  );
  return <ExecutionCard run={props.run} actions={actions} />;
}

function Reset({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const { skill } = useNames(run);
  const status = run.status === 'completed' ? '' : ` (${t.status[run.status]})`;
  return <ResetMark text={t.chat.reset(skill) + status} />;
}

const VIEWS = { message: Message, delegation: Delegation, reset: Reset };

interface Props extends RedoProps {
  /** The address names it, or a run under it. */
  linked: boolean;
  /** Sending the edit in the box will undo it. */
  atStake: boolean;
}

/** A run that no other run started. */
export function Exchange({ linked, atStake, ...props }: Props): ReactNode {
  const { kind } = props.run;
  const View = VIEWS[kind] ?? Delegation;
  return (
    <div className="exchange" data-kind={kind} data-at-stake={atStake} aria-current={linked ? 'step' : undefined}>
      <View {...props} />
    </div>
  );
}
