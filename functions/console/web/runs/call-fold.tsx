import { Clock, LoaderCircle, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TimelineEntry, ToolCall } from '../../../../shared/client/index.ts';
import { Fold, Json, Plain } from '../ui/text.tsx';
import { useWords, type Words } from '../words/index.ts';

export type Entry<Type> = Extract<TimelineEntry, { type: Type }>;

interface Props {
  /** Undefined when a page of the timeline starts between the call and its result. */
  call?: ToolCall;
  answered?: Entry<'answered'>;
  result?: Entry<'tool_result'>;
}

/** A call that was denied or stopped is an error to the model, but nothing has failed. */
function badgeOf(t: Words, { call, answered, result }: Props): { text: string; tone?: string } | undefined {
  if (result?.stopped) return { text: t.calls.stopped };
  if (answered?.answer === 'denied') return { text: t.calls.denied };
  if (result?.isError) return { text: t.status.failed, tone: 'danger' };
  if (answered) return { text: answered.answer === 'approved' ? t.calls.approved : t.calls.result, tone: 'success' };
  return call?.waitsFor && !result ? { text: t.pending.status, tone: 'warning' } : undefined;
}

/** One call of a tool, and what became of it. */
export function CallFold(props: Props): ReactNode {
  const t = useWords();
  const { call, answered, result } = props;
  const badge = badgeOf(t, props);
  const waiting = call?.waitsFor && !answered ? <Clock /> : <LoaderCircle className="spin" />;
  const title = (
    <>
      <code className="clip">{call?.name ?? result?.name}</code>
      {badge && (
        <span className="badge status" data-tone={badge.tone}>
          {badge.text}
        </span>
      )}
    </>
  );
  return (
    <Fold icon={result ? <Wrench /> : waiting} title={title}>
      {call && <span className="caption">{t.runs.input}</span>}
      {call && <Json value={call.input} />}
      {answered?.reason && <span className="caption">{t.calls.reason}</span>}
      {answered?.reason && <Plain text={answered.reason} />}
      {result && <span className="caption">{t.runs.result}</span>}
      {result && <Plain code text={result.output} />}
      {answered && <p className="faint">{t.calls.answeredBy(answered.keyId, t.format.exactly(answered.answeredAt))}</p>}
    </Fold>
  );
}
