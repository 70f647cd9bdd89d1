import type { ReactNode } from 'react';
import { Check, toggled } from '../ui/field.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { useAgents } from './queries.ts';

/** A checkbox for each agent, and for each chosen id whose agent has gone, so that a save drops none unasked. */
export function AgentChecks({ value, onValue }: { value: string[]; onValue(ids: string[]): void }): ReactNode {
  const { data: agents = [], error } = useAgents();
  const gone = value.filter((id) => !agents.some((agent) => agent.id === id));
  return (
    <div className="check-list">
      <ErrorNotice error={error} />
      {[...agents, ...gone.map((id) => ({ id, name: id }))].map(({ id, name }) => (
        <Check
          key={id}
          name="agents"
          label={name}
          checked={value.includes(id)}
          onValue={(on) => onValue(toggled(value, id, on))}
        />
      ))}
    </div>
  );
}
