import { FoldVertical, LoaderCircle, Wrench } from 'lucide-react';
import { type ComponentType, Fragment, type ReactNode } from 'react';
import { hasEnded, type Run, type TimelineEntry, type ToolCall } from '../../../../shared/client/index.ts';
import { ErrorNotice, Loading, Notice } from '../ui/states.tsx';
import { Fold, Json, Markdown, Plain } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';
import { DeliverableChip } from './deliverable.tsx';
import { useProgress } from './progress.ts';
import { Reasoning } from './reasoning.tsx';
import { useThreadRuns } from './thread-runs.ts';

type Entry<Type> = Extract<TimelineEntry, { type: Type }>;

function CallFold({ call, result }: { call?: ToolCall; result?: Entry<'tool_result'> }): ReactNode {
  const t = useWords();
  const title = (
    <>
      <code className="clip">{call?.name ?? result?.name}</code>
      {result?.isError && (
        <span className="badge" data-tone="danger">
          {t.status.failed}
        </span>
      )}
    </>
  );
  return (
    <Fold icon={result ? <Wrench /> : <LoaderCircle className="spin" />} title={title}>
      {call && <span className="caption">{t.runs.input}</span>}
      {call && <Json value={call.input} />}
      {result && <span className="caption">{t.runs.result}</span>}
      {result && <Plain code text={result.output} />}
    </Fold>
  );
}

/** A sub-agent's card shows steps of its own, so it is passed in and not imported. */
interface ShowsChildren {
  ChildCard: ComponentType<{ id: string; name: string }>;
}

interface StepProps extends ShowsChildren {
  step: Entry<'step'>;
  later: TimelineEntry[];
  warned: string[];
}

function Step({ step, later, warned, ChildCard }: StepProps): ReactNode {
  const warnings = step.warnings.filter((warning) => !warned.includes(warning));
  const resultOf = (call: ToolCall): Entry<'tool_result'> | undefined =>
    later.find((entry): entry is Entry<'tool_result'> => entry.type === 'tool_result' && entry.callId === call.id);
  // A sub-agent that needs an approval has no run before that is given.
  const childOf = (call: ToolCall): string | undefined =>
    call.childRun ??
    later.find((entry): entry is Entry<'answered'> => entry.type === 'answered' && entry.callId === call.id)?.childRun;
  return (
    <>
      {step.reasoning && <Reasoning text={step.reasoning} />}
      {step.text && <Markdown text={step.text} />}
      {warnings.length > 0 && <Notice tone="warning">{warnings.join(' ')}</Notice>}
      {step.toolCalls.map((call) => {
        const child = childOf(call);
        return child ? (
          <ChildCard key={call.id} id={child} name={call.name} />
        ) : (
          <CallFold key={call.id} call={call} result={resultOf(call)} />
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

interface Props extends ShowsChildren {
  /** Of one run. */
  entries: TimelineEntry[];
  session: string;
  /** Text that may be in no step: what the model is writing, or what it had written when it was cut off. */
  tail?: string | null;
  /** The run's warnings. They stand below its steps, and are not repeated among them. */
  warned?: string[];
}

export function Steps({ entries, session, tail, warned = [], ChildCard }: Props): ReactNode {
  const t = useWords();
  const steps = entries.filter((entry) => entry.type === 'step');
  const calls = new Set(steps.flatMap(({ toolCalls }) => toolCalls.map(({ id }) => id)));
  return (
    <>
      {entries.map((entry, index) => (
        <Fragment key={entry.seq}>
          {entry.type === 'step' && (
            <Step step={entry} later={entries.slice(index)} warned={warned} ChildCard={ChildCard} />
          )}
          {/* A page may start between a call and its result. */}
          {entry.type === 'tool_result' && !calls.has(entry.callId) && <CallFold result={entry} />}
          {entry.type === 'deliverable' && <DeliverableChip session={session} file={entry} />}
          {entry.type === 'compacted' && <Compacted {...entry} />}
          {entry.type === 'discarded' && <Notice>{`${t.runs.discarded} ${entry.detail}`}</Notice>}
          {entry.type === 'withheld' && (
            <Notice tone="warning">
              {t.runs.withheld} {!warned.includes(entry.detail) && entry.detail}
            </Notice>
          )}
        </Fragment>
      ))}
      {tail && !steps.some(({ text }) => text === tail) && <Markdown text={tail} />}
    </>
  );
}

/** A run's steps, as they come. */
export function RunSteps({ run, ChildCard }: ShowsChildren & { run: Run }): ReactNode {
  const { data, error, isFetching } = useProgress(run);
  // An outage is told once, by the conversation.
  const outage = useThreadRuns().query.error;
  return (
    <>
      {data && (
        <Steps
          ChildCard={ChildCard}
          entries={data.entries}
          session={run.session.id}
          warned={run.warnings}
          tail={data.ended?.truncated ? undefined : (data.ended?.output ?? data.draft)}
        />
      )}
      {!isFetching && !outage && <ErrorNotice error={error} />}
      {isFetching && !data && hasEnded(run) && <Loading />}
    </>
  );
}
