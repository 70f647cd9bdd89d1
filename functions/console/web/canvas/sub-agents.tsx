import { Network } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, Attachment } from '../../../../shared/client/index.ts';
import { useTree } from '../agents/queries.ts';
import { useAttachments } from '../agents/uses.tsx';
import { useRefusal } from '../app/access.ts';
import { go, usePlace } from '../app/place.ts';
import { Segments } from '../ui/segments.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { AttachDialog } from './attach-dialog.tsx';
import { AttachmentCard, type Hierarchy } from './attachment-card.tsx';
import { Canvas } from './canvas.tsx';
import { DetachDialog, FlipDialog } from './card-dialogs.tsx';
import { leadingTo } from './graph.ts';

function List(hierarchy: Hierarchy): ReactNode {
  const t = useWords();
  const { agents, attachments } = hierarchy.tree;
  const parents = agents.filter(({ id }) => attachments.some(({ parent }) => parent === id));
  return (
    <div className="attachment-list">
      {parents.map(({ id, name }) => (
        <div key={id} className="sheet full stack">
          <h2>{t.canvas.under(name)}</h2>
          <div className="tiles">
            {attachments
              .filter(({ parent }) => parent === id)
              .map((attachment) => (
                <AttachmentCard
                  key={attachment.id}
                  attachment={attachment}
                  above={leadingTo(id, attachments)}
                  {...hierarchy}
                />
              ))}
          </div>
        </div>
      ))}
    </div>
  );
}

function Drawn(hierarchy: Hierarchy): ReactNode {
  const t = useWords();
  const place = usePlace();
  const refusal = useRefusal('configure');
  // On a phone the whole canvas would be too small to read.
  const view = place.view ?? (matchMedia('(width < 760px) or (height < 560px)').matches ? 'list' : 'canvas');
  if (hierarchy.tree.attachments.length === 0) {
    return <Empty icon={<Network />} title={t.canvas.none} text={t.canvas.noneText} />;
  }
  return (
    <>
      <div className="toolbar">
        <p className="grow muted">{refusal ?? t.canvas.lead}</p>
        <Segments
          label={t.canvas.view}
          value={view}
          onValue={(chosen) => go({ ...place, view: chosen })}
          choices={[
            { value: 'canvas', label: t.canvas.canvas },
            { value: 'list', label: t.canvas.list },
          ]}
        />
      </div>
      {view === 'list' ? <List {...hierarchy} /> : <Canvas {...hierarchy} />}
    </>
  );
}

export default function SubAgents({ agent }: { agent: Agent }): ReactNode {
  const all = useAttachments().data;
  const [opened, setOpened] = useState<{ dialog: string; attachment: Attachment }>();
  const open: Hierarchy['open'] = (dialog, attachment) => setOpened({ dialog, attachment });
  const close = (): void => setOpened(undefined);
  return (
    <>
      <Loaded query={useTree(agent.id)}>
        {(tree) => <Drawn tree={tree} all={all ?? tree.attachments} open={open} />}
      </Loaded>
      {opened?.dialog === 'edit' && (
        <AttachDialog parent={opened.attachment.parent} seen={opened.attachment} onClose={close} />
      )}
      {opened?.dialog === 'detach' && <DetachDialog attachment={opened.attachment} onClose={close} />}
      {opened?.dialog === 'flip' && <FlipDialog attachment={opened.attachment} onClose={close} />}
    </>
  );
}
