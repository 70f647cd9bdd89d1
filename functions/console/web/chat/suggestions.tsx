/** Prompts that show the switch at work: each has the agent call one sub-agent twice. */
import { Link2, Sparkle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Attachment, Run } from '../../../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../../../shared/contract/offline-model.ts';
import { useTeam } from '../agents/names.ts';
import { useProviders, useTree } from '../agents/queries.ts';
import { Button } from '../ui/button.tsx';
import { useWords, type Words } from '../words/index.ts';
import type { Outbox } from './outbox.ts';

export function useIsOffline(agent: string | undefined): boolean {
  const found = useTree(agent).data?.agents.find(({ id }) => id === agent);
  const defaultModel = useProviders()?.defaultModel;
  return Boolean(found && !found.endpoint && (found.model ?? defaultModel) === OFFLINE_MODEL);
}

function promptFor({ suggestions: words }: Words, { id, name }: Attachment, isOffline: boolean): string {
  const { first, second } = words;
  const how = isOffline ? `/call ${id} ${first}\n/then\n/call ${id} ${second}` : words.plainly(first, second);
  return `${words.ask(name.replace(/\s+/g, ' '))}\n${how}`;
}

export function wasSuggested({ suggestions }: Words, run: Run | undefined): boolean {
  return Boolean(run?.kind === 'message' && run.prompt.includes(suggestions.second));
}

interface Props {
  outbox: Outbox;
  /** The modes that the conversation has shown already. */
  seen?: string[];
}

export function Suggestions({ outbox, seen = [] }: Props): ReactNode {
  const t = useWords();
  const isOffline = useIsOffline(outbox.agent);
  const agents = useTree(outbox.agent).data?.agents ?? [];
  const isEndpoint = (agent: string): boolean => agents.some(({ id, endpoint }) => id === agent && endpoint);
  // A model says what it remembers, which an endpoint may not, and an approval would hold the call up.
  const drawbacks = ({ target, approval }: Attachment): number =>
    Number(isEndpoint(target)) + Number(Boolean(approval));
  const team = useTeam(outbox.agent).toSorted((a, b) => drawbacks(a) - drawbacks(b));
  const modes = (['shared', 'isolated'] as const).filter((mode) => !seen.includes(mode));
  const chosen = modes.flatMap((mode) => team.find(({ sessionMode }) => sessionMode === mode) ?? []);
  if (chosen.length === 0 || isEndpoint(outbox.agent)) return null;
  return (
    <fieldset className="suggestions" aria-label={t.suggestions.label}>
      {chosen.map((attachment) => (
        <Button
          key={attachment.id}
          small
          icon={attachment.sessionMode === 'shared' ? <Link2 /> : <Sparkle />}
          title={t.suggestions.ask(attachment.name)}
          needs="run"
          busy={outbox.busy}
          onClick={() => outbox.suggest(promptFor(t, attachment, isOffline))}
        >
          {t.suggestions.title[attachment.sessionMode]}
        </Button>
      ))}
    </fieldset>
  );
}
