import type { Attachment } from '../contract/agents.ts';
import type { Stamped } from '../store/documents.ts';
import type { StoredAttachment } from '../store/records.ts';
import { timestamp } from './timeline.ts';

export function stamps({ version, createdAt, updatedAt }: Stamped): {
  etag: string;
  createdAt: string;
  updatedAt: string;
} {
  return { etag: `"${version}"`, createdAt: timestamp(createdAt), updatedAt: timestamp(updatedAt) };
}

export function viewAttachment(attachment: StoredAttachment): Attachment {
  const { id, parent, target, name, description, sessionMode } = attachment;
  return {
    id,
    parent,
    target,
    name,
    description,
    sessionMode,
    approval: attachment.approval ?? false,
    ...stamps(attachment),
  };
}

/** `root` and every agent that it can reach, nearest first. Two writes at once can leave a cycle, so this allows for one. */
export function agentsUnder(root: string, attachments: StoredAttachment[]): Set<string> {
  const reached = new Set([root]);
  for (const id of reached) {
    for (const { parent, target } of attachments) if (parent === id) reached.add(target);
  }
  return reached;
}
