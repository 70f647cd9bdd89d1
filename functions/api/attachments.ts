import type { Attachment, AttachmentInput } from '../../shared/contract/agents.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { Answer, Call, Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { findAgent, findAttachment } from '../../shared/runs/find.ts';
import type { StoredAgent, StoredAttachment } from '../../shared/store/records.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { agentsUnder, viewAttachment } from '../../shared/views/agent.ts';
import { checkToolNames } from './graph.ts';
import { checkPreconditions, untilWritten, withETag } from './versioned.ts';

type Link = Pick<StoredAttachment, 'id' | 'parent' | 'target'>;

/** What an attachment needs of the rest of its workspace. Returns its target. */
async function checkLink(workspace: WorkspaceStore, { id, parent: parentId, target }: Link): Promise<StoredAgent> {
  const parent = await findAgent(workspace, parentId);
  checkToolNames('attachment', parent.tools, [id]);
  const targetAgent = await findAgent(workspace, target, 'target');
  const attachments = await workspace.allAttachments();
  if (agentsUnder(target, attachments).has(parent.id)) {
    throw new Problem(
      'attachment_cycle',
      `target: "${target}" is or leads back to "${parent.id}"; choose another, or detach one on the way.`,
    );
  }
  const siblings = attachments.filter((other) => other.parent === parent.id && other.id !== id);
  if (siblings.length >= LIMITS.attachmentsPerAgent) {
    throw new Problem(
      'too_many_attachments',
      `agent: it has ${LIMITS.attachmentsPerAgent} attachments, the most it may; detach one.`,
    );
  }
  return targetAgent;
}

/**
 * Two writes that each passed `checkLink` may together break it. Each looks again once it is written, so at least
 * one sees the other and takes itself back. After a crash just here, the depth limit ends a cycle's runs.
 */
async function confirmLink(
  workspace: WorkspaceStore,
  written: StoredAttachment,
  before: StoredAttachment | undefined,
): Promise<boolean> {
  try {
    await checkLink(workspace, written);
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const documents = workspace.attachmentsOf(written.parent);
    await (before ? documents.replace(written.id, before, written) : documents.delete(written));
    return false;
  }
}

async function write(
  call: Omit<Call<'putAttachment'>, 'body'>,
  input: AttachmentInput,
  before: StoredAttachment | undefined,
): Promise<Answer<Attachment> | undefined> {
  const { services, workspace } = call;
  const { agent: parent, attachment: id } = call.params;
  const { target, name = id, description, sessionMode = before?.sessionMode ?? 'isolated' } = input;
  const kept = before?.target === target ? before : undefined;
  const targetInner = kept ? kept.targetInner : (await checkLink(workspace, { id, parent, target })).inner;
  checkPreconditions(call, before);

  // Session keys hold the inner id, so an attachment that is new or has another target starts clean.
  const inner = kept?.inner ?? services.randomId();
  const switchedOnAt =
    before?.sessionMode === 'isolated' && sessionMode === 'shared' ? services.now() : kept?.switchedOnAt;
  const body = {
    inner,
    parent,
    target,
    targetInner,
    name,
    description,
    sessionMode,
    approval: input.approval || undefined,
    switchedOnAt,
  };
  const written = await workspace.attachmentsOf(parent).replace(id, body, before);
  if (!written || (!kept && !(await confirmLink(workspace, written, before)))) return undefined;
  return withETag(viewAttachment(written), { created: !before });
}

type Ids =
  'searchAttachments' | 'listAttachments' | 'getAttachment' | 'putAttachment' | 'patchAttachment' | 'deleteAttachment';

export const attachments: Handlers<Ids> = {
  async searchAttachments({ workspace, query }) {
    const json = await page(query, {
      name: 'all-attachments',
      list: (from) => workspace.listAttachments(from),
      keep: ({ target }) => query.target === undefined || target === query.target,
      view: viewAttachment,
    });
    return { json };
  },

  async listAttachments({ workspace, params, query }) {
    const documents = workspace.attachmentsOf((await findAgent(workspace, params.agent)).id);
    return {
      json: await page(query, { name: 'attachments', list: (from) => documents.list(from), view: viewAttachment }),
    };
  },

  async getAttachment({ workspace, params }) {
    return withETag(viewAttachment(await findAttachment(workspace, params.agent, params.attachment)));
  },

  putAttachment({ body, ...call }) {
    const { workspace, params } = call;
    return untilWritten(async () =>
      write(call, body, await workspace.attachmentsOf(params.agent).get(params.attachment)),
    );
  },

  patchAttachment({ body, ...call }) {
    return untilWritten(async () => {
      const before = await findAttachment(call.workspace, call.params.agent, call.params.attachment);
      return write(call, { ...before, ...body }, before);
    });
  },

  deleteAttachment(call) {
    const { workspace, params } = call;
    return untilWritten(async () => {
      const before = await findAttachment(workspace, params.agent, params.attachment);
      checkPreconditions(call, before);
      return (await workspace.attachmentsOf(params.agent).delete(before)) ? {} : undefined;
    });
  },
};
