/** The buttons that take a top-level run back, do it again, or go on from it in another conversation. */
import { useQueryClient } from '@tanstack/react-query';
import { GitBranch, Pencil, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasEnded, type Run, type Thread } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { go, linkTo, usePlace, withThread } from '../app/place.ts';
import { randomId } from '../app/random-id.ts';
import { useSubmit } from '../forms/submit.ts';
import { useThreadRuns } from '../runs/thread-runs.ts';
import { Button } from '../ui/button.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import type { Outbox } from './outbox.ts';

const TITLE_CHARACTERS = 200;

export interface RedoProps {
  run: Run;
  /** The next top-level run that is not undone. */
  next?: Run;
  outbox: Outbox;
}

/** The service rewinds only a thread that is at rest. A prompt that was cut to fit the list must not be sent so. */
function useMayUndo(run: Run): boolean {
  return useThreadRuns().runs.every(hasEnded) && !run.rewound && !run.truncated?.includes('prompt');
}

export function EditButton({ run, outbox }: RedoProps): ReactNode {
  const t = useWords();
  const props = { disabled: outbox.busy || Boolean(outbox.message.original), onClick: () => outbox.edit(run) };
  return useMayUndo(run) && <Button small look="quiet" icon={<Pencil />} label={t.redo.edit} needs="run" {...props} />;
}

/** The newest run is undone and done again. An earlier one that did not complete is sent anew, which undoes nothing. */
export function RepeatButton({ run, next, outbox }: RedoProps): ReactNode {
  const t = useWords();
  const undo = useMayUndo(run) && !next;
  const isCompleted = run.status === 'completed';
  if (!hasEnded(run) || run.rewound || run.truncated?.includes('prompt') || (isCompleted && !undo)) return null;
  const props = {
    small: true,
    icon: <RefreshCw />,
    busy: outbox.busy,
    disabled: Boolean(outbox.message.original),
    onClick: () => outbox.repeat(run, { undo }),
  };
  if (isCompleted) return <Button look="quiet" label={t.redo.regenerate} needs="run" {...props} />;
  return (
    <Button needs="run" {...props}>
      {undo ? t.redo.retry : t.redo.again}
    </Button>
  );
}

/** Opens a new conversation that remembers all up to and including `run`. */
export function BranchButton({ run, next }: RedoProps): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  const place = usePlace();
  const branching = useSubmit({
    name: `branch ${run.thread} ${run.id}`,
    title: t.redo.branch,
    toasts: true,
    async send(attempt) {
      const idempotencyKey = attempt.once('key', randomId);
      const branch = await client.threads.fork(run.thread, { before: next?.id }, { idempotencyKey });
      const source = queries.getQueryData<Thread>(['thread', run.thread, 'self']);
      const title = t.redo.branchTitle([...(source?.title || run.thread)].slice(0, TITLE_CHARACTERS).join(''));
      return client.threads.put(branch.id, { title }).catch(() => branch);
    },
    done({ id }, here) {
      queries.invalidateQueries({ queryKey: ['threads'] });
      const branch = withThread(place, id);
      if (!here) return toast(t.redo.branchReady, 'success', linkTo(branch));
      go(branch);
      toast(t.redo.branched);
    },
  });
  return (
    useMayUndo(run) && (
      <Button
        small
        look="quiet"
        icon={<GitBranch />}
        label={t.redo.branch}
        needs="run"
        busy={branching.busy}
        onClick={() => branching.submit()}
      />
    )
  );
}
