import type { ReactNode } from 'react';
import type { Agent, AgentInput } from '../../../../shared/client/index.ts';
import { AGENT_LIMITS, CONTEXT_TOKENS } from '../../../../shared/contract/limits.ts';
import { useDraft } from '../forms/drafts.ts';
import { TextField } from '../ui/field.tsx';
import { Heading } from '../ui/page.tsx';
import { useWords } from '../words/index.ts';
import { AgentForm } from './agent-form.tsx';

const RANGES = { ...AGENT_LIMITS, contextTokens: CONTEXT_TOKENS };
type Values = Record<keyof typeof RANGES, string>;

const GROUPS = [
  ['run', ['maxSteps', 'maxOutputTokens', 'timeoutSeconds', 'toolTimeoutSeconds', 'pendingSeconds']],
  ['tree', ['maxDepth', 'maxDelegations', 'maxTotalTokens']],
  ['memory', ['contextTokens']],
] as const;

function valuesOf({ limits, contextTokens }: Agent): Values {
  const numbers = Object.entries({ ...limits, contextTokens });
  return Object.fromEntries(numbers.map(([name, value]) => [name, String(value)])) as Values;
}

function patchOf({ contextTokens, ...rest }: Partial<Values>): AgentInput {
  const limits = Object.entries(rest).map(([name, value]) => [name, Number(value)]);
  return {
    ...(limits.length > 0 && { limits: Object.fromEntries(limits) }),
    ...(contextTokens && { contextTokens: Number(contextTokens) }),
  };
}

export function Limits({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const draft = useDraft('limits', valuesOf(agent), { of: agent });
  return (
    <div className="sheet stack">
      <Heading title={t.tabs.limits} lead={t.limits.lead} />
      <AgentForm agent={agent} name="limits" draft={draft} valuesOf={valuesOf} patchOf={() => patchOf(draft.changed)}>
        {GROUPS.map(([group, names]) => (
          <div key={group} className="field-grid limit-group">
            <h3>{t.limits.groups[group]}</h3>
            {names.map((name) => (
              <TextField
                key={name}
                name={name === 'contextTokens' ? name : `limits.${name}`}
                label={t.limits.names[name]}
                hint={t.limits.range(RANGES[name])}
                type="number"
                required
                min={RANGES[name].min}
                max={RANGES[name].max}
                value={draft.values[name]}
                onValue={(value) => draft.change({ [name]: value })}
              />
            ))}
          </div>
        ))}
      </AgentForm>
    </div>
  );
}
