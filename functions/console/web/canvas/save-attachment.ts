import type { Agent, Attachment, AttachmentInput } from '../../../../shared/client/index.ts';
import { type ApprovalChoice, approvalOf, choiceOf } from '../agents/approval.tsx';
import { useWrite } from '../agents/queries.ts';
import { useCreateAgent } from '../agents/save-agent.ts';
import { codeOf, useAccess } from '../app/access.ts';
import type { Attempt } from '../forms/attempt.ts';
import { createOnce } from '../forms/create.ts';
import type { Draft } from '../forms/drafts.ts';
import { FieldError, isAnswerLost } from '../forms/errors.ts';
import { clashes, merge } from '../forms/merge.ts';
import { explain, useWords } from '../words/index.ts';

/** The choice of a target that is yet to be made. No id can be this. */
export const NEW_AGENT = '+';

export function toolNames(agent: Agent | undefined): string[] {
  return agent?.tools.flatMap((tool) => ('name' in tool ? tool.name : [])) ?? [];
}

export interface AttachValues extends Pick<Attachment, 'name' | 'description' | 'target' | 'sessionMode'> {
  approval: ApprovalChoice;
  /** For a new agent. */
  instructions: string;
}

export function attachValues(attachment?: Attachment): AttachValues {
  const { name = '', description = '', target = '', sessionMode = 'isolated', approval } = attachment ?? {};
  return { name, description, target, sessionMode, approval: choiceOf(approval), instructions: '' };
}

function inputOf({ name, description, target, sessionMode, approval }: AttachValues): AttachmentInput {
  return { name: name.trim(), description, target, sessionMode, approval: approvalOf(approval) };
}

/** Saves the draft as the attachment `id`, or as a new one. An agent that is made for it stays only if that works. */
export function useSaveAttachment(
  parent: string,
  id: string | undefined,
  draft: Draft<AttachValues>,
): (attempt: Attempt) => Promise<Attachment> {
  const t = useWords();
  const { agents, attachments } = useAccess().client;
  const createAgent = useCreateAgent();
  const write = useWrite();
  const name = draft.values.name.trim();

  async function attach(attempt: Attempt, changed: Partial<AttachValues>): Promise<Attachment> {
    if (id) {
      return merge(attempt, {
        read: () => attachments.get(parent, id),
        conflicts: (now) => clashes({ ...draft, changed }, attachValues(now)),
        write: (now) =>
          attachments.put(parent, id, inputOf({ ...attachValues(now), ...changed }), { ifMatch: now.etag }),
      });
    }
    const input = inputOf({ ...attachValues(), ...changed });
    return createOnce(attempt, {
      name,
      stem: 'skill',
      list: () => attachments.list(parent, { limit: 100 }).all(),
      reserved: toolNames(await agents.get(parent)),
      create: (id) => attachments.put(parent, id, input, { ifNoneMatch: '*' }),
      isOurs: (found) => found.name === name,
      finish: ({ id, etag }) => attachments.put(parent, id, input, { ifMatch: etag }),
    });
  }

  async function save(attempt: Attempt): Promise<Attachment> {
    const { target, instructions } = draft.values;
    const made = target === NEW_AGENT ? await createAgent(attempt, { name, instructions }) : undefined;
    try {
      return await attach(attempt, { ...draft.changed, ...(made && { target: made.id }) });
    } catch (error) {
      if (made && !isAnswerLost(error)) await agents.delete(made.id, { ifMatch: made.etag });
      throw codeOf(error) === 'attachment_cycle' ? new FieldError('target', explain(t, error as Error)) : error;
    }
  }

  return (attempt) => write(save(attempt));
}
