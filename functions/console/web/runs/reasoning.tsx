import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import { Fold, Markdown } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';

/** More than the box of a `Tail` can show. */
const TAIL_CHARACTERS = 800;

export function Reasoning({ text }: { text: string }): ReactNode {
  return (
    <Fold icon={<Brain />} title={useWords().runs.reasoning}>
      <Markdown text={text} />
    </Fold>
  );
}

/** The last lines of a text that is being written. */
export function Tail({ text }: { text: string }): ReactNode {
  return (
    <div className="tail">
      <p className="plain">{text.slice(-TAIL_CHARACTERS).trim()}</p>
    </div>
  );
}

/** Reasoning, while the model writes it. */
export function Thinking({ text }: { text: string }): ReactNode {
  return (
    <div className="thinking">
      <p className="aside">
        <Brain />
        {useWords().runs.thinking}
      </p>
      <Tail text={text} />
    </div>
  );
}
