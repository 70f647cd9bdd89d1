import type { ReactNode } from 'react';
import type { Agent } from '../../../../shared/client/index.ts';
import { agentPlace, go, linkTo } from '../app/place.ts';
import type { Attempt } from '../forms/attempt.ts';
import { useDraft } from '../forms/drafts.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select, TextArea, TextField } from '../ui/field.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { deriveId } from './derive-id.ts';
import { useAgents, useWrite } from './queries.ts';
import { useCreateAgent } from './save-agent.ts';
import { TargetFields, targetInput, targetValues } from './target-fields.tsx';

const BLANK = { name: '', kind: 'model', instructions: '', ...targetValues() };

export function NewAgentDialog({ onClose }: { onClose(): void }): ReactNode {
  const t = useWords();
  const write = useWrite();
  const create = useCreateAgent();
  const draft = useDraft('new agent', BLANK, { unstored: ['headers'] });
  const { values, change } = draft;
  const name = values.name.trim();
  const id = deriveId(name, 'agent', useAgents().data?.map((agent) => agent.id) ?? []);

  function submit(attempt: Attempt): Promise<Agent> {
    const { kind, instructions } = values;
    const body = kind === 'model' ? { instructions } : { endpoint: targetInput(t, 'endpoint', values) };
    return write(create(attempt, { name, ...body }));
  }
  function done(agent: Agent, here: boolean): void {
    if (here) go(agentPlace(agent.id));
    else toast(t.agents.created(agent.name), 'success', linkTo(agentPlace(agent.id)));
  }

  return (
    <FormDialog
      name="new agent"
      title={t.agents.create}
      action={t.agents.createAction}
      draft={draft}
      submit={submit}
      done={done}
      onClose={onClose}
    >
      <TextField
        name="name"
        label={t.agents.name}
        hint={name ? t.common.derivedId(id) : t.agents.nameHint}
        required
        maxLength={200}
        value={values.name}
        onValue={(name) => change({ name })}
      />
      <Select label={t.agents.kind} value={values.kind} onValue={(kind) => change({ kind })}>
        <option value="model">{t.agents.kindModel}</option>
        <option value="endpoint">{t.agents.kindEndpoint}</option>
      </Select>
      {values.kind === 'model' ? (
        <TextArea
          name="instructions"
          label={t.agents.instructions}
          hint={t.agents.instructionsHint}
          rows={5}
          value={values.instructions}
          onValue={(instructions) => change({ instructions })}
        />
      ) : (
        <TargetFields under="endpoint" {...draft} />
      )}
    </FormDialog>
  );
}
