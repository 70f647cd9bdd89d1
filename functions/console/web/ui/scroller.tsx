import { ArrowUp } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { useWords } from '../words/index.ts';
import { Button } from './button.tsx';
import { ErrorNotice } from './states.tsx';

const NEAR_END_PX = 40;

interface Props {
  label: string;
  /** Whenever this changes, the view goes back to the target, or if there is none to the end. */
  focus?: string;
  /** A selector. By default, the element marked as the current step. */
  target?: string;
  /** Undefined at the start of the history. */
  older?: { load(): void; busy: boolean; error: Error | null };
  children: ReactNode;
}

/** What the view stays with while the content grows: the current element, or a distance from the end. */
type Hold = 'current' | number | undefined;

/**
 * A run's controls go when their work is done, as Approve and Cancel do. The focus then moves to the nearest card or
 * message that remains, so that the keyboard goes on from there. Returns what ends this.
 */
function keepFocusNear(view: HTMLElement): () => void {
  let path: HTMLElement[] = [];
  const note = (event: Event): void => {
    path = event.composedPath() as HTMLElement[];
  };
  const observer = new MutationObserver(() => {
    if (path[0]?.isConnected !== false || document.activeElement !== document.body) return;
    const near = path.find((element) => element.isConnected && element.matches('article, .exchange, .scroller'));
    if (near && near !== view) near.tabIndex = -1;
    near?.focus({ preventScroll: true });
  });
  view.addEventListener('focusin', note);
  observer.observe(view, { childList: true, subtree: true });
  return () => {
    view.removeEventListener('focusin', note);
    observer.disconnect();
  };
}

/** A history that grows at both ends. It follows the end until the reader scrolls away or opens something. */
export function Scroller({ label, focus, target = '[aria-current="step"]', older, children }: Props): ReactNode {
  const t = useWords();
  const ref = useRef<HTMLElement>(null);
  const hold = useRef<Hold>(undefined);

  function holdTo(next: Hold): void {
    hold.current = next;
    // The browser's own anchoring would look like the reader scrolling away.
    ref.current?.style.setProperty('overflow-anchor', next === undefined ? 'auto' : 'none');
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new focus starts over
  useLayoutEffect(() => {
    const view = ref.current as HTMLElement;
    let placed = 0;
    const place = (): void => {
      const current = hold.current === 'current' && view.querySelector<HTMLElement>(target);
      const fromEnd = hold.current === 'current' ? 0 : hold.current;
      if (current) view.scrollTop = current.offsetTop - 12;
      else if (fromEnd !== undefined) view.scrollTop = view.scrollHeight - view.clientHeight - fromEnd;
      placed = view.scrollTop;
    };
    const scrolled = (): void => {
      if (view.scrollTop === placed) return;
      const fromEnd = view.scrollHeight - view.clientHeight - view.scrollTop;
      // Content that shrinks pulls the view up with it, which is not the reader's doing.
      const wasPulled = view.scrollTop < placed && fromEnd < 1;
      placed = view.scrollTop;
      if (!wasPulled) holdTo(fromEnd < NEAR_END_PX ? 0 : undefined);
    };
    const clicked = (event: Event): void => {
      if ((event.target as Element).closest('summary, [aria-expanded]')) holdTo(undefined);
    };
    holdTo('current');
    place();
    const listening = new AbortController();
    view.addEventListener('scroll', scrolled, listening);
    view.addEventListener('click', clicked, listening);
    const observer = new ResizeObserver(place);
    for (const element of [view, ...view.children]) observer.observe(element);
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, [focus, target]);

  useLayoutEffect(() => keepFocusNear(ref.current as HTMLElement), []);

  function loadOlder(): void {
    const view = ref.current as HTMLElement;
    holdTo(view.scrollHeight - view.clientHeight - view.scrollTop);
    older?.load();
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={ref} className="scroller" aria-label={label} tabIndex={0}>
      <div className="scrolled">
        {older && (
          <Button small className="older" icon={<ArrowUp />} busy={older.busy} onClick={loadOlder}>
            {t.common.earlier}
          </Button>
        )}
        <ErrorNotice error={older?.error} />
        {children}
      </div>
    </section>
  );
}
