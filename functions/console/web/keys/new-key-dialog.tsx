import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { KeyInput, NewKey, Scope } from '../../../../shared/client/index.ts';
import { AgentChecks } from '../agents/agent-checks.tsx';
import { useAccess } from '../app/access.ts';
import { randomId } from '../app/random-id.ts';
import type { Attempt } from '../forms/attempt.ts';
import { type Draft, useDraft } from '../forms/drafts.ts';
import { FieldError } from '../forms/errors.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Check, Checks, Select, TextField, toggled } from '../ui/field.tsx';
import { reveal } from '../ui/secret.tsx';
import { useWords } from '../words/index.ts';

const LIFETIME_HOURS = [1, 24, 7 * 24, 30 * 24, 90 * 24, 365 * 24];

const BLANK = { name: '', hours: '', forOwner: false, owner: '', dailyTokens: '', traces: false };
type Values = typeof BLANK & { scopes: Scope[]; agents: string[] };

function OwnerFields({ values, change }: Draft<Values>): ReactNode {
  const t = useWords();
  return (
    <>
      <TextField
        name="owner"
        label={t.keys.owner}
        hint={t.keys.ownerHint}
        rule={t.keys.ownerRule}
        required
        spellCheck={false}
        value={values.owner}
        onValue={(owner) => change({ owner })}
      />
      <Checks name="agents" label={t.keys.agents}>
        <AgentChecks value={values.agents} onValue={(agents) => change({ agents })} />
      </Checks>
      <TextField
        name="dailyTokens"
        label={t.keys.dailyTokens}
        hint={t.keys.dailyTokensHint}
        type="number"
        min={0}
        value={values.dailyTokens}
        onValue={(dailyTokens) => change({ dailyTokens })}
      />
      <Check
        label={t.keys.traces}
        hint={t.keys.tracesHint}
        checked={values.traces}
        onValue={(traces) => change({ traces })}
      />
    </>
  );
}

export function NewKeyDialog({ onClose }: { onClose(): void }): ReactNode {
  const t = useWords();
  const { client, me } = useAccess();
  const queries = useQueryClient();
  const scopes = me.scopes.filter((scope) => scope === 'read');
  const draft = useDraft<Values>('new key', { ...BLANK, scopes, agents: [] });
  const { values, change } = draft;

  function accessOf({ forOwner, scopes, owner, agents, dailyTokens, traces }: Values): KeyInput {
    if (!forOwner && scopes.length === 0) throw new FieldError('scopes', t.keys.noScope);
    if (!forOwner) return { scopes };
    if (agents.length === 0) throw new FieldError('agents', t.keys.noAgent);
    const budget = dailyTokens ? Number(dailyTokens) : undefined;
    return { scopes: ['run'], owner: owner.trim(), agents, dailyTokens: budget, traces };
  }
  async function submit({ once }: Attempt): Promise<NewKey> {
    const name = values.name.trim() || undefined;
    const expiresInSeconds = Number(values.hours) * 3_600 || undefined;
    const input = { ...accessOf(values), name, expiresInSeconds };
    try {
      return await client.keys.create(input, { idempotencyKey: once('key', randomId) });
    } finally {
      queries.invalidateQueries({ queryKey: ['keys'] });
    }
  }

  return (
    <FormDialog
      name="new key"
      title={t.keys.create}
      action={t.keys.createAction}
      draft={draft}
      submit={submit}
      done={({ key, name }) => reveal({ title: t.keys.created, lead: name ?? undefined, secret: key })}
      onClose={onClose}
    >
      <TextField
        name="name"
        label={t.agents.name}
        hint={t.keys.nameHint}
        maxLength={200}
        value={values.name}
        onValue={(name) => change({ name })}
      />
      <Select
        label={t.keys.lifetime}
        hint={me.expiresAt && t.keys.withYours(t.format.when(me.expiresAt))}
        value={values.hours}
        onValue={(hours) => change({ hours })}
      >
        <option value="">{me.expiresAt ? t.format.when(me.expiresAt) : t.keys.never}</option>
        {LIFETIME_HOURS.map((hours) => (
          <option key={hours} value={hours}>
            {hours < 24 ? t.keys.inHours(hours) : t.keys.inDays(hours / 24)}
          </option>
        ))}
      </Select>
      {me.scopes.includes('run') && (
        <Check
          label={t.keys.forOwner}
          hint={t.keys.forOwnerHint}
          checked={values.forOwner}
          onValue={(forOwner) => change({ forOwner })}
        />
      )}
      {values.forOwner ? (
        <OwnerFields {...draft} />
      ) : (
        <Checks name="scopes" label={t.keys.scopes}>
          {(Object.keys(t.scopes) as Scope[]).map((scope) => (
            <Check
              key={scope}
              name={me.scopes.includes(scope) ? 'scopes' : undefined}
              label={t.scopes[scope].name}
              hint={me.scopes.includes(scope) ? t.scopes[scope].text : t.keys.cannotGive}
              disabled={!me.scopes.includes(scope)}
              checked={values.scopes.includes(scope)}
              onValue={(on) => change({ scopes: toggled(values.scopes, scope, on) })}
            />
          ))}
        </Checks>
      )}
    </FormDialog>
  );
}
