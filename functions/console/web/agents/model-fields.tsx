import { type ReactNode, useId } from 'react';
import type { Agent, AgentInput } from '../../../../shared/client/index.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { OFFLINE_MODEL } from '../../../../shared/contract/offline-model.ts';
import type { Draft } from '../forms/drafts.ts';
import { jsonText, listIn, objectIn } from '../forms/typed.ts';
import { Select, TextArea, TextField } from '../ui/field.tsx';
import { More } from '../ui/more.tsx';
import { useWords, type Words } from '../words/index.ts';
import { useProviders } from './queries.ts';

const SETTINGS = ['fallbackModels', 'temperature', 'reasoningEffort', 'outputSchema'] as const;

export type ModelValues = Record<'model' | (typeof SETTINGS)[number], string>;
type Fields = Pick<Draft<ModelValues>, 'values' | 'changed' | 'change'>;

export function modelValues(agent: Agent): ModelValues {
  return {
    model: agent.model ?? '',
    fallbackModels: agent.fallbackModels.join(', '),
    temperature: String(agent.temperature ?? ''),
    reasoningEffort: agent.reasoningEffort ?? '',
    outputSchema: jsonText(agent.outputSchema),
  };
}

/** A field that was emptied goes back to its default. */
export function modelPatch(t: Words, changed: Partial<ModelValues>): AgentInput {
  function read<Value>(field: keyof ModelValues, parse: (text: string) => Value): Value | null | undefined {
    const text = changed[field];
    if (text === undefined) return undefined;
    return text.trim() ? parse(text) : null;
  }
  return {
    model: read('model', (text) => text.trim()),
    fallbackModels: read('fallbackModels', listIn),
    temperature: read('temperature', Number),
    reasoningEffort: read('reasoningEffort', (text) => text as Agent['reasoningEffort']),
    outputSchema: read('outputSchema', (text) => objectIn(t, 'outputSchema', text)),
  };
}

export function ModelField({ values, change }: Fields): ReactNode {
  const t = useWords();
  const list = useId();
  const { providers = [], defaultModel = '', allowedModels } = useProviders() ?? {};
  const prefixes = providers.map(({ id }) => (id === 'offline' ? OFFLINE_MODEL : `${id}/`));
  const suggestions = new Set([defaultModel, ...(allowedModels?.map((rule) => rule.replace(/\*$/, '')) ?? prefixes)]);
  const offline = (values.model || defaultModel) === OFFLINE_MODEL;
  return (
    <>
      <TextField
        name="model"
        label={t.agents.model}
        hint={`${t.agents.modelHint(providers.map(({ id }) => id).join(', '))} ${offline ? t.agents.offline : ''}`}
        rule={t.models.rule}
        list={list}
        placeholder={`${t.agents.defaultModel} (${defaultModel})`}
        spellCheck={false}
        autoCapitalize="off"
        value={values.model}
        onValue={(model) => change({ model })}
      />
      <datalist id={list}>
        {[...suggestions].map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
    </>
  );
}

function Tuning({ values, change }: Fields): ReactNode {
  const t = useWords();
  return (
    <>
      <TextField
        name="fallbackModels"
        label={t.models.fallbackModels}
        hint={t.models.fallbacksHint(LIMITS.fallbackModels)}
        rule={t.models.rule}
        spellCheck={false}
        autoCapitalize="off"
        value={values.fallbackModels}
        onValue={(fallbackModels) => change({ fallbackModels })}
      />
      <div className="field-grid">
        <TextField
          name="temperature"
          label={t.models.temperature}
          hint={t.models.temperatureHint}
          type="number"
          min={0}
          max={2}
          step="any"
          placeholder={t.models.ownDefault}
          value={values.temperature}
          onValue={(temperature) => change({ temperature })}
        />
        <Select
          name="reasoningEffort"
          label={t.models.reasoningEffort}
          hint={t.models.effortHint}
          value={values.reasoningEffort}
          onValue={(reasoningEffort) => change({ reasoningEffort })}
        >
          <option value="">{t.models.ownDefault}</option>
          {Object.entries(t.models.efforts).map(([effort, label]) => (
            <option key={effort} value={effort}>
              {label}
            </option>
          ))}
        </Select>
      </div>
    </>
  );
}

/** An endpoint agent has no model to tune, but its answers may have a schema. */
export function AdvancedFields({ endpoint, ...fields }: Fields & { endpoint: boolean }): ReactNode {
  const t = useWords();
  const { values, changed, change } = fields;
  const set = SETTINGS.filter((field) => values[field]).map((field) => t.models[field]);
  const summary = set.length > 0 ? t.models.inUse(set.join(', ')) : t.models.noneSet;
  return (
    <More title={t.models.advanced} summary={summary} edited={SETTINGS.some((field) => field in changed)}>
      {!endpoint && <Tuning {...fields} />}
      <TextArea
        name="outputSchema"
        label={t.models.outputSchema}
        hint={t.models.schemaHint}
        className="mono"
        rows={6}
        spellCheck={false}
        placeholder={'{ "type": "object", "properties": { "total": { "type": "number" } } }'}
        value={values.outputSchema}
        onValue={(outputSchema) => change({ outputSchema })}
      />
    </More>
  );
}
