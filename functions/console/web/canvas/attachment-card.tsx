import { Pencil, Unlink } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentTree, Attachment, SessionMode } from '../../../../shared/client/index.ts';
import { ApprovalBadge } from '../agents/approval.tsx';
import { nameIn } from '../agents/names.ts';
import { useWrite } from '../agents/queries.ts';
import { useAccess } from '../app/access.ts';
import { agentPlace, linkTo } from '../app/place.ts';
import { useSubmit } from '../forms/submit.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Button } from '../ui/button.tsx';
import { Switch } from '../ui/switch.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { forks, leadingTo } from './graph.ts';

/** What every card of one hierarchy shares. */
export interface Hierarchy {
  tree: AgentTree;
  /** The workspace's attachments, which may lead into the tree from outside it. */
  all: Attachment[];
  open(dialog: 'edit' | 'detach' | 'flip', attachment: Attachment): void;
}

interface Props extends Hierarchy {
  attachment: Attachment;
  /** The attachments through which this one is reached, nearest first. */
  above: Attachment[];
}

/** What the switch means here, which is not always what it means at the top. */
function Memory({ attachment, above, tree, shared }: Props & { shared: boolean }): ReactNode {
  const t = useWords();
  const parent = tree.agents.find(({ id }) => id === attachment.parent);
  const isolated = above.find(({ sessionMode }) => sessionMode === 'isolated');
  if (parent?.endpoint) return <p className="caution">{t.mode.neverCalled(parent.name)}</p>;
  if (shared && isolated) return <p>{t.mode.withinOneCall(isolated.name)}</p>;
  return (
    <>
      <p>{shared ? t.mode.isOn : t.mode.isOff}</p>
      <p>{t.mode.holds}</p>
    </>
  );
}

export function AttachmentCard(props: Props): ReactNode {
  const { attachment, tree, all, open } = props;
  const t = useWords();
  const { client } = useAccess();
  const write = useWrite();
  const { parent, id, name, target } = attachment;
  const [asked, setAsked] = useState<SessionMode>();
  const flipping = useSubmit({
    name: `flip ${parent}/${id}`,
    title: name,
    toasts: true,
    send: (_, sessionMode: SessionMode) => write(client.attachments.patch(parent, id, { sessionMode })),
    done: () => toast(t.canvas.saved),
  });
  function flip(on: boolean): void {
    const mode = on ? 'shared' : 'isolated';
    setAsked(mode);
    if (forks(leadingTo(parent, all))) open('flip', attachment);
    else flipping.submit(mode);
  }
  // The asked-for mode shows only while it is being saved, so a failure rolls back by itself.
  const shared = ((flipping.busy && asked) || attachment.sessionMode) === 'shared';
  const targetName = nameIn(tree, target);
  return (
    <article className="surface attachment" aria-label={name}>
      <div className="row">
        <Avatar id={target} name={targetName} />
        <div className="grow">
          <h3 className="clip" title={name}>
            {name}
          </h3>
          <div className="row">
            <a className="clip" href={linkTo(agentPlace(target))}>
              {targetName}
            </a>
            <ApprovalBadge approval={attachment.approval} />
          </div>
        </div>
        <div className="row tight">
          <Button
            look="quiet"
            small
            icon={<Pencil />}
            label={t.common.editNamed(name)}
            needs="configure"
            onClick={() => open('edit', attachment)}
          />
          <Button
            look="quiet"
            small
            icon={<Unlink />}
            label={t.canvas.detachNamed(name)}
            needs="configure"
            onClick={() => open('detach', attachment)}
          />
        </div>
      </div>
      <p className="muted clamp" title={attachment.description}>
        {attachment.description}
      </p>
      <Switch
        label={t.mode.label}
        hint={<Memory {...props} shared={shared} />}
        needs="configure"
        busy={flipping.busy}
        on={shared}
        onValue={flip}
      />
    </article>
  );
}
