import { QueryClient, QueryClientProvider, replaceEqualDeep, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import type { SubthreadClient } from '../../../../shared/client/index.ts';
import { DraftStore } from '../forms/draft-store.ts';
import { isAnyUnderWay } from '../forms/submit.ts';
import { Button } from '../ui/button.tsx';
import { forgetSecrets, Secrets } from '../ui/secret.tsx';
import { Failed, Loading } from '../ui/states.tsx';
import { clearToasts, toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { AccessContext, connect } from './access.ts';
import { API_URL, dropKey, savedKey, signOut } from './saved-key.ts';
import { Shell } from './shell.tsx';
import { SignIn } from './sign-in.tsx';
import { linkState } from './sign-in-link.ts';
import { useValue } from './value.ts';

/** React Query's own sharing, unless it takes a number that `parseJson` kept as text for an object, and copies it. */
function structuralSharing(old: unknown, next: unknown): unknown {
  const shared = replaceEqualDeep(old, next);
  return shared === old || !JSON.stringify(shared)?.includes('{"rawJSON":') ? shared : next;
}

function createQueries(): QueryClient {
  return new QueryClient({
    // The client retries by itself, and a local stack answers while the browser thinks itself offline.
    defaultOptions: {
      queries: { retry: false, networkMode: 'always', structuralSharing },
      mutations: { networkMode: 'always' },
    },
  });
}

function SignedIn({ client }: { client: SubthreadClient }): ReactNode {
  const t = useWords();
  const query = useQuery({ queryKey: ['me'], queryFn: ({ signal }) => client.me({ signal }) });
  const me = query.data;
  const place = JSON.stringify([API_URL, me?.workspace]);
  const drafts = useMemo(() => new DraftStore(place), [place]);
  const access = useMemo(() => me && { client, me, place, drafts }, [client, me, place, drafts]);

  useEffect(() => {
    const warn = (event: Event): void => {
      if (drafts.all.get().size > 0 || isAnyUnderWay()) event.preventDefault();
    };
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [drafts]);

  if (access) {
    return (
      <AccessContext value={access}>
        <Shell />
        <Secrets />
      </AccessContext>
    );
  }
  return (
    <main className="door">
      {query.error ? (
        <Failed error={query.error} retry={query.refetch}>
          <Button onClick={signOut}>{t.access.signOut}</Button>
        </Failed>
      ) : (
        <Loading />
      )}
    </main>
  );
}

/** Each key has its own cache, so nothing that one key read is shown to the next. */
function WithKey({ apiKey }: { apiKey: string }): ReactNode {
  const [client] = useState(() => connect(apiKey, () => dropKey(apiKey)));
  const [queries] = useState(createQueries);
  useEffect(() => {
    forgetSecrets();
    return clearToasts;
  }, []);
  return (
    <QueryClientProvider client={queries}>
      <SignedIn client={client} />
    </QueryClientProvider>
  );
}

export function App(): ReactNode {
  const t = useWords();
  const { key, refused } = useValue(savedKey);
  const link = useValue(linkState);
  useEffect(() => {
    if (link !== 'refused' || !key) return;
    linkState.set('none');
    toast(t.access.linkIgnored, 'warning');
  }, [link, key, t]);

  if (link === 'checking') {
    return (
      <main className="door">
        <Loading />
      </main>
    );
  }
  if (key) return <WithKey key={key} apiKey={key} />;
  return <SignIn why={link === 'refused' ? t.access.linkRefused : refused && t.errors.unauthorized} />;
}
