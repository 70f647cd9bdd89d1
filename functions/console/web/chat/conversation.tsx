import { useQuery, useQueryClient } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Thread } from '../../../../shared/client/index.ts';
import { codeOf, useAccess } from '../app/access.ts';
import { linkTo, usePlace, withThread } from '../app/place.ts';
import { useStreams } from '../runs/live.ts';
import { SessionPanel } from '../runs/session-panel.tsx';
import { POLL_MS, ThreadRunsContext, useRunsFeed } from '../runs/thread-runs.ts';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Exchanges } from './exchanges.tsx';
import { ThreadActions } from './thread-actions.tsx';

interface Props {
  agent?: string;
  shortcuts: ReactNode;
}

function Opened({ thread, agent, shortcuts }: Props & { thread: Thread }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const place = usePlace();
  const feed = useRunsFeed(thread);
  useStreams(feed);
  const named = useQuery({
    queryKey: ['thread', thread.id, 'linked', place.run],
    queryFn: ({ signal }) => client.runs.get(thread.id, place.run as string, { signal }),
    enabled: Boolean(place.run),
  });
  const linked = place.session ? undefined : named.data;
  // A message shows whole in the chat. A call may be folded away there, so its session opens beside it.
  const session = place.session ?? (linked?.kind === 'delegation' ? linked.session.id : undefined);
  return (
    <ThreadRunsContext value={feed}>
      <div className="conversation">
        <div className="bar">
          {shortcuts}
          <h2 className="grow clip">{thread.title || thread.id}</h2>
          <ThreadActions thread={thread} />
        </div>
        {['run_not_found', 'invalid_request'].includes(codeOf(named.error) ?? '') && (
          <Notice tone="warning">{t.link.noRun}</Notice>
        )}
        <Loaded query={feed.query}>{() => <Exchanges agent={agent ?? thread.agents[0]} linked={linked} />}</Loaded>
      </div>
      {session && <SessionPanel key={session} session={session} />}
    </ThreadRunsContext>
  );
}

function Missing(): ReactNode {
  const t = useWords();
  const { me } = useAccess();
  const place = usePlace();
  return (
    <div className="failed" role="alert">
      <Empty icon={<SearchX />} title={t.link.noThread} text={t.link.why(me.workspace)}>
        <a className="button" href={linkTo(withThread(place))}>
          {t.link.all}
        </a>
      </Empty>
    </div>
  );
}

export function Conversation({ id, ...props }: Props & { id: string }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  const query = useQuery({
    queryKey: ['thread', id, 'self'],
    queryFn: ({ signal }) => client.threads.get(id, { signal }),
    refetchInterval: POLL_MS.idle,
    gcTime: 0,
  });
  const isMissing = codeOf(query.error) === 'thread_not_found';
  useEffect(() => {
    if (isMissing) queries.invalidateQueries({ queryKey: ['threads'] });
  }, [isMissing, queries]);

  const thread = isMissing ? undefined : query.data;
  // A thread that was deleted and made again under its id is another conversation.
  if (thread && !thread.copying) return <Opened key={thread.createdAt} thread={thread} {...props} />;
  return (
    <div className="conversation">
      <div className="bar">
        {props.shortcuts}
        <h2 className="grow clip">{thread?.title || id}</h2>
      </div>
      {isMissing ? <Missing /> : <Loaded query={query}>{() => <Notice>{t.redo.copying}</Notice>}</Loaded>}
    </div>
  );
}
