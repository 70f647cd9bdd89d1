import { type ReactNode, useEffect, useState } from 'react';
import { useAgents } from '../agents/queries.ts';
import { go, usePlace } from '../app/place.ts';
import { Button } from '../ui/button.tsx';
import { Select, TextField } from '../ui/field.tsx';
import { useWords } from '../words/index.ts';

/** The owner is applied on Enter or on leaving the field, so that half a name makes no entry in the history. */
function OwnerFilter(): ReactNode {
  const t = useWords();
  const place = usePlace();
  const [text, setText] = useState(place.owner ?? '');
  useEffect(() => setText(place.owner ?? ''), [place.owner]);
  const apply = (): void => {
    if (text.trim() !== (place.owner ?? '')) go({ ...place, owner: text.trim() });
  };
  return (
    <TextField
      label={t.activity.groups.owner}
      placeholder={t.activity.anyOwner}
      autoCapitalize="off"
      spellCheck={false}
      enterKeyHint="search"
      value={text}
      onValue={setText}
      onBlur={apply}
      onKeyDown={({ key }) => key === 'Enter' && apply()}
    />
  );
}

/** The filters that runs and usage share, after a view's own. All of them live in the address. */
export function Filters({ children }: { children: ReactNode }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const { of = '', owner, status } = place;
  const agents = useAgents().data ?? [];
  return (
    <search className="activity-filters">
      {children}
      <Select label={t.activity.groups.agent} value={of} onValue={(id) => go({ ...place, of: id })}>
        <option value="">{t.activity.anyAgent}</option>
        {/* A deleted agent still has runs and usage. */}
        {of && !agents.some(({ id }) => id === of) && <option>{of}</option>}
        {agents.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
      <OwnerFilter />
      {(of || owner || status) && (
        <Button look="quiet" onClick={() => go({ ...place, of: '', owner: '', status: '' })}>
          {t.activity.clear}
        </Button>
      )}
    </search>
  );
}

/** An agent's name, or its id if it has been deleted. */
export function useAgentName(): (id: string) => string {
  const agents = useAgents().data;
  return (id) => agents?.find((agent) => agent.id === id)?.name ?? id;
}
