import { Link2, Sparkle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Receipt, Run } from '../../../../shared/client/index.ts';
import { useWords, type Words } from '../words/index.ts';
import { useThreadRuns } from './thread-runs.ts';

/** A shared session under an isolated call lasts only as long as that call. */
function isUnderIsolated(runs: Run[], id: string): boolean {
  const parentRun = runs.find((run) => run.id === id)?.parentRun;
  const parent = runs.find((run) => run.id === parentRun);
  return parent !== undefined && (parent.session.mode === 'isolated' || isUnderIsolated(runs, parent.id));
}

function inWords({ receipt: words }: Words, receipt: Receipt): string {
  const { reason, turnsSent, turnsSummarized, turnsOmitted } = receipt;
  if (reason !== 'resumed') return (reason && words.fresh[reason]) ?? words.fresh.other;
  const notes = [turnsSummarized && words.summarized(turnsSummarized), turnsOmitted && words.omitted(turnsOmitted)];
  return [words.continued((turnsSent ?? 0) + (turnsSummarized ?? 0)), ...notes].filter(Boolean).join(', ');
}

/** What a run remembered, and why. A run that has not started has nothing to say yet. */
export function ReceiptLine({ run, receipt }: { run: string; receipt: Receipt }): ReactNode {
  const t = useWords();
  const { runs } = useThreadRuns();
  const isShortLived = receipt.reason === 'first_call' && isUnderIsolated(runs, run);
  return (
    receipt.reason && (
      <span className="badge receipt" data-tone={receipt.resumed ? 'accent' : undefined}>
        {receipt.resumed ? <Link2 /> : <Sparkle />}
        {isShortLived ? t.receipt.underIsolated : inWords(t, receipt)}
      </span>
    )
  );
}
