import { type ComponentType, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { Button } from '../ui/button.tsx';
import { useWords } from '../words/index.ts';

/** More than the box can show. The rest is not laid out until it is asked for. */
const MOST_CHARACTERS = 3_000;

/** The start of a text. If there is more, it fades out above a button that shows it all. */
export function Excerpt({ text, Text }: { text: string; Text: ComponentType<{ text: string }> }): ReactNode {
  const t = useWords();
  const ref = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    const observer = new ResizeObserver(() => setOverflows(box.scrollHeight > box.clientHeight + 1));
    observer.observe(box);
    return () => observer.disconnect();
  }, []);
  const isCut = !open && (overflows || text.length > MOST_CHARACTERS);
  return (
    <div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a link that takes the focus must not be out of sight */}
      <div ref={ref} className={open ? undefined : 'excerpt'} data-cut={isCut} onFocus={() => isCut && setOpen(true)}>
        <Text text={open ? text : text.slice(0, MOST_CHARACTERS)} />
      </div>
      {(open || isCut) && (
        <Button small look="quiet" className="show-more" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? t.runs.showLess : t.runs.showMore}
        </Button>
      )}
    </div>
  );
}
