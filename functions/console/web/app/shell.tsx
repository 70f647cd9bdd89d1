import { Bot, KeyRound, LogOut, Menu, MessagesSquare, Activity as Pulse, Webhook } from 'lucide-react';
import { type ReactNode, Suspense, useRef, useState } from 'react';
import { ActivityTabs } from '../activity/tabs.tsx';
import { AgentList } from '../agents/agent-list.tsx';
import { AgentPage } from '../agents/agent-page.tsx';
import icon from '../icon.svg';
import { Boundary } from '../ui/boundary.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Failed, Loading } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { useAccess } from './access.ts';
import { Appearance } from './appearance.tsx';
import { Activity, Chat, Keys, Webhooks } from './lazy-views.ts';
import { linkTo, SECTIONS, usePlace } from './place.ts';
import { signOut } from './saved-key.ts';

const ICONS = {
  agents: <Bot />,
  threads: <MessagesSquare />,
  activity: <Pulse />,
  keys: <KeyRound />,
  webhooks: <Webhook />,
};

function Brand(): ReactNode {
  return (
    <a className="brand" href={linkTo({ section: 'agents' })}>
      <img src={icon} alt="" width={26} height={26} />
      Subthread
    </a>
  );
}

function MainMenu({ onLeave }: { onLeave?(): void }): ReactNode {
  const t = useWords();
  const { me } = useAccess();
  const place = usePlace();
  return (
    <>
      <nav className="menu" aria-label={t.shell.menu}>
        {SECTIONS.map((section) => (
          <a key={section} href={linkTo({ section })} aria-current={section === place.section} onClick={onLeave}>
            {ICONS[section]}
            {t.shell[section]}
          </a>
        ))}
      </nav>
      <Appearance />
      <div className="account row">
        <div className="grow">
          <div className="faint">{t.shell.workspace}</div>
          <strong className="clip">{me.workspace}</strong>
        </div>
        <Button look="quiet" icon={<LogOut />} label={t.access.signOut} onClick={signOut} />
      </div>
    </>
  );
}

function Section(): ReactNode {
  const t = useWords();
  const { section, agent } = usePlace();
  if (section === 'activity') {
    return (
      <Page title={t.shell.activity} lead={t.activity.lead} menu={<ActivityTabs />}>
        <Activity />
      </Page>
    );
  }
  if (section === 'keys') return <Keys />;
  if (section === 'webhooks') return <Webhooks />;
  if (section === 'agents') return agent ? <AgentPage key={agent} id={agent} /> : <AgentList />;
  return (
    <Page title={t.shell.threads} lead={t.chat.allLead}>
      <Chat />
    </Page>
  );
}

export function Shell(): ReactNode {
  const t = useWords();
  const { section, agent, tab } = usePlace();
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const close = (): void => setMenuOpen(false);
  return (
    <div className="shell">
      <header className="sidebar">
        {/* A link to an anchor would replace the selection, which lives in the fragment. */}
        <Button className="skip" onClick={() => main.current?.focus()}>
          {t.shell.skip}
        </Button>
        <Brand />
        <div className="sidebar-menu">
          <MainMenu />
        </div>
        <Button className="phone" look="quiet" icon={<Menu />} label={t.shell.menu} onClick={() => setMenuOpen(true)} />
      </header>
      {menuOpen && (
        <Dialog title={t.shell.menu} shape="drawer" onClose={close}>
          <MainMenu onLeave={close} />
        </Dialog>
      )}
      <main ref={main} tabIndex={-1}>
        {/* A new release removes the chunks of the old one; only a reload brings the new names. */}
        <Boundary
          about={`${section}/${agent}/${tab}`}
          instead={(error) => <Failed error={error} retry={() => location.reload()} />}
        >
          <Suspense fallback={<Loading />}>
            <Section />
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}
