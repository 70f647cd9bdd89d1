import { type ReactNode, useState } from 'react';
import { nameIn, useTeam } from '../agents/names.ts';
import { useTree } from '../agents/queries.ts';
import { useWords } from '../words/index.ts';

function itemOf(agent: string, thread = ''): string {
  return `subthread.to ${agent} ${thread}`;
}

/** Hands the choice that was made for a first message to the thread that it has created. */
export function moveRecipient(agent: string, thread: string): void {
  sessionStorage.setItem(itemOf(agent, thread), sessionStorage.getItem(itemOf(agent)) ?? '');
  sessionStorage.removeItem(itemOf(agent));
}

/**
 * The attachment that the user has chosen to write to, or '' for the agent. It lasts as long as the browser's tab.
 * A new conversation has no `thread` yet.
 */
export function useRecipient(agent: string, thread?: string): [string, (attachment: string) => void] {
  const [chosen, setChosen] = useState(() => sessionStorage.getItem(itemOf(agent, thread)) ?? '');
  function choose(attachment: string): void {
    sessionStorage.setItem(itemOf(agent, thread), attachment);
    setChosen(attachment);
  }
  return [chosen, choose];
}

interface Props {
  agent: string;
  value: string;
  onValue(attachment: string): void;
}

export function RecipientSelect({ agent, value, onValue }: Props): ReactNode {
  const t = useWords();
  const tree = useTree(agent).data;
  const team = useTeam(agent);
  // A sub-agent that has been detached stays chosen, so that a message for it does not go to someone else.
  const isUnknown = value && !team.some(({ id }) => id === value);
  if (team.length === 0 && !value) return null;
  return (
    <label className="recipient">
      <span className="faint">{t.chat.sendTo}</span>
      <select value={value} onChange={({ target }) => onValue(target.value)}>
        <option value="">{nameIn(tree, agent)}</option>
        <optgroup label={t.chat.directly}>
          {team.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
          {isUnknown && <option value={value}>{tree ? t.chat.detached(value) : value}</option>}
        </optgroup>
      </select>
    </label>
  );
}
