import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Webhook, WebhookInput } from '../../../../shared/client/index.ts';
import { AgentChecks } from '../agents/agent-checks.tsx';
import { deriveId } from '../agents/derive-id.ts';
import { useAccess } from '../app/access.ts';
import type { Attempt } from '../forms/attempt.ts';
import { createOnce } from '../forms/create.ts';
import { useDraft } from '../forms/drafts.ts';
import { FieldError } from '../forms/errors.ts';
import { clashes, merge } from '../forms/merge.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Check, Checks, TextField, toggled } from '../ui/field.tsx';
import { reveal } from '../ui/secret.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords, type Words } from '../words/index.ts';

interface Values extends Pick<Webhook, 'url' | 'events' | 'agents'> {
  name: string;
}

const BLANK: Values = { name: '', url: '', events: ['run.ended', 'run.pending'], agents: null };

function valuesOf({ id, url, events, agents }: Webhook): Values {
  return { name: id, url, events, agents };
}

function inputOf(t: Words, { url, events, agents }: Values): WebhookInput {
  if (events.length === 0) throw new FieldError('events', t.webhooks.noEvent);
  if (agents?.length === 0) throw new FieldError('agents', t.keys.noAgent);
  return { url: url.trim(), events, agents };
}

export function revealSecret(t: Words, { id, secret = '' }: Webhook): void {
  reveal({ title: t.problems.about(t.webhooks.secret, id), lead: t.webhooks.secretLead, secret });
}

interface Props {
  /** Without one, a new one is made. */
  webhook?: Webhook;
  taken?: string[];
  onClose(): void;
}

export function WebhookDialog({ webhook, taken = [], onClose }: Props): ReactNode {
  const t = useWords();
  const { webhooks } = useAccess().client;
  const queries = useQueryClient();
  const form = webhook ? `webhook ${webhook.id} ${webhook.createdAt}` : 'new webhook';
  const draft = useDraft(form, webhook ? valuesOf(webhook) : BLANK);
  const { values, change } = draft;

  function create(attempt: Attempt): Promise<Webhook> {
    const input = inputOf(t, values);
    const firstUrl = attempt.once('url', () => input.url);
    return createOnce(attempt, {
      name: values.name.trim(),
      stem: 'webhook',
      list: () => webhooks.list({ limit: 100 }).all(),
      create: (id) => webhooks.put(id, input, { ifNoneMatch: '*' }),
      isOurs: ({ url }) => url === firstUrl || url === input.url,
      // Its secret was lost with the answer, so it gets another.
      finish: ({ id }) => webhooks.put(id, input).then(() => webhooks.rotate(id, { overlapSeconds: 0 })),
    });
  }
  function edit(attempt: Attempt, id: string): Promise<Webhook> {
    return merge(attempt, {
      read: () => webhooks.get(id),
      conflicts: (now) => clashes(draft, valuesOf(now)),
      write: (now) => webhooks.put(id, inputOf(t, { ...valuesOf(now), ...draft.changed }), { ifMatch: now.etag }),
    });
  }
  const submit = (attempt: Attempt): Promise<Webhook> =>
    (webhook ? edit(attempt, webhook.id) : create(attempt)).finally(() =>
      queries.invalidateQueries({ queryKey: ['webhooks'] }),
    );

  return (
    <FormDialog
      name={form}
      title={webhook ? t.common.editNamed(webhook.id) : t.webhooks.create}
      action={webhook ? t.common.save : t.webhooks.createAction}
      draft={draft}
      submit={submit}
      done={(saved) => (webhook ? toast(t.agents.saved) : revealSecret(t, saved))}
      onClose={onClose}
    >
      {!webhook && (
        <TextField
          label={t.agents.name}
          hint={values.name.trim() ? t.common.derivedId(deriveId(values.name, 'webhook', taken)) : t.webhooks.nameHint}
          required
          value={values.name}
          onValue={(name) => change({ name })}
        />
      )}
      <TextField
        name="url"
        label={t.tools.url}
        type="url"
        required
        placeholder="https://"
        value={values.url}
        onValue={(url) => change({ url })}
      />
      <Checks name="events" label={t.webhooks.events}>
        {BLANK.events.map((event) => (
          <Check
            key={event}
            name="events"
            label={t.webhooks.eventNames[event]}
            hint={<code>{event}</code>}
            checked={values.events.includes(event)}
            onValue={(on) => change({ events: toggled(values.events, event, on) })}
          />
        ))}
      </Checks>
      <Checks name="agents" label={t.webhooks.agents}>
        <Check
          name="agents"
          label={t.webhooks.allAgents}
          checked={values.agents === null}
          onValue={(all) => change({ agents: all ? null : [] })}
        />
        {values.agents && <AgentChecks value={values.agents} onValue={(agents) => change({ agents })} />}
      </Checks>
    </FormDialog>
  );
}
