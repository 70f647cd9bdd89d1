import { FoldVertical } from 'lucide-react';
import { type ComponentType, Fragment, type ReactNode } from 'react';
import type { TimelineEntry } from '../../../../shared/client/index.ts';
import { Notice } from '../ui/states.tsx';
import { Fold, Markdown } from '../ui/text.tsx';
import { useWords, type Words } from '../words/index.ts';
import { CallFold, type Entry } from './call-fold.tsx';
import { FileChip } from './file-chip.tsx';
import { wordsFor } from './outcome.tsx';
import type { Progress } from './progress.ts';
import { Reasoning, Thinking } from './reasoning.tsx';
import { Structured } from './structured.tsx';
import { Warnings } from './warnings.tsx';

export interface StepsOptions {
  /** A sub-agent's card shows steps of its own, so it is passed in and not imported. */
  ChildCard: ComponentType<{ id: string; name: string }>;
  /** Names the model and the agent's version, wherever they change. */
  withModels?: boolean;
}

interface StepProps extends Pick<StepsOptions, 'ChildCard'> {
  step: Entry<'step'>;
  later: TimelineEntry[];
  warned: string[];
}

function Step({ step, later, warned, ChildCard }: StepProps): ReactNode {
  const warnings = step.warnings.filter((warning) => !warned.includes(warning));
  const results = later.filter((entry) => entry.type === 'tool_result');
  const answers = later.filter((entry) => entry.type === 'answered');
  return (
    <>
      {step.reasoning && <Reasoning text={step.reasoning} />}
      {step.text && <Markdown text={step.text} />}
      {warnings.length > 0 && (
        <Notice tone="warning">
          <Warnings warnings={warnings} />
        </Notice>
      )}
      {step.toolCalls.map((call) => {
        const answered = answers.find(({ callId }) => callId === call.id);
        const result = results.find(({ callId }) => callId === call.id);
        // A sub-agent that needs an approval has no run before that is given.
        const child = call.childRun ?? answered?.childRun;
        return child ? (
          <ChildCard key={call.id} id={child} name={call.name} />
        ) : (
          <CallFold key={call.id} call={call} answered={answered} result={result} />
        );
      })}
    </>
  );
}

function Compacted({ method, turns, summary, detail }: Entry<'compacted'>): ReactNode {
  const t = useWords();
  return (
    <Fold icon={<FoldVertical />} title={t.runs.compacted[method]?.(turns) ?? detail}>
      <Markdown text={summary ?? detail} />
    </Fold>
  );
}

function authorOf(t: Words, step: Entry<'step'> | undefined): string {
  return [step?.model, step?.agentVersion && t.runs.agentVersion(step.agentVersion)].filter(Boolean).join(' · ');
}

interface Props extends StepsOptions {
  /** Of one run. */
  entries: TimelineEntry[];
  session: string;
  /** What the model is writing. */
  draft?: Pick<Progress, 'text' | 'reasoning'>;
  /** The run's answer. That of a run which was cut off may be in no step. */
  output?: string | null;
  /** The answer is JSON that fits a schema. It takes the place of the last step's text. */
  structured?: boolean;
  /** The run's warnings. They stand below its steps, and are not repeated among them. */
  warned?: string[];
}

export function Steps(props: Props): ReactNode {
  const t = useWords();
  const { entries, session, draft, output, warned = [], withModels, ChildCard } = props;
  const steps = entries.filter((entry) => entry.type === 'step');
  const calls = new Set(steps.flatMap(({ toolCalls }) => toolCalls.map(({ id }) => id)));
  const json = props.structured && output;

  function showStep(step: Entry<'step'>, index: number): ReactNode {
    const author = authorOf(t, step);
    const shown = json && step === steps.at(-1) ? { ...step, text: '' } : step;
    return (
      <>
        {withModels && author !== authorOf(t, steps[steps.indexOf(step) - 1]) && <p className="faint">{author}</p>}
        <Step step={shown} later={entries.slice(index)} warned={warned} ChildCard={ChildCard} />
      </>
    );
  }

  return (
    <>
      {entries.map((entry, index) => (
        <Fragment key={entry.seq}>
          {entry.type === 'step' && showStep(entry, index)}
          {entry.type === 'tool_result' && !calls.has(entry.callId) && <CallFold result={entry} />}
          {entry.type === 'deliverable' && <FileChip file={{ ...entry, session }} />}
          {entry.type === 'compacted' && <Compacted {...entry} />}
          {entry.type === 'discarded' && (
            <Notice>{`${t.runs.discarded} ${wordsFor(t.runs.discardedFor, entry.reason) ?? entry.detail}`}</Notice>
          )}
          {entry.type === 'withheld' && (
            <Notice tone="warning">
              {t.runs.withheld}
              {!warned.includes(entry.detail) && <Warnings warnings={[entry.detail]} />}
            </Notice>
          )}
        </Fragment>
      ))}
      {draft?.reasoning && (draft.text ? <Reasoning text={draft.reasoning} /> : <Thinking text={draft.reasoning} />)}
      {draft?.text && <Markdown text={draft.text} />}
      {json && <Structured text={json} />}
      {output && !json && !steps.some(({ text }) => text === output) && <Markdown text={output} />}
    </>
  );
}
