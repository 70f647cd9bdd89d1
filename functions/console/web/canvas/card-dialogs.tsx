import type { ReactNode } from 'react';
import type { Attachment } from '../../../../shared/client/index.ts';
import { useAgents, useWrite } from '../agents/queries.ts';
import { Uses, useAttachments } from '../agents/uses.tsx';
import { useAccess } from '../app/access.ts';
import { ignoreGone } from '../forms/errors.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { leadingTo } from './graph.ts';

interface Props {
  attachment: Attachment;
  onClose(): void;
}

/** An attachment belongs to its parent, so a change of it holds for every agent that the parent works for. */
export function Affected({ parent }: { parent: string }): ReactNode {
  const t = useWords();
  const name = useAgents().data?.find(({ id }) => id === parent)?.name ?? parent;
  return <Uses lead={t.canvas.affects(name)} uses={leadingTo(parent, useAttachments().data ?? [])} />;
}

export function DetachDialog({ attachment: { parent, id, name }, onClose }: Props): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const write = useWrite();
  return (
    <FormDialog
      name={`detach ${parent}/${id}`}
      title={t.canvas.detachNamed(name)}
      lead={t.canvas.detachText}
      action={t.canvas.detach}
      danger
      submit={() => write(ignoreGone(client.attachments.delete(parent, id)))}
      onClose={onClose}
    >
      <Affected parent={parent} />
    </FormDialog>
  );
}

/** Asks before the switch of a card that shows in several places is flipped. */
export function FlipDialog({ attachment: { parent, id, name, sessionMode }, onClose }: Props): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const write = useWrite();
  const next = sessionMode === 'shared' ? 'isolated' : 'shared';
  return (
    <FormDialog
      name={`flip everywhere ${parent}/${id}`}
      title={t.canvas.flipNamed[next](name)}
      lead={t.mode.holds}
      action={t.canvas.flip[next]}
      submit={() => write(client.attachments.patch(parent, id, { sessionMode: next }))}
      done={() => toast(t.canvas.saved)}
      onClose={onClose}
    >
      <Affected parent={parent} />
    </FormDialog>
  );
}
