import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, AgentInput } from '../../../../shared/client/index.ts';
import { useDraft } from '../forms/drafts.ts';
import { TextArea, TextField } from '../ui/field.tsx';
import { Opener } from '../ui/opener.tsx';
import { Heading } from '../ui/page.tsx';
import { useWords } from '../words/index.ts';
import { AgentForm } from './agent-form.tsx';
import { DeleteAgentDialog } from './delete-agent-dialog.tsx';
import { AdvancedFields, ModelField, type ModelValues, modelPatch, modelValues } from './model-fields.tsx';
import { TargetFields, type TargetValues, targetInput, targetValues } from './target-fields.tsx';

type Values = Pick<Agent, 'name' | 'instructions'> & ModelValues & TargetValues;

function valuesOf(agent: Agent): Values {
  const { name, instructions, endpoint } = agent;
  return { name, instructions, ...modelValues(agent), ...targetValues(endpoint?.url) };
}

export function Instruction({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const draft = useDraft('instruction', valuesOf(agent), { of: agent, unstored: ['headers'] });
  const { values, changed, change } = draft;
  const [version, setVersion] = useState(agent.version);

  function patchOf(now: Agent): AgentInput {
    const retargeted = 'url' in changed || values.headersSince > 0;
    return {
      name: changed.name?.trim(),
      instructions: changed.instructions,
      ...modelPatch(t, changed),
      endpoint: retargeted ? targetInput(t, 'endpoint', { ...valuesOf(now), ...changed }) : undefined,
    };
  }

  return (
    <div className="sheet stack">
      <Heading title={t.tabs.instruction} lead={agent.endpoint ? t.agents.endpointLead : t.agents.instructionLead} />
      <AgentForm
        agent={agent}
        name="instruction"
        draft={draft}
        valuesOf={valuesOf}
        patchOf={patchOf}
        headersSince={values.headersSince}
        onSaved={(saved) => setVersion(saved.version)}
      >
        <TextField
          name="name"
          label={t.agents.name}
          required
          maxLength={200}
          value={values.name}
          onValue={(name) => change({ name })}
        />
        {agent.endpoint ? (
          <TargetFields under="endpoint" stored={agent.endpoint.headerNames} version={version} {...draft} />
        ) : (
          <>
            <TextArea
              name="instructions"
              label={t.agents.instructions}
              hint={t.agents.instructionsHint}
              rows={8}
              value={values.instructions}
              onValue={(instructions) => change({ instructions })}
            />
            <ModelField {...draft} />
          </>
        )}
        <AdvancedFields endpoint={agent.endpoint !== null} {...draft} />
      </AgentForm>
      <div className="surface padded row wrap">
        <p className="grow roomy-text muted">{t.agents.deleteText}</p>
        <Opener
          className="destructive"
          icon={<Trash2 />}
          needs="configure"
          dialog={(close) => <DeleteAgentDialog agent={agent} onClose={close} />}
        >
          {t.agents.delete}
        </Opener>
      </div>
    </div>
  );
}
