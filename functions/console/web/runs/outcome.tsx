import { Link2, Sparkle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Receipt, Run, RunError } from '../../../../shared/client/index.ts';
import { Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Warnings } from './warnings.tsx';

/** The text for a code that a later release of the service may have added. */
export function wordsFor(words: Record<string, string>, code: string | null): string | undefined {
  return Object.entries(words).find(([known]) => known === code)?.[1];
}

function Failure({ code, detail }: RunError): ReactNode {
  const t = useWords();
  return (
    <Notice tone="danger">
      <strong>{t.runs.failed}</strong> {wordsFor(t.failures, code)}
      <details className="technical">
        <summary>{t.runs.inEnglish}</summary>
        <p lang="en">
          <code>{code}</code> {detail}
        </p>
      </details>
    </Notice>
  );
}

/** Why a run that is at work writes nothing. */
function Retrying({ code, since }: NonNullable<Run['retrying']>): ReactNode {
  const t = useWords();
  const cause = code === 'model_throttled' ? t.retrying.throttled : t.retrying.down;
  return <Notice tone="warning">{`${cause(t.format.when(since))} ${t.retrying.goesOn}`}</Notice>;
}

interface Props extends Pick<Run, 'status' | 'stopReason' | 'error' | 'warnings' | 'output' | 'retrying' | 'rewound'> {
  receipt: Receipt;
  hasFiles: boolean;
}

/** What a run went without, why it did not complete, and whether it is remembered all the same. */
export function Outcome(run: Props): ReactNode {
  const t = useWords();
  const { status, stopReason, error, warnings, output, retrying, receipt } = run;
  const isUnfinished = status !== 'completed' && receipt.remembered !== null;
  return (
    <>
      {status === 'completed' && !output?.trim() && !run.hasFiles && <p className="aside">{t.runs.emptyReply}</p>}
      {warnings.length > 0 && (
        <Notice tone="warning">
          <strong>{t.runs.warnings(warnings.length)}</strong>
          <Warnings warnings={warnings} />
        </Notice>
      )}
      {retrying && <Retrying {...retrying} />}
      {error && <Failure {...error} />}
      {status === 'incomplete' && (
        <Notice tone="warning">{t.runs.cutShort(wordsFor(t.limits.names, stopReason) ?? stopReason ?? '')}</Notice>
      )}
      {/* An isolated call is never remembered, and its receipt says so. */}
      {isUnfinished && receipt.mode !== 'isolated' && !run.rewound && (
        <p className="aside">
          {receipt.remembered ? <Link2 /> : <Sparkle />}
          {receipt.remembered ? t.runs.remembered : t.runs.forgotten}
        </p>
      )}
    </>
  );
}
