import { MessagesSquare, SquarePen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../../shared/client/index.ts';
import { go, usePlace, withThread } from '../app/place.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Empty } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Conversation } from './conversation.tsx';
import { NewConversation } from './new-conversation.tsx';
import { ThreadList } from './thread-list.tsx';

/** On a low screen the chat is as high as the window, and the page's head scrolls away above it. */
function showWhole(chat: HTMLElement | null): void {
  chat?.scrollIntoView({ block: 'end' });
}

/** The conversations of one agent, or without one, those of the whole workspace. */
export default function Chat({ agent }: { agent?: Agent }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const [listOpen, setListOpen] = useState(false);
  const closeList = (): void => setListOpen(false);

  const startNew = (): void => go(withThread(place));
  // For when the list has no room beside the conversation.
  const shortcuts = (
    <div className="row tight shortcuts">
      <Button look="quiet" icon={<MessagesSquare />} label={t.shell.threads} onClick={() => setListOpen(true)} />
      {agent && <Button look="quiet" icon={<SquarePen />} label={t.chat.create} onClick={startNew} />}
    </div>
  );

  return (
    <div className="chat" ref={showWhole} data-idle={!agent && !place.thread}>
      <div className="threads">
        {agent && (
          <Button icon={<SquarePen />} onClick={startNew}>
            {t.chat.create}
          </Button>
        )}
        <ThreadList agent={agent?.id} />
      </div>
      {listOpen && (
        <Dialog title={t.shell.threads} shape="drawer" onClose={closeList}>
          <ThreadList agent={agent?.id} onLeave={closeList} />
        </Dialog>
      )}
      {place.thread && <Conversation key={place.thread} id={place.thread} agent={agent?.id} shortcuts={shortcuts} />}
      {!place.thread && agent && <NewConversation agent={agent} shortcuts={shortcuts} />}
      {!place.thread && !agent && (
        <div className="conversation">
          <Empty icon={<MessagesSquare />} title={t.chat.pick} text={t.chat.pickText} />
        </div>
      )}
    </div>
  );
}
