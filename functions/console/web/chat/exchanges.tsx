import { MessageSquare } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { hasEnded, type Run } from '../../../../shared/client/index.ts';
import { go, usePlace, withThread } from '../app/place.ts';
import { useThreadRuns } from '../runs/thread-runs.ts';
import { stretches, Undone } from '../runs/undone.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Empty, ErrorNotice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Composer } from './composer.tsx';
import { Exchange } from './exchange.tsx';
import { useOutbox } from './outbox.ts';
import { Suggestions, useIsOffline, wasSuggested } from './suggestions.tsx';
import { Team } from './team.tsx';

const NEWEST = '.exchange:nth-last-child(1 of .exchange)';
/** Whoever approves a call must see its input first, and the end of the chat may be a screen below that. */
const WAITING_CALL = `${NEWEST} .pending`;
/** What a suggestion is there to show. The reply below would push it out of view. */
const SECOND_CALL = `${NEWEST} .execution ~ .execution`;

/** Undefined if a run on the way up is on a page that has not been read. */
function topOf(runs: Run[], id: string | undefined): Run | undefined {
  const run = runs.find((other) => other.id === id);
  return run?.parentRun ? topOf(runs, run.parentRun) : run;
}

/** The modes of which the conversation has shown a second call. */
function modesSeen(runs: Run[]): string[] {
  const modes = runs.flatMap(({ kind, session, rewound }) => (kind === 'delegation' && !rewound ? session.mode : []));
  return modes.filter((mode, index) => modes.indexOf(mode) < index);
}

interface Props {
  /** Undefined for a thread that has never been used, unless it was opened from an agent's page. */
  agent?: string;
  /** The run that the address names, if it names no session. */
  linked?: Run;
}

/** A conversation's messages, and the box that adds to them. */
export function Exchanges({ agent, linked }: Props): ReactNode {
  const t = useWords();
  const place = usePlace();
  const { thread, runs, older, add, query } = useThreadRuns();
  const [sent, setSent] = useState<string>();
  const isOffline = useIsOffline(agent);
  const outbox = useOutbox({
    agent: agent ?? '',
    thread,
    onSent(run) {
      add(run);
      setSent(run.id);
      if (linked) go(withThread(place, thread));
    },
  });

  const top = runs.filter(({ parentRun }) => !parentRun);
  const standing = top.filter(({ rewound }) => !rewound);
  const linkedTop = topOf(runs, linked?.id);
  // A page may hold nothing but the children of one run, and a link may name a run of long ago.
  const needsOlder =
    standing.length === 0 || (linked && !linkedTop) || runs.some((run) => !hasEnded(run) && !topOf(runs, run.id));
  useEffect(() => {
    if (needsOlder && older && !older.busy && !older.error) older.load();
  }, [needsOlder, older]);

  const { original } = outbox.message;
  const editedAt = standing.findIndex(({ id }) => original?.undo && id === original.id);
  const atStake = editedAt < 0 ? [] : standing.slice(editedAt);
  const show = (run: Run): ReactNode => (
    <Exchange
      key={run.id}
      run={run}
      next={standing[standing.indexOf(run) + 1]}
      outbox={outbox}
      linked={run === linkedTop}
      atStake={atStake.includes(run)}
    />
  );
  const showUndone = (undone: [Run, ...Run[]]): ReactNode => (
    <Undone
      key={undone[0].id}
      label={t.redo.undoneCount(undone.length)}
      wanted={undone.some((run) => run === linkedTop)}
    >
      {undone.map(show)}
    </Undone>
  );
  const last = runs.find(({ id }) => id === sent);
  const later = atStake.slice(1).filter(({ kind }) => kind !== 'reset').length;
  // The offline model never delegates by itself, so whoever chats with it would not see the switch at work.
  const suggestions = isOffline && !older && <Suggestions outbox={outbox} seen={modesSeen(runs)} />;
  const target = wasSuggested(t, top.at(-1)) ? SECOND_CALL : WAITING_CALL;

  return (
    <>
      {agent && <Team agent={agent} />}
      <Scroller
        label={t.tabs.chat}
        focus={`${sent} ${linkedTop?.id}`}
        target={linked ? undefined : target}
        older={older}
      >
        {runs.length === 0 && <Empty icon={<MessageSquare />} title={t.chat.empty} text={t.chat.emptyText} />}
        {stretches(top, ({ rewound }) => rewound).map((some) => (some[0].rewound ? showUndone(some) : show(some[0])))}
        <ErrorNotice error={query.error} />
      </Scroller>
      <p className="unseen" aria-live="polite">
        {last && (last.pending.length > 0 ? t.pending.status : hasEnded(last) && t.status[last.status])}
      </p>
      {agent && <Composer outbox={outbox} later={later} suggestions={suggestions} />}
    </>
  );
}
