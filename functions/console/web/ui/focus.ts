/** How long a control that had the focus may take to vanish, as its list is read again. */
const WATCH_MS = 1_000;

/** After a dialog or a save: if the focused control goes away, the focus moves to the page's heading, and not to nothing. */
export function keepFocus(): void {
  const restore = (): void => {
    if (document.activeElement === document.body) document.querySelector<HTMLElement>('h1')?.focus();
  };
  const observer = new MutationObserver(restore);
  observer.observe(document.body, { childList: true, subtree: true });
  setTimeout(() => observer.disconnect(), WATCH_MS);
}
