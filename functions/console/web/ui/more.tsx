import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface Props {
  title: string;
  /** What is set inside, so that it is seen while this is closed. */
  summary: string;
  /** Edited fields stay in the form while it is closed, so that their faults have a place. */
  edited: boolean;
  children: ReactNode;
}

/** Fields that most people never need. */
export function More({ title, summary, edited, children }: Props): ReactNode {
  const [open, setOpen] = useState(edited);
  return (
    <details className="more" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight />
        <strong>{title}</strong>
        {!open && <span className="faint grow clip">{summary}</span>}
      </summary>
      {(open || edited) && <div className="stack">{children}</div>}
    </details>
  );
}
