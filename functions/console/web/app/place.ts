import { useMemo, useSyncExternalStore } from 'react';

export const SECTIONS = ['agents', 'threads', 'activity', 'keys', 'webhooks'] as const;
export const TABS = ['instruction', 'sub-agents', 'tools', 'limits', 'chat', 'versions'] as const;
export type Tab = (typeof TABS)[number];

/** From `of` on they are the Activity page's: an agent, an owner, a status, a number of days, and a grouping. */
const DETAILS = ['thread', 'session', 'run', 'view', 'of', 'owner', 'status', 'days', 'by'] as const;

/** All that is selected. It lives in the URL's fragment, so the server has one page whatever the prefix. */
export interface Place extends Partial<Record<(typeof DETAILS)[number], string>> {
  section: (typeof SECTIONS)[number];
  agent?: string;
  tab?: Tab;
}

function parse(hash: string): Place {
  const [path = '', query] = hash.split('?');
  const [, section, agent, tab] = path.split('/');
  const details = new URLSearchParams(query);
  return {
    section: SECTIONS.find((known) => known === section) ?? 'agents',
    agent: (section === 'agents' && agent) || undefined,
    tab: TABS.find((known) => known === tab),
    ...Object.fromEntries(DETAILS.map((name) => [name, details.get(name) || undefined])),
  };
}

export function linkTo(place: Place): string {
  const path = [place.section, place.agent, place.tab].filter(Boolean).join('/');
  const query = new URLSearchParams(DETAILS.flatMap((name) => (place[name] ? [[name, place[name]]] : []))).toString();
  return `#/${path}${query && `?${query}`}`;
}

export function agentPlace(agent: string, tab?: Tab): Place {
  return { section: 'agents', agent, tab };
}

/** The same page, with another conversation or with none. */
export function withThread({ section, agent, tab }: Place, thread?: string): Place {
  return { section, agent, tab, thread };
}

export function go(place: Place): void {
  location.hash = linkTo(place);
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function usePlace(): Place {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}
