import { X } from 'lucide-react';
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import type { Attempt } from '../forms/attempt.ts';
import type { Draft } from '../forms/drafts.ts';
import { Conflict } from '../forms/errors.ts';
import { Form, FormError, LostNotice } from '../forms/form.tsx';
import { type SubmitOptions, useSubmit } from '../forms/submit.ts';
import { useWords } from '../words/index.ts';
import { Button } from './button.tsx';
import { keepFocus } from './focus.ts';
import { Notice } from './states.tsx';
import { toast } from './toasts.tsx';

interface Props {
  title: string;
  lead?: string;
  shape?: 'wide' | 'drawer';
  onClose(): void;
  children?: ReactNode;
}

/** Open for as long as it is rendered. The browser traps the focus, and gives it back on closing. */
export function Dialog({ title, lead, shape, onClose, children }: Props): ReactNode {
  const t = useWords();
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('[data-first], form :is(input, textarea, select):enabled')?.focus();
    return () => {
      dialog?.close();
      keepFocus();
    };
  }, []);
  return (
    // A form is not closed by a stray click beside it, which would lose what was typed.
    <dialog ref={ref} className={shape} aria-labelledby={id} closedby={shape && 'any'} onClose={onClose}>
      <div className="dialog-head">
        <div className="grow">
          <h2 id={id}>{title}</h2>
          {lead && <p className="muted">{lead}</p>}
        </div>
        <Button look="quiet" icon={<X />} label={t.common.close} onClick={onClose} />
      </div>
      <div className="dialog-body">{children}</div>
    </dialog>
  );
}

interface FormProps<Result> extends Props, Pick<SubmitOptions<void, Result>, 'name' | 'done'> {
  /** The label of the button that submits. */
  action: string;
  danger?: boolean;
  /** Kept when the dialog is closed, and discarded by Cancel or a success. */
  draft?: Pick<Draft<object>, 'dirty' | 'lost' | 'discard' | 'settle'>;
  /** Why it cannot be submitted is on show, so it has no button for that. */
  blocked?: boolean;
  /** The dialog closes when this resolves, and shows the error when it rejects. It must be safe to repeat. */
  submit(attempt: Attempt): Promise<Result>;
}

export function FormDialog<Result>(props: FormProps<Result>): ReactNode {
  const { name, action, danger, draft, blocked, submit, done, children, ...dialog } = props;
  const t = useWords();
  const [restored] = useState(draft?.dirty);
  const sending = useSubmit({
    name,
    title: dialog.title,
    draft,
    send: submit,
    done(result: Result, here) {
      if (here) dialog.onClose();
      if (done) done(result, here);
      else if (!here) toast(t.problems.about(dialog.title, t.common.done));
    },
  });
  function cancel(): void {
    // What is on its way cannot be called back, and its text is needed if it fails.
    if (!sending.busy) draft?.discard();
    dialog.onClose();
  }
  return (
    <Dialog {...dialog}>
      <Form className="stack" submission={sending} onSubmit={sending.submit}>
        {restored && draft?.dirty && <Notice>{t.drafts.restored}</Notice>}
        <LostNotice draft={draft} />
        {children}
        <div className="dialog-foot">
          <FormError />
          <div className="row end wrap">
            <Button onClick={cancel}>{sending.busy ? t.common.hide : t.common.cancel}</Button>
            {!blocked && (
              <Button type="submit" look={danger ? 'danger' : 'primary'} busy={sending.busy}>
                {sending.error instanceof Conflict ? t.problems.replace : action}
              </Button>
            )}
          </div>
        </div>
      </Form>
    </Dialog>
  );
}
