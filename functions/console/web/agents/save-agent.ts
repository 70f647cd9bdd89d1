import { type Agent, type AgentInput, SubthreadError } from '../../../../shared/client/index.ts';
import { type Access, useAccess } from '../app/access.ts';
import type { Attempt } from '../forms/attempt.ts';
import { createOnce } from '../forms/create.ts';
import { merge } from '../forms/merge.ts';
import { useWrite } from './queries.ts';

interface AgentEdit {
  conflicts(now: Agent): boolean;
  /** Only what was edited: the service keeps every field that a patch leaves out. */
  patchOf(now: Agent): AgentInput;
  /** If the edit replaces secret headers, the agent's version when the user began it. */
  headersSince?: number;
}

/** Headers are never shown, so only the agent's history tells whether someone else has replaced some. */
async function headersChanged({ client, me }: Access, attempt: Attempt, now: Agent, since: number): Promise<boolean> {
  if (now.version <= since) return false;
  for await (const { version, changed, keyId } of client.agents.versions(now.id, { limit: 10 })) {
    if (version <= since) break;
    const unanswered = attempt.repeated && keyId === me.keyId && attempt.once(`tried ${version}`, () => false);
    if (changed.includes('headers')) return !unanswered;
  }
  return false;
}

/** Saves an edit of `seen` into the agent as it is now. */
export function useSaveAgent(): (seen: Agent, attempt: Attempt, edit: AgentEdit) => Promise<Agent> {
  const access = useAccess();
  const { agents } = access.client;
  const write = useWrite();

  async function read({ id, createdAt }: Agent): Promise<Agent> {
    const now = await agents.get(id);
    if (now.createdAt === createdAt) return now;
    throw new SubthreadError('agent_not_found', 'Another agent has its id by now.');
  }

  return (seen, attempt, { conflicts, patchOf, headersSince }) =>
    write(
      merge(attempt, {
        read: () => read(seen),
        conflicts: async (now) =>
          conflicts(now) || (headersSince ? headersChanged(access, attempt, now, headersSince) : false),
        write(now) {
          attempt.once(`tried ${now.version + 1}`, () => true);
          return agents.patch(now.id, patchOf(now), { ifMatch: now.etag });
        },
      }),
    );
}

/** Makes an agent whose id comes from its name, once however often it is tried. */
export function useCreateAgent(): (attempt: Attempt, input: AgentInput & { name: string }) => Promise<Agent> {
  const { agents } = useAccess().client;
  return (attempt, input) =>
    createOnce(attempt, {
      name: input.name,
      stem: 'agent',
      list: () => agents.list({ limit: 100 }).all(),
      create: (id) => agents.put(id, input, { ifNoneMatch: '*' }),
      isOurs: ({ name, version }) => name === input.name && version === 1,
      finish: ({ id, etag }) => agents.put(id, input, { ifMatch: etag }),
    });
}
