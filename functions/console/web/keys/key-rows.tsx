import { useQueryClient } from '@tanstack/react-query';
import { Clock, KeyRound, UserRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Key } from '../../../../shared/client/index.ts';
import { codeOf, useAccess } from '../app/access.ts';
import { dropKey, savedKey } from '../app/saved-key.ts';
import { ignoreGone } from '../forms/errors.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { useWords, type Words } from '../words/index.ts';

/** A key that expires within this long is marked. */
const SOON_MS = 7 * 86_400_000;

function nameOf(t: Words, { name, owner }: Key): string {
  return [owner, name].filter(Boolean).join(' · ') || t.keys.unnamed;
}

function RevokeDialog({ apiKey, onClose }: { apiKey: Key; onClose(): void }): ReactNode {
  const t = useWords();
  const { client, me } = useAccess();
  const queries = useQueryClient();
  const own = apiKey.id === me.keyId;
  async function submit(): Promise<void> {
    const { key } = savedKey.get();
    await ignoreGone(client.keys.delete(apiKey.id)).catch((error) => {
      // One's own key is refused at the second try if the first has worked.
      if (!own || codeOf(error) !== 'unauthorized') throw error;
    });
    if (own && key) dropKey(key);
    else await queries.invalidateQueries({ queryKey: ['keys'] });
  }
  return (
    <FormDialog
      name={`revoke ${apiKey.id}`}
      title={t.keys.revokeNamed(nameOf(t, apiKey))}
      lead={own ? t.keys.revokeOwn : t.keys.revokeText}
      action={t.keys.revoke}
      danger
      submit={submit}
      done={own ? () => undefined : undefined}
      onClose={onClose}
    />
  );
}

function KeyRow({ apiKey, onRevoke }: { apiKey: Key; onRevoke(): void }): ReactNode {
  const t = useWords();
  const { id, owner, agents, scopes, dailyTokens, traces, expiresAt, createdAt } = apiKey;
  const name = nameOf(t, apiKey);
  const own = id === useAccess().me.keyId;
  const facts = [
    t.keys.madeAt(t.format.when(createdAt)),
    agents?.join(', '),
    dailyTokens !== undefined && t.keys.perDay(dailyTokens),
    traces && t.keys.seesTraces,
  ];
  return (
    <li className="row wrap">
      <span className="emblem">{owner ? <UserRound /> : <KeyRound />}</span>
      <div className="grow">
        <strong className="clip">{own ? `${name} (${t.keys.own})` : name}</strong>
        <p className="faint">{facts.filter(Boolean).join(' · ')}</p>
        <code className="faint clip">{id}</code>
      </div>
      <div className="row wrap badges">
        {expiresAt && (
          <span className="badge" data-tone={Date.parse(expiresAt) - Date.now() < SOON_MS ? 'warning' : undefined}>
            <Clock />
            {t.keys.expires(t.format.when(expiresAt))}
          </span>
        )}
        {scopes.map((scope) => (
          <span key={scope} className="badge">
            {t.scopes[scope]?.name ?? scope}
          </span>
        ))}
      </div>
      <Button small className="destructive last" label={t.keys.revokeNamed(name)} onClick={onRevoke}>
        {t.keys.revoke}
      </Button>
    </li>
  );
}

/** Newest first. */
export function KeyRows({ keys }: { keys: Key[] }): ReactNode {
  const [revoking, setRevoking] = useState<Key>();
  return (
    <>
      {keys.length > 0 && (
        <ul className="surface rows">
          {keys
            .toSorted((a, b) => b.createdAt.localeCompare(a.createdAt))
            .map((key) => (
              <KeyRow key={key.id} apiKey={key} onRevoke={() => setRevoking(key)} />
            ))}
        </ul>
      )}
      {revoking && <RevokeDialog apiKey={revoking} onClose={() => setRevoking(undefined)} />}
    </>
  );
}
