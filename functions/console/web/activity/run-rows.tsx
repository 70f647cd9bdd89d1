import type { ReactNode } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { linkTo } from '../app/place.ts';
import { wordsFor } from '../runs/outcome.tsx';
import { Measures, Status } from '../runs/status.tsx';
import { useWords, type Words } from '../words/index.ts';
import { useAgentName } from './filters.tsx';

/** A prompt may be a megabyte, and a row shows one line of it. */
const PROMPT_CHARACTERS = 300;

function reasonOf(t: Words, { status, stopReason, error, pending }: Run): string | undefined {
  if (error) return wordsFor(t.failures, error.code) ?? error.detail;
  if (status === 'incomplete') return t.runs.cutShort(wordsFor(t.limits.names, stopReason) ?? stopReason ?? '');
  return pending.length > 0 ? t.activity.waitsFor([...new Set(pending.map(({ name }) => name))]) : undefined;
}

/** Why a run did not complete, or what it waits for. */
function Why(run: Run): ReactNode {
  const reason = reasonOf(useWords(), run);
  return (
    reason && (
      <span className="why clamp" data-tone={run.error ? 'danger' : 'warning'}>
        {reason}
      </span>
    )
  );
}

export function RunRows({ runs }: { runs: Run[] }): ReactNode {
  const t = useWords();
  const nameOf = useAgentName();
  const facts = ({ agent, parent, owner, createdAt }: Run): string =>
    [
      t.format.when(createdAt),
      parent ? t.activity.calledBy(nameOf(agent), nameOf(parent)) : nameOf(agent),
      ...(owner ? [t.activity.ownedBy(owner)] : []),
    ].join(' · ');
  return (
    <ul className="surface run-rows">
      {runs.map((run) => (
        <li key={run.id}>
          <a href={linkTo({ section: 'threads', thread: run.thread, run: run.id })}>
            <strong className="clip">
              {run.kind === 'reset' ? t.activity.reset : run.prompt.slice(0, PROMPT_CHARACTERS)}
            </strong>
            <Status {...run} />
            <span className="faint clip facts">{facts(run)}</span>
            <Measures {...run} />
            <Why {...run} />
          </a>
        </li>
      ))}
    </ul>
  );
}
