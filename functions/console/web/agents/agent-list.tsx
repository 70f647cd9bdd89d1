import { Bot, Plus, Search, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../../shared/client/index.ts';
import { agentPlace, linkTo } from '../app/place.ts';
import { Avatar } from '../ui/avatar.tsx';
import { Opener } from '../ui/opener.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { plainly } from './derive-id.ts';
import { ModelBadge } from './model-badge.tsx';
import { NewAgentDialog } from './new-agent-dialog.tsx';
import { OrphanedDrafts } from './orphaned-drafts.tsx';
import { useAgents } from './queries.ts';

function Tile({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  return (
    <li className="surface tile">
      <div className="row">
        <Avatar {...agent} />
        <div className="grow">
          <h2 className="clip">
            <a href={linkTo(agentPlace(agent.id))}>{agent.name}</a>
          </h2>
          <code className="faint clip">{agent.id}</code>
        </div>
      </div>
      <p className="muted clamp">
        {agent.endpoint?.url ?? (agent.instructions.slice(0, 300) || t.agents.noInstructions)}
      </p>
      <div className="row wrap">
        <ModelBadge {...agent} />
        {agent.tools.length > 0 && (
          <span className="badge">
            <Wrench />
            {t.agents.toolCount(agent.tools.length)}
          </span>
        )}
      </div>
    </li>
  );
}

function Tiles({ agents }: { agents: Agent[] }): ReactNode {
  const t = useWords();
  const [search, setSearch] = useState('');
  const found = agents.filter(({ id, name }) => plainly(`${id} ${name}`).includes(plainly(search.trim())));
  if (agents.length === 0) return <Empty icon={<Bot />} title={t.agents.none} text={t.agents.noneText} />;
  return (
    <div className="sheet full stack">
      <div className="search">
        <Search />
        <input
          type="search"
          aria-label={t.agents.search}
          placeholder={t.agents.search}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      </div>
      {found.length === 0 && <p className="muted">{t.agents.noMatch}</p>}
      <ul className="tiles">
        {found.map((agent) => (
          <Tile key={agent.id} agent={agent} />
        ))}
      </ul>
    </div>
  );
}

export function AgentList(): ReactNode {
  const t = useWords();
  const query = useAgents();
  const create = (
    <Opener look="primary" icon={<Plus />} needs="configure" dialog={(close) => <NewAgentDialog onClose={close} />}>
      {t.agents.create}
    </Opener>
  );
  return (
    <Page title={t.shell.agents} lead={t.agents.lead} actions={create}>
      {query.isSuccess && query.isFetchedAfterMount && (
        <OrphanedDrafts
          isGone={(gone) => !query.data.some(({ id, createdAt }) => id === gone.id && createdAt === gone.createdAt)}
        />
      )}
      <Loaded query={query}>{(agents) => <Tiles agents={agents} />}</Loaded>
    </Page>
  );
}
