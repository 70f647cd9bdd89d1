import { Sparkle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../../shared/client/index.ts';
import { useTeam } from '../agents/names.ts';
import { go, usePlace, withThread } from '../app/place.ts';
import { randomId } from '../app/random-id.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Empty } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Composer } from './composer.tsx';
import { useOutbox } from './outbox.ts';
import { Suggestions } from './suggestions.tsx';

export function NewConversation({ agent, shortcuts }: { agent: Agent; shortcuts: ReactNode }): ReactNode {
  const t = useWords();
  const place = usePlace();
  const team = useTeam(agent.id);
  const [thread] = useState(() => `chat-${randomId()}`);
  const outbox = useOutbox({
    agent: agent.id,
    thread,
    isNew: true,
    onSent: (run) => go(withThread(place, run.thread)),
  });

  return (
    <div className="conversation">
      <div className="bar">
        {shortcuts}
        <h2 className="grow clip">{t.chat.create}</h2>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className="welcome" aria-label={t.chat.create} tabIndex={0}>
        <Empty
          icon={<Avatar {...agent} />}
          title={t.chat.welcome(agent.name)}
          text={team.length > 0 ? t.chat.afresh : t.chat.alone}
        >
          <ul className="fresh-team">
            {team.map(({ id, name, target, targetName, sessionMode }) => (
              <li key={id} className="surface row">
                <Avatar id={target} name={targetName} />
                <div className="grow">
                  <strong className="clip">{name}</strong>
                  <span className="faint">{sessionMode === 'shared' ? t.chat.willRemember : t.chat.willForget}</span>
                </div>
                <span className="badge">
                  <Sparkle />
                  {t.receipt.fresh.other}
                </span>
              </li>
            ))}
          </ul>
        </Empty>
      </section>
      <Composer outbox={outbox} suggestions={<Suggestions outbox={outbox} />} />
    </div>
  );
}
