import { type ReactNode, useState } from 'react';
import type { Scope } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Check, TextField } from '../ui/field.tsx';
import { reveal } from '../ui/secret.tsx';
import { useWords } from '../words/index.ts';

export function NewKeyDialog({ refresh, onClose }: { refresh(): unknown; onClose(): void }): ReactNode {
  const t = useWords();
  const { client, me } = useAccess();
  const [name, setName] = useState('');
  const [scopes, setScopes] = useState<Scope[]>(me.scopes.filter((scope) => scope === 'read'));

  async function submit(): Promise<void> {
    if (scopes.length === 0) throw new Error(t.keys.noScope);
    reveal({
      title: t.keys.created,
      secret: (await client.keys.create({ name: name.trim() || undefined, scopes })).key,
    });
    refresh();
  }

  return (
    <FormDialog title={t.keys.create} action={t.keys.createAction} submit={submit} onClose={onClose}>
      <TextField label={t.agents.name} hint={t.keys.nameHint} maxLength={200} value={name} onValue={setName} />
      <fieldset className="field">
        <legend>{t.keys.scopes}</legend>
        {(Object.keys(t.scopes) as Scope[]).map((scope) => (
          <Check
            key={scope}
            label={t.scopes[scope].name}
            hint={me.scopes.includes(scope) ? t.scopes[scope].text : t.keys.cannotGive}
            disabled={!me.scopes.includes(scope)}
            checked={scopes.includes(scope)}
            onValue={(on) => setScopes(on ? [...scopes, scope] : scopes.filter((other) => other !== scope))}
          />
        ))}
      </fieldset>
    </FormDialog>
  );
}
