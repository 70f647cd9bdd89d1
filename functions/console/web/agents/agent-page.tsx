import { FileText, Gauge, History, MessageSquare, Network, Plus, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../../../shared/client/index.ts';
import { codeOf } from '../app/access.ts';
import { Chat, SubAgents, Versions } from '../app/lazy-views.ts';
import { agentPlace, linkTo, TABS, type Tab, usePlace } from '../app/place.ts';
import { AttachDialog } from '../canvas/attach-dialog.tsx';
import type { DraftAgent } from '../forms/draft-store.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Opener } from '../ui/opener.tsx';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Instruction } from './instruction.tsx';
import { Limits } from './limits.tsx';
import { ModelBadge } from './model-badge.tsx';
import { OrphanedDrafts } from './orphaned-drafts.tsx';
import { useAgent } from './queries.ts';
import { Tools } from './tools.tsx';

const VIEWS: Record<Tab, { icon: ReactNode; View(props: { agent: Agent }): ReactNode }> = {
  instruction: { icon: <FileText />, View: Instruction },
  'sub-agents': { icon: <Network />, View: SubAgents },
  tools: { icon: <Wrench />, View: Tools },
  limits: { icon: <Gauge />, View: Limits },
  versions: { icon: <History />, View: Versions },
  chat: { icon: <MessageSquare />, View: Chat },
};

function AgentView({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const { tab = 'instruction' } = usePlace();
  const { View } = VIEWS[tab];
  const menu = (
    <nav className="tabs" aria-label={t.agents.menu}>
      {TABS.map((name) => (
        <a key={name} href={linkTo(agentPlace(agent.id, name))} aria-current={name === tab && 'page'}>
          {VIEWS[name].icon}
          {t.tabs[name]}
        </a>
      ))}
    </nav>
  );
  const attach = (
    <Opener
      look="primary"
      icon={<Plus />}
      needs="configure"
      dialog={(close) => <AttachDialog parent={agent.id} of={agent} onClose={close} />}
    >
      {t.attach.title}
    </Opener>
  );
  const lead = (
    <div className="row">
      <code>{agent.id}</code>
      <ModelBadge {...agent} />
    </div>
  );
  return (
    <Page title={agent.name} emblem={<Avatar {...agent} />} lead={lead} actions={attach} menu={menu}>
      <View agent={agent} />
    </Page>
  );
}

export function AgentPage({ id }: { id: string }): ReactNode {
  const query = useAgent(id);
  const deleted = codeOf(query.error) === 'agent_not_found';
  const replaced = ({ createdAt }: DraftAgent): boolean => query.data !== undefined && query.data.createdAt > createdAt;
  return (
    <>
      <OrphanedDrafts isGone={(agent) => agent.id === id && (deleted || replaced(agent))} />
      <Loaded query={query}>{(agent) => <AgentView key={agent.createdAt} agent={agent} />}</Loaded>
    </>
  );
}
