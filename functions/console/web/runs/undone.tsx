import { ChevronRight, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { useWords } from '../words/index.ts';

/** Splits a list into stretches: each is one item that stands, or all the undone ones in a row. */
export function stretches<Item>(items: Item[], isUndone: (item: Item) => unknown): [Item, ...Item[]][] {
  const all: [Item, ...Item[]][] = [];
  for (const item of items) {
    const last = all.at(-1);
    if (last && isUndone(last[0]) && isUndone(item)) last.push(item);
    else all.push([item]);
  }
  return all;
}

interface Props {
  label: string;
  /** The address names a run in it, so it starts open. */
  wanted: boolean;
  children: ReactNode;
}

/** What a rewind has undone: one line, until it is opened. */
export function Undone({ label, wanted, children }: Props): ReactNode {
  const t = useWords();
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? wanted;
  return (
    <>
      <div className="mark">
        <Button small look="quiet" icon={<Undo2 />} aria-expanded={open} onClick={() => choose(!open)}>
          {label}
          <ChevronRight className="chevron" />
        </Button>
      </div>
      {open && (
        <div className="undone">
          <p className="aside">{t.redo.undoneText}</p>
          {children}
        </div>
      )}
    </>
  );
}
