import type { ReactNode } from 'react';
import type { Agent, AgentInput } from '../../../../shared/client/index.ts';
import { useRefusal } from '../app/access.ts';
import type { Draft } from '../forms/drafts.ts';
import { Conflict } from '../forms/errors.ts';
import { Form, FormError, LostNotice } from '../forms/form.tsx';
import { clashes } from '../forms/merge.ts';
import { useSubmit } from '../forms/submit.ts';
import { Button } from '../ui/button.tsx';
import { keepFocus } from '../ui/focus.ts';
import { ScopeNotice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { useSaveAgent } from './save-agent.ts';

interface Props<Values> {
  agent: Agent;
  /** Tells this form from the agent's others. */
  name: string;
  draft: Draft<Values>;
  valuesOf(agent: Agent): Values;
  /** The patch for the fields that were edited. */
  patchOf(now: Agent): AgentInput;
  headersSince?: number;
  onSaved?(agent: Agent): void;
  children: ReactNode;
}

/** Edits some of an agent's fields, and leaves all others as they are. */
export function AgentForm<Values extends object>(props: Props<Values>): ReactNode {
  const { agent, name, draft, valuesOf, patchOf, headersSince, onSaved, children } = props;
  const t = useWords();
  const save = useSaveAgent();
  const refusal = useRefusal('configure');
  const saving = useSubmit({
    name: `${name} of ${agent.id}`,
    title: agent.name,
    draft,
    send: (attempt) =>
      save(agent, attempt, { conflicts: (now) => clashes(draft, valuesOf(now)), patchOf, headersSince }),
    done(saved: Agent, here) {
      onSaved?.(saved);
      toast(here ? t.agents.saved : t.problems.about(saved.name, t.agents.saved));
    },
  });
  function discard(): void {
    draft.discard();
    saving.reset();
    keepFocus();
  }

  return (
    <Form className="stack" submission={saving} onSubmit={() => draft.dirty && saving.submit()}>
      <ScopeNotice needs="configure" />
      <LostNotice draft={draft} />
      <div className="surface">
        <fieldset className="stack padded" disabled={Boolean(refusal)}>
          {children}
        </fieldset>
        <div className="form-foot" data-idle={!draft.dirty}>
          <FormError />
          <div className="row end wrap">
            <span className="grow muted">{draft.dirty && t.agents.unsaved}</span>
            {draft.dirty && <Button onClick={discard}>{t.agents.discard}</Button>}
            <Button type="submit" look="primary" needs="configure" idle={!draft.dirty} busy={saving.busy}>
              {saving.error instanceof Conflict ? t.problems.replace : t.common.save}
            </Button>
          </div>
        </div>
      </div>
    </Form>
  );
}
