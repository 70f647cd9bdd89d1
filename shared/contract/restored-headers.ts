/**
 * History holds no header values, so a credential that was replaced or removed never comes back. A restored tool keeps the
 * headers that a PUT would let it keep, and otherwise has none.
 */
import type { AgentDefinition } from './agent-versions.ts';
import { keptHeaders, type StoredRemote } from './kept-headers.ts';

export interface RestoredHeaders {
  /** The earlier version's tools and endpoint that keep no headers. */
  bare: StoredRemote[];
  /** Those of them that had some. */
  missing: StoredRemote[];
  /** The agent's present tools and endpoint whose headers go. */
  erased: StoredRemote[];
}

export function restoredHeaders(old: AgentDefinition, now: AgentDefinition): RestoredHeaders {
  const tools = (agent: AgentDefinition): StoredRemote[] => agent.tools.filter((tool) => 'url' in tool);
  const endpoints = ({ endpoint }: AgentDefinition): StoredRemote[] => (endpoint ? [endpoint] : []);
  const hasHeaders = ({ headerNames }: StoredRemote): boolean => headerNames.length > 0;
  const bare: StoredRemote[] = [];
  const erased: StoredRemote[] = [];
  for (const remotesOf of [tools, endpoints]) {
    const kept = keptHeaders(remotesOf(old), remotesOf(now));
    const sources = remotesOf(old).map((remote) => kept(remote).from);
    bare.push(...remotesOf(old).filter((_, index) => !sources[index]));
    erased.push(...remotesOf(now).filter((remote) => hasHeaders(remote) && !sources.includes(remote)));
  }
  return { bare, missing: bare.filter(hasHeaders), erased };
}
