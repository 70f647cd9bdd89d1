import type { ReactNode } from 'react';
import type { AnswerInput, PendingCall, Run, TimelineEntry } from '../../../../shared/client/index.ts';
import { callKey, visibleJson } from '../../../../shared/contract/waiting-note.ts';
import { useNames } from '../agents/names.ts';
import { codeOf, useAccess } from '../app/access.ts';
import { useDraft } from '../forms/drafts.ts';
import { useSubmit } from '../forms/submit.ts';
import { Button } from '../ui/button.tsx';
import { TextArea, TextField } from '../ui/field.tsx';
import { ErrorNotice, Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { explain, useWords } from '../words/index.ts';
import { useRun, useThreadRuns } from './thread-runs.ts';

function Asker({ run }: { run: Run }): ReactNode {
  return <span className="faint">{useWords().pending.from(useNames(run).skill)}</span>;
}

/** `shownIn` is the run whose card this stands in, which may be above the one that made the call. */
function Question({ call, shownIn }: { call: PendingCall; shownIn: string }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { thread, query } = useThreadRuns();
  const asker = useRun(call.run === shownIn ? undefined : call.run);
  const isApproval = call.kind === 'approval';
  const isShown = call.input !== null;
  const title = isApproval ? t.pending.approval(call.name) : t.pending.result(call.name);
  const name = `answer ${thread} ${callKey(call)}`;
  const draft = useDraft(name, { text: '' });
  const { text } = draft.values;

  async function send(answer: AnswerInput): Promise<void> {
    try {
      await client.runs.answer(thread, call, answer);
    } catch (error) {
      if (!['call_answered', 'call_closed'].includes(codeOf(error) ?? '')) throw error;
      // The form is about to go, and would take its message with it.
      toast(explain(t, error as Error), 'danger');
    }
    await query.refetch();
  }
  const answering = useSubmit({ name, title, draft, send: (_, answer: AnswerInput) => send(answer) });
  const button = (label: string, answer: AnswerInput, look?: 'primary'): ReactNode => (
    <Button look={look} needs="run" busy={answering.busy} onClick={() => answering.submit(answer)}>
      {label}
    </Button>
  );
  const field = { value: text, onValue: (next: string) => draft.change({ text: next }) };
  return (
    <fieldset className="pending" aria-label={title}>
      <div className="row wrap spread">
        <strong>{title}</strong>
        {asker && <Asker run={asker} />}
      </div>
      {isShown ? <pre className="plain code">{visibleJson(call.input, 2)}</pre> : <Notice>{t.pending.notShown}</Notice>}
      {isApproval ? (
        <TextField label={t.pending.reason} maxLength={4096} {...field} />
      ) : (
        <TextArea label={t.pending.answer} rows={2} {...field} />
      )}
      <ErrorNotice error={answering.error} />
      <div className="row wrap">
        {isApproval && isShown && button(t.pending.approve, { approve: true }, 'primary')}
        {isApproval && button(t.pending.deny, { approve: false, reason: text || undefined })}
        {!isApproval && button(t.pending.send, { output: text }, 'primary')}
        <span className="faint last">{t.pending.expires(t.format.when(call.expiresAt))}</span>
      </div>
    </fieldset>
  );
}

function childrenIn(entry: TimelineEntry): (string | undefined)[] {
  if (entry.type === 'step') return entry.toolCalls.map(({ childRun }) => childRun);
  return entry.type === 'answered' ? [entry.childRun] : [];
}

/**
 * The calls that wait in a run or under it. Each has one form, in the innermost card on show, so those are left out
 * that belong to the card of a sub-agent in `entries`.
 */
export function PendingCalls({ run, entries = [] }: { run: Run; entries?: TimelineEntry[] }): ReactNode {
  const { runs } = useThreadRuns();
  if (run.pending.length === 0) return null;
  const children = new Set(entries.flatMap(childrenIn));
  const below = new Set(runs.flatMap(({ id, pending }) => (children.has(id) ? pending.map(callKey) : [])));
  // A parent learns of an answer a moment after the sub-agent that asked.
  const isOpen = (call: PendingCall): boolean =>
    runs.find(({ id }) => id === call.run)?.pending.some(({ callId }) => callId === call.callId) ?? true;
  return run.pending
    .filter((call) => !below.has(callKey(call)) && isOpen(call))
    .map((call) => <Question key={callKey(call)} call={call} shownIn={run.id} />);
}
