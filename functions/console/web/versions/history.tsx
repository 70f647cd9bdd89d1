import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { ChevronRight, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, AgentVersion, Key } from '../../../../shared/client/index.ts';
import { codeOf, useAccess, useRefusal } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { Opener } from '../ui/opener.tsx';
import { Heading } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Changes } from './changes.tsx';
import { RestoreDialog } from './restore-dialog.tsx';
import { useVersionWords } from './words.ts';
import './versions.css';

const PAGE_VERSIONS = 20;

interface Props {
  agent: Agent;
  saved: AgentVersion;
}

/** The workspace's own keys are listed first. An owner key saves no agent, and there may be thousands. */
async function ownKeys(listing: AsyncIterable<Key>): Promise<Key[]> {
  const keys: Key[] = [];
  for await (const key of listing) {
    if (key.owner !== undefined) break;
    keys.push(key);
  }
  return keys;
}

/** Only an administrator may read the names of keys. */
function useKeyName(id: string | null): string | null {
  const words = useVersionWords();
  const { client, me } = useAccess();
  const isRefused = Boolean(useRefusal('admin'));
  const { data: keys } = useQuery({
    queryKey: ['keys', 'names'],
    queryFn: ({ signal }) => ownKeys(client.keys.list({ limit: 100, signal })),
    enabled: !isRefused,
  });
  if (id === 'root') return words.rootKey;
  return id === me.keyId ? words.ownKey : (keys?.find((key) => key.id === id)?.name ?? id);
}

/** What a version changed from the one before it. */
function VersionChanges({ agent, saved }: Props): ReactNode {
  const words = useVersionWords();
  const { client } = useAccess();
  const number = saved.version - 1;
  const unlessGone = (error: unknown): null | Promise<never> =>
    codeOf(error) === 'version_not_found' ? null : Promise.reject(error);
  const previous = useQuery({
    // A version never changes, but a deleted agent's id may be used again.
    queryKey: ['version', agent.id, agent.createdAt, number],
    queryFn: ({ signal }) =>
      number > 0 ? client.agents.version(agent.id, number, { signal }).catch(unlessGone) : null,
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <Loaded query={previous}>
      {(before) => (
        <>
          {!before && number > 0 && <Notice>{words.oldest}</Notice>}
          <Changes before={before?.agent} after={saved.agent} />
          {saved.changed.includes('headers') && <Notice>{words.headersChanged}</Notice>}
        </>
      )}
    </Loaded>
  );
}

function Version({ agent, saved }: Props): ReactNode {
  const t = useWords();
  const words = useVersionWords();
  const [open, setOpen] = useState(saved.version >= agent.version);
  const { version, createdAt, changed, restoredFrom } = saved;
  const key = useKeyName(saved.keyId);
  const labels: Record<string, string> = words.fields;
  const what = changed.map((field) => labels[field] ?? field).join(', ') || words.first;
  return (
    <li>
      <details className="version" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <ChevronRight className="chevron" />
          <span className="grow">
            <span className="row wrap">
              <strong>{words.numbered(version)}</strong>
              {version === agent.version && (
                <span className="badge" data-tone="accent">
                  {words.current}
                </span>
              )}
              {restoredFrom && <span className="badge">{words.restoredFrom(restoredFrom)}</span>}
            </span>
            <span className="muted">{what}</span>
          </span>
          <span className="faint">
            <time dateTime={createdAt} title={t.format.exactly(createdAt)}>
              {t.format.when(createdAt)}
            </time>{' '}
            {key && words.by(key)}
          </span>
        </summary>
        {open && (
          <div className="stack">
            <VersionChanges agent={agent} saved={saved} />
            {version < agent.version && (
              <div className="row">
                <Opener
                  icon={<RotateCcw />}
                  needs="configure"
                  dialog={(close) => <RestoreDialog agent={agent} earlier={saved} onClose={close} />}
                >
                  {words.restoreNamed(version)}
                </Opener>
              </div>
            )}
          </div>
        )}
      </details>
    </li>
  );
}

export default function History({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const words = useVersionWords();
  const { client } = useAccess();
  const query = useInfiniteQuery({
    queryKey: ['agents', 'versions', agent.id],
    queryFn: ({ pageParam, signal }) =>
      client.agents.versions(agent.id, { limit: PAGE_VERSIONS, signal }).page(pageParam),
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
  });
  return (
    <div className="sheet stack">
      <Heading title={t.tabs.versions} lead={words.lead} />
      <Loaded query={query}>
        {({ pages }) => (
          <ol className="surface versions">
            {pages
              .flatMap(({ items }) => items)
              .map((saved) => (
                <Version key={saved.version} agent={agent} saved={saved} />
              ))}
          </ol>
        )}
      </Loaded>
      {query.hasNextPage && (
        <div className="row">
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            {t.common.earlier}
          </Button>
        </div>
      )}
    </div>
  );
}
