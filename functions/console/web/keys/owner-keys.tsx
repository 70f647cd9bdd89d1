import { useQuery, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Key } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { Form, FormError } from '../forms/form.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/field.tsx';
import { Opener } from '../ui/opener.tsx';
import { Heading } from '../ui/page.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { KeyRows } from './key-rows.tsx';

function EraseDialog({ owner, onClose }: { owner: string; onClose(): void }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  return (
    <FormDialog
      name={`erase ${owner}`}
      title={t.keys.eraseNamed(owner)}
      lead={t.keys.eraseText}
      action={t.keys.erase}
      danger
      submit={() => client.owners.delete(owner).then(() => queries.invalidateQueries({ queryKey: ['keys'] }))}
      done={() => toast(t.keys.erased(owner))}
      onClose={onClose}
    />
  );
}

/** An app may make thousands, so `some` are shown until one owner is asked for. */
export function OwnerKeys({ some, more }: { some: Key[]; more: boolean }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const [typed, setTyped] = useState('');
  const [owner, setOwner] = useState('');
  const { data, error, isLoading } = useQuery({
    queryKey: ['keys', owner],
    queryFn: ({ signal }) => client.keys.list({ owner, limit: 100, signal }).all(),
    enabled: owner !== '',
  });
  function type(text: string): void {
    setTyped(text);
    if (!text) setOwner('');
  }
  return (
    <section className="stack apart" aria-label={t.keys.ownerKeys}>
      <Heading title={t.keys.ownerKeys} lead={t.keys.ownerKeysLead} />
      <Form className="find" submission={{ error: error ?? undefined }} onSubmit={() => setOwner(typed.trim())}>
        <TextField
          name="owner"
          type="search"
          label={t.keys.findOwner}
          rule={t.keys.ownerRule}
          value={typed}
          onValue={type}
        />
        <Button type="submit" busy={isLoading}>
          {t.keys.find}
        </Button>
        <FormError />
      </Form>
      <KeyRows keys={owner ? (data ?? []) : some} />
      {!owner && more && <p className="muted">{t.keys.moreOwnerKeys}</p>}
      {data && (
        <div className="row wrap">
          <p className="grow muted">{data.length === 0 && t.keys.noOwnerKeys(owner)}</p>
          <Opener className="destructive" dialog={(close) => <EraseDialog owner={owner} onClose={close} />}>
            {t.keys.erase}
          </Opener>
        </div>
      )}
    </section>
  );
}
