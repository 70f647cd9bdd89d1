import { useMutation } from '@tanstack/react-query';
import { Ban, Check, CircleStop, Clock, LoaderCircle, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { hasEnded, type Run, type RunStatus } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { explain, useWords } from '../words/index.ts';
import { useThreadRuns } from './thread-runs.ts';

const SPINNER = <LoaderCircle className="spin" />;

const PAUSED: [ReactNode, string] = [<Clock key="" />, 'warning'];

const LOOKS: Record<RunStatus, [ReactNode, string?]> = {
  queued: [<Clock key="" />],
  running: [SPINNER, 'accent'],
  waiting: [SPINNER, 'accent'],
  completed: [<Check key="" />, 'success'],
  incomplete: [<TriangleAlert key="" />, 'warning'],
  failed: [<X key="" />, 'danger'],
  cancelled: [<Ban key="" />],
};

export function Status({ status, pending = [] }: { status: RunStatus; pending?: Run['pending'] }): ReactNode {
  const t = useWords();
  const isPaused = pending.length > 0;
  const [icon, tone] = isPaused ? PAUSED : (LOOKS[status] ?? []);
  return (
    <span className="badge status" data-tone={tone}>
      {icon}
      {isPaused ? t.pending.status : (t.status[status] ?? status)}
    </span>
  );
}

type Measured = Pick<Run, 'startedAt' | 'endedAt' | 'usage' | 'treeUsage'>;

/** How long a run took, or has taken so far, and its tokens. */
export function Measures({ startedAt, endedAt, usage, treeUsage }: Measured): ReactNode {
  const t = useWords();
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = endedAt ? undefined : setInterval(() => setNow(Date.now()), 1_000);
    return () => clearInterval(timer);
  }, [endedAt]);
  if (!startedAt) return null;
  const all = treeUsage ?? usage;
  const tokens = all.inputTokens + all.outputTokens;
  const detail = [t.runs.usage(usage), treeUsage && t.runs.treeUsage(treeUsage)].filter(Boolean).join('\n');
  return (
    <span className="faint measures">
      <time dateTime={startedAt} title={t.format.exactly(startedAt)}>
        {t.format.duration(Math.max(0, (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt)))}
      </time>
      {tokens > 0 && <span title={detail}> · {t.runs.tokens(tokens)}</span>}
    </span>
  );
}

type Ending = Pick<Run, 'status' | 'stopReason' | 'error'>;

/** What a run went without, and why it did not complete. */
export function Outcome({ warnings, ...ending }: Ending & Pick<Run, 'warnings'>): ReactNode {
  const t = useWords();
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="warning">
          <strong>{t.runs.warnings(warnings.length)}</strong>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
      <WhyNotCompleted {...ending} />
    </>
  );
}

function WhyNotCompleted({ status, stopReason, error }: Ending): ReactNode {
  const t = useWords();
  const limit = Object.entries(t.limits.names).find(([name]) => name === stopReason)?.[1];
  if (error) return <Notice tone="danger">{`${t.runs.failed} ${error.detail}`}</Notice>;
  return status === 'incomplete' && <Notice tone="warning">{t.runs.cutShort(limit ?? stopReason ?? '')}</Notice>;
}

export function CancelButton({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { add } = useThreadRuns();
  const cancelling = useMutation({
    mutationFn: () => client.runs.cancel(run.thread, run.id),
    onSuccess: add,
    onError: (error) => toast(explain(t, error), 'danger'),
  });
  if (hasEnded(run)) return null;
  const busy = cancelling.isPending || cancelling.isSuccess;
  return (
    <Button small look="quiet" icon={<CircleStop />} needs="run" busy={busy} onClick={() => cancelling.mutate()}>
      {t.runs.cancel}
    </Button>
  );
}
