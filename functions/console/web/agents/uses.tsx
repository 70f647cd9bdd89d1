import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Attachment } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { agentPlace, linkTo } from '../app/place.ts';
import { Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { useAgents } from './queries.ts';

/** Every attachment of the workspace. */
export function useAttachments(): UseQueryResult<Attachment[]> {
  const { client } = useAccess();
  return useQuery({
    queryKey: ['agents', 'attachments'],
    queryFn: ({ signal }) => client.attachments.search({ limit: 100, signal }).all(),
  });
}

/** Names the agents that these attachments belong to, each with a link to its sub-agents. */
export function Uses({ lead, uses }: { lead: string; uses: Attachment[] }): ReactNode {
  const t = useWords();
  const agents = useAgents().data;
  return (
    uses.length > 0 && (
      <Notice tone="warning">
        <p>{lead}</p>
        <ul className="uses">
          {uses.map(({ parent, id, name }) => (
            <li key={`${parent}/${id}`}>
              <a className="link" href={linkTo(agentPlace(parent, 'sub-agents'))}>
                {agents?.find((agent) => agent.id === parent)?.name ?? parent}
              </a>
              {t.agents.usedAs(name)}
            </li>
          ))}
        </ul>
      </Notice>
    )
  );
}
