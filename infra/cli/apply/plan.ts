import type { Agent, Attachment, Providers, SubthreadClient } from '../../../shared/client/index.ts';
import { BUILT_IN_TOOLS } from '../../../shared/contract/agents.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { agentFaults } from './agent-faults.ts';
import { agentChanges, attachmentChanges } from './changes.ts';
import type { Declared } from './declared.ts';
import type { Fault, Path, Source } from './source.ts';

export interface Change {
  action: 'create' | 'update' | 'detach' | 'unchanged';
  kind: 'agent' | 'attachment' | 'webhook';
  /** An agent's or a webhook's id, or `parent/attachment`. */
  id: string;
  /** What an update changes. */
  fields: string[];
  /** A new webhook's, once it is written. */
  secret?: string;
}

export interface Step {
  change: Change;
  /** Where the file asks for it. */
  path: Path;
  write(): Promise<unknown>;
}

interface Stored {
  agents: Map<string, Agent>;
  /** Of the file's agents and of all that they lead to. */
  attachments: Map<string, Attachment[]>;
  providers: Providers;
}

async function readStored(client: SubthreadClient, declared: Declared): Promise<Stored> {
  const [listed, providers] = await Promise.all([client.agents.list({ limit: 100 }).all(), client.providers()]);
  const agents = new Map(listed.map((agent) => [agent.id, agent]));
  const targets = [...declared.values()].flatMap((agent) =>
    [...agent.attachments.values()].map(({ target }) => target),
  );
  const reached = new Set([...declared.keys(), ...targets]);
  const attachments = new Map<string, Attachment[]>();
  for (const id of reached) {
    const own = agents.has(id) ? await client.attachments.list(id, { limit: 100 }).all() : [];
    attachments.set(id, own);
    for (const { target } of own) reached.add(target);
  }
  return { agents, attachments, providers };
}

/**
 * The agents, each after all that it leads to. Attachments written in this order never form a cycle on the way,
 * even when the file turns one around.
 */
function targetsFirst(declared: Declared, kept: (parent: string) => Attachment[], faults: Fault[]): Set<string> {
  const done = new Set<string>();
  function visit(trail: string[], id: string, lastDeclared: Path): void {
    if (done.has(id)) return;
    if (trail.includes(id)) {
      const circle = [...trail.slice(trail.indexOf(id)), id].join(' → ');
      faults.push({ path: lastDeclared, text: `makes the cycle ${circle}; detach one on the way (see --prune).` });
      return;
    }
    for (const [name, { target }] of declared.get(id)?.attachments ?? []) {
      visit([...trail, id], target, ['agents', id, 'attachments', name, 'target']);
    }
    for (const { target } of kept(id)) visit([...trail, id], target, lastDeclared);
    done.add(id);
  }
  for (const id of declared.keys()) visit([], id, ['agents', id]);
  return done;
}

export function change(kind: Change['kind'], id: string, fields: string[] | undefined): Change {
  if (!fields) return { action: 'create', kind, id, fields: [] };
  return { action: fields.length > 0 ? 'update' : 'unchanged', kind, id, fields };
}

/** Reads the service and writes nothing. It throws if the file asks for what cannot be. */
export async function plan(
  client: SubthreadClient,
  source: Source,
  declared: Declared,
  { prune }: { prune: boolean },
): Promise<Step[]> {
  const stored = await readStored(client, declared);
  const faults: Fault[] = [];
  const undeclared = (parent: string): Attachment[] =>
    (stored.attachments.get(parent) ?? []).filter(({ id }) => !declared.get(parent)?.attachments.has(id));
  const kept = (parent: string): Attachment[] => (prune && declared.has(parent) ? [] : undeclared(parent));
  const detach: Step[] = [];
  const agents: Step[] = [];
  const attach: Step[] = [];

  for (const parent of targetsFirst(declared, kept, faults)) {
    const agent = declared.get(parent);
    if (!agent) continue;
    const { input, attachments } = agent;
    const path = ['agents', parent];
    const before = stored.agents.get(parent);
    for (const fault of await agentFaults(agent, before, stored.providers)) {
      faults.push({ ...fault, path: [...path, ...fault.path] });
    }
    if (attachments.size + kept(parent).length > LIMITS.attachmentsPerAgent) {
      const text = `an agent may have ${LIMITS.attachmentsPerAgent}; detach some.`;
      faults.push({ path: [...path, 'attachments'], text });
    }
    const planned = change('agent', parent, before && agentChanges(input, before));
    const write = async (): Promise<void> => {
      const { version } = await client.agents.put(parent, input);
      // Only the service can tell whether the file's headers are the stored ones. Its first release has no versions.
      if (version && version === before?.version) Object.assign(planned, change('agent', parent, []));
    };
    agents.push({ change: planned, path, write });

    for (const { id } of prune ? undeclared(parent) : []) {
      const gone: Change = { action: 'detach', kind: 'attachment', id: `${parent}/${id}`, fields: [] };
      detach.push({ change: gone, path, write: () => client.attachments.delete(parent, id) });
    }

    const toolNames = (input.tools ?? []).flatMap((tool) => ('name' in tool ? tool.name : []));
    for (const [id, wanted] of attachments) {
      const own = [...path, 'attachments', id];
      if (BUILT_IN_TOOLS.includes(id)) {
        faults.push({ path: own, text: 'is the name of a built-in tool; choose another id.' });
      }
      if (toolNames.includes(id)) faults.push({ path: own, text: 'is the name of a tool too; rename one.' });
      if (!declared.has(wanted.target) && !stored.agents.has(wanted.target)) {
        const text = `there is no agent "${wanted.target}" in the file or in the service; add it under "agents".`;
        faults.push({ path: [...own, 'target'], text });
      }
      const old = stored.attachments.get(parent)?.find((attachment) => attachment.id === id);
      attach.push({
        change: change('attachment', `${parent}/${id}`, old && attachmentChanges(wanted, old)),
        path: own,
        write: () => client.attachments.put(parent, id, wanted),
      });
    }
  }
  if (faults.length > 0) throw source.refuse(faults);
  return [...detach, ...agents, ...attach];
}
