import type { ReactNode } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { linkTo } from '../app/place.ts';
import { Measures, Status } from '../runs/status.tsx';
import { useWords } from '../words/index.ts';
import { useAgentName } from './filters.tsx';

/** A prompt may be a megabyte, and a row shows one line of it. */
const PROMPT_CHARACTERS = 300;

function Why({ error, pending }: Run): ReactNode {
  const t = useWords();
  if (!error && pending.length === 0) return null;
  return (
    <span className="why clamp" data-tone={error ? 'danger' : 'warning'}>
      {error ? error.detail : t.activity.waitsFor([...new Set(pending.map(({ name }) => name))])}
    </span>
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
