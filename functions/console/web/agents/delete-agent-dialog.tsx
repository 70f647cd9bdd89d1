import { useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Agent, Run } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { go, linkTo } from '../app/place.ts';
import { ignoreGone } from '../forms/errors.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Loading, Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { Uses, useAttachments } from './uses.tsx';

const OPEN = ['running', 'waiting', 'queued'] as const;
const RUNS_SHOWN = 5;

/** Some of the conversations in which the agent has a run that has not ended, each with one such run. */
function useOpenRuns(agent: string): { runs: Run[]; isLoading: boolean } {
  const { client, me } = useAccess();
  const { data = [], isLoading } = useQuery({
    queryKey: ['open runs', agent],
    async queryFn({ signal }) {
      const pages = OPEN.map((status) => client.runs.search({ agent, status, limit: RUNS_SHOWN, signal }).page());
      return (await Promise.all(pages)).flatMap(({ items }) => items);
    },
    enabled: me.scopes.includes('read') || me.scopes.includes('run'),
    gcTime: 0,
  });
  return { runs: [...new Map(data.map((run) => [run.thread, run])).values()], isLoading };
}

export function DeleteAgentDialog({ agent, onClose }: { agent: Agent; onClose(): void }): ReactNode {
  const t = useWords();
  const { client, drafts } = useAccess();
  const queries = useQueryClient();
  const attachments = useAttachments();
  const uses = attachments.data?.filter(({ target }) => target === agent.id) ?? [];
  const open = useOpenRuns(agent.id);
  const looking = !attachments.isFetchedAfterMount || open.isLoading;

  async function submit(): Promise<void> {
    try {
      await ignoreGone(client.agents.delete(agent.id, { ifMatch: agent.etag }));
    } catch (error) {
      await queries.invalidateQueries({ queryKey: ['agents'] });
      throw error;
    }
  }
  function done(_: unknown, here: boolean): void {
    for (const [name, { of }] of drafts.all.get()) if (of?.id === agent.id) drafts.delete(name);
    if (here) go({ section: 'agents' });
    toast(t.agents.deleted(agent.name));
    queries.resetQueries({ queryKey: ['agents'] });
  }

  return (
    <FormDialog
      name={`delete ${agent.id}`}
      title={t.agents.deleteTitle(agent.name)}
      lead={t.agents.deleteText}
      action={t.agents.delete}
      danger
      blocked={looking || uses.length > 0}
      submit={submit}
      done={done}
      onClose={onClose}
    >
      {looking && <Loading />}
      <Uses lead={t.agents.detachFirst} uses={uses} />
      {open.runs.length > 0 && (
        <Notice tone="warning">
          <p>{t.agents.atWork}</p>
          <ul className="uses">
            {open.runs.map(({ thread, id }) => (
              <li key={id}>
                <a className="link" href={linkTo({ section: 'threads', thread, run: id })}>
                  {thread}
                </a>
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </FormDialog>
  );
}
