import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { AnswerInput, PendingCall, Run } from '../../../../shared/client/index.ts';
import { callKey, visibleJson } from '../../../../shared/contract/waiting-note.ts';
import { useAccess } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { TextArea, TextField } from '../ui/field.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { useThreadRuns } from './thread-runs.ts';

function Question({ thread, call }: { thread: string; call: PendingCall }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { query } = useThreadRuns();
  const [text, setText] = useState('');
  const answering = useMutation({
    mutationFn: (answer: AnswerInput) => client.runs.answer(thread, call, answer),
    onSuccess: () => query.refetch(),
  });
  const isApproval = call.kind === 'approval';
  const title = isApproval ? t.pending.approval(call.name) : t.pending.result(call.name);
  const button = (label: string, answer: AnswerInput, look?: 'primary'): ReactNode => (
    <Button
      small
      look={look}
      needs="run"
      busy={answering.isPending || answering.isSuccess}
      onClick={() => answering.mutate(answer)}
    >
      {label}
    </Button>
  );
  return (
    <fieldset className="surface stack pending" aria-label={title}>
      <strong>{title}</strong>
      <pre>{visibleJson(call.input, 2)}</pre>
      {isApproval ? (
        <TextField label={t.pending.reason} maxLength={4096} value={text} onValue={setText} />
      ) : (
        <TextArea label={t.pending.answer} rows={2} value={text} onValue={setText} />
      )}
      <ErrorNotice error={answering.error} />
      <div className="row wrap">
        {isApproval && button(t.pending.approve, { approve: true }, 'primary')}
        {isApproval && button(t.pending.deny, { approve: false, reason: text || undefined })}
        {!isApproval && button(t.pending.send, { output: text }, 'primary')}
        <span className="faint">{t.pending.expires(t.format.exactly(call.expiresAt))}</span>
      </div>
    </fieldset>
  );
}

/** The calls that wait anywhere in a tree are answered on its top-level run, so each has one form. */
export function PendingCalls({ run }: { run: Run }): ReactNode {
  if (run.parentRun) return null;
  return run.pending.map((call) => <Question key={callKey(call)} thread={run.thread} call={call} />);
}
