import { Ban, Check, CircleStop, Clock, LoaderCircle, TriangleAlert, Undo2, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { hasEnded, type Run, type RunStatus } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { useSubmit } from '../forms/submit.ts';
import { Button } from '../ui/button.tsx';
import { useWords, type Words } from '../words/index.ts';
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

type Standing = Pick<Run, 'status'> & Partial<Pick<Run, 'pending' | 'retrying' | 'rewound'>>;

function lookOf(t: Words, { status, pending, retrying, rewound }: Standing): [string, ReactNode, string?] {
  if (rewound) return [t.redo.undone, <Undo2 key="" />];
  if (pending?.length) return [t.pending.status, ...PAUSED];
  if (retrying) return [t.retrying.status, ...PAUSED];
  return [t.status[status] ?? status, ...(LOOKS[status] ?? [null])];
}

export function Status(run: Standing): ReactNode {
  const [text, icon, tone] = lookOf(useWords(), run);
  return (
    <span className="badge status" data-tone={tone}>
      {icon}
      {text}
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

export function CancelButton({ run }: { run: Run }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { add } = useThreadRuns();
  const [asked, setAsked] = useState(false);
  const cancelling = useSubmit({
    name: `cancel ${run.thread} ${run.id}`,
    title: t.runs.cancel,
    toasts: true,
    send: () => client.runs.cancel(run.thread, run.id).then(add),
    // The run goes on for a moment after the service has taken the cancel.
    done: () => setAsked(true),
  });
  if (hasEnded(run)) return null;
  const busy = cancelling.busy || asked;
  return (
    <Button small look="quiet" icon={<CircleStop />} needs="run" busy={busy} onClick={() => cancelling.submit()}>
      {t.runs.cancel}
    </Button>
  );
}
