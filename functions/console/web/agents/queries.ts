import { type UseQueryResult, useQuery, useQueryClient } from '@tanstack/react-query';
import type { Agent, AgentTree, Providers } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';

function byName(agents: Agent[]): Agent[] {
  return agents.toSorted((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
}

export function useAgents(): UseQueryResult<Agent[]> {
  const { client } = useAccess();
  return useQuery({
    queryKey: ['agents', 'list'],
    queryFn: ({ signal }) => client.agents.list({ limit: 100, signal }).all(),
    select: byName,
  });
}

export function useAgent(id: string): UseQueryResult<Agent> {
  const { client } = useAccess();
  return useQuery({ queryKey: ['agents', 'one', id], queryFn: ({ signal }) => client.agents.get(id, { signal }) });
}

/** Without an id, nothing is read. */
export function useTree(id: string | null | undefined): UseQueryResult<AgentTree> {
  const { client } = useAccess();
  return useQuery({
    queryKey: ['agents', 'tree', id],
    queryFn: ({ signal }) => client.agents.tree(id as string, { signal }),
    enabled: Boolean(id),
    // Every execution card asks for it, to name its sub-agent.
    staleTime: 3_000,
  });
}

export function useProviders(): Providers | undefined {
  const { client } = useAccess();
  return useQuery({ queryKey: ['providers'], queryFn: () => client.providers(), staleTime: 60_000 }).data;
}

/** Reads agents and attachments again after a write, and after a refused one too, as that may mean they have changed. */
export function useWrite(): <Result>(write: Promise<Result>) => Promise<Result> {
  const queries = useQueryClient();
  return (write) => write.finally(() => queries.invalidateQueries({ queryKey: ['agents'] }));
}
