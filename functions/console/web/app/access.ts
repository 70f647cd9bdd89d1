import { createContext, use } from 'react';
import { type Me, type Scope, SubthreadClient, SubthreadError } from '../../../../shared/client/index.ts';
import { parseJson } from '../../../../shared/contract/json.ts';
import type { DraftStore } from '../forms/draft-store.ts';
import { useWords } from '../words/index.ts';
import { API_URL } from './saved-key.ts';

/** What lasts as long as one sign-in. */
export interface Access {
  client: SubthreadClient;
  me: Me;
  /** The deployment and the workspace, under which the browser keeps what is unfinished. */
  place: string;
  drafts: DraftStore;
}

export const AccessContext = createContext<Access | undefined>(undefined);

/** A person is waiting, so it gives up sooner than a program would. `onRefused` hears of every 401. */
export function connect(key?: string, onRefused?: () => void): SubthreadClient {
  async function send(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, init);
    if (response.status === 401 && url.startsWith(`${API_URL}/v1/`)) onRefused?.();
    return response;
  }
  return new SubthreadClient({ url: API_URL, key, retries: 1, patienceSeconds: 20, fetch: send, parse: parseJson });
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof SubthreadError ? error.code : undefined;
}

export function useAccess(): Access {
  return use(AccessContext) as Access;
}

/** Why the key may not do what needs `scope`; undefined if it may. */
export function useRefusal(scope: Scope | undefined): string | undefined {
  const t = useWords();
  const access = use(AccessContext);
  return scope && !access?.me.scopes.includes(scope) ? t.access.lacks(t.scopes[scope].name) : undefined;
}
