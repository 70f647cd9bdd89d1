import { Trash2 } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import type { Agent, AgentInput } from '../../../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../../../shared/contract/agents.ts';
import { TextArea, TextField } from '../ui/field.tsx';
import { Opener } from '../ui/opener.tsx';
import { Heading } from '../ui/page.tsx';
import { useWords } from '../words/index.ts';
import { AgentForm } from './agent-form.tsx';
import { DeleteAgentDialog } from './delete-agent-dialog.tsx';
import { useProviders } from './queries.ts';
import { type TargetDraft, TargetFields, targetInput } from './target-fields.tsx';

interface Values {
  name: string;
  instructions: string;
  model: string;
  target: TargetDraft;
}

function valuesOf({ name, instructions, model, endpoint }: Agent): Values {
  return { name, instructions, model: model ?? '', target: { url: endpoint?.url ?? '', headers: '' } };
}

function ModelField({ value, onValue }: { value: string; onValue(model: string): void }): ReactNode {
  const t = useWords();
  const list = useId();
  const { providers = [], defaultModel = '', allowedModels } = useProviders() ?? {};
  const prefixes = providers.map(({ id }) => (id === 'offline' ? OFFLINE_MODEL : `${id}/`));
  const suggestions = new Set([defaultModel, ...(allowedModels?.map((rule) => rule.replace(/\*$/, '')) ?? prefixes)]);
  const offline = (value || defaultModel) === OFFLINE_MODEL;
  return (
    <>
      <TextField
        label={t.agents.model}
        hint={`${t.agents.modelHint(providers.map(({ id }) => id).join(', '))} ${offline ? t.agents.offline : ''}`}
        list={list}
        placeholder={`${t.agents.defaultModel} (${defaultModel})`}
        spellCheck={false}
        value={value}
        onValue={onValue}
      />
      <datalist id={list}>
        {[...suggestions].map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
    </>
  );
}

export function Instruction({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const patchOf = ({ target, model, ...texts }: Partial<Values>): AgentInput => ({
    ...texts,
    ...(model !== undefined && { model: model.trim() || null }),
    ...(target && { endpoint: targetInput(t, target) }),
  });
  return (
    <div className="sheet stack">
      <Heading title={t.tabs.instruction} lead={agent.endpoint ? t.agents.endpointLead : t.agents.instructionLead} />
      <AgentForm agent={agent} name="instruction" valuesOf={valuesOf} patchOf={patchOf}>
        {(values, change) => (
          <>
            <TextField
              label={t.agents.name}
              required
              maxLength={200}
              value={values.name}
              onValue={(name) => change({ name })}
            />
            {agent.endpoint ? (
              <TargetFields
                stored={agent.endpoint.headerNames}
                value={values.target}
                onValue={(target) => change({ target })}
              />
            ) : (
              <>
                <TextArea
                  label={t.agents.instructions}
                  hint={t.agents.instructionsHint}
                  rows={8}
                  value={values.instructions}
                  onValue={(instructions) => change({ instructions })}
                />
                <ModelField value={values.model} onValue={(model) => change({ model })} />
              </>
            )}
          </>
        )}
      </AgentForm>
      <div className="surface padded row wrap">
        <p className="grow muted">{t.agents.deleteText}</p>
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
