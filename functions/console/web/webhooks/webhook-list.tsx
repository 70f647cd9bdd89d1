import { useQuery, useQueryClient } from '@tanstack/react-query';
import { KeyRound, Lock, Pencil, Plus, Trash2, Webhook as WebhookIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Webhook } from '../../../../shared/client/index.ts';
import { useAccess, useRefusal } from '../app/access.ts';
import { ignoreGone } from '../forms/errors.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select } from '../ui/field.tsx';
import { Opener } from '../ui/opener.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { Deliveries } from './deliveries.tsx';
import { revealSecret, WebhookDialog } from './webhook-dialog.tsx';

interface DialogProps {
  id: string;
  onClose(): void;
}

function RotateDialog({ id, onClose }: DialogProps): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const [days, setDays] = useState('1');
  return (
    <FormDialog
      name={`rotate ${id}`}
      title={t.webhooks.rotateNamed(id)}
      action={t.webhooks.rotate}
      submit={() => client.webhooks.rotate(id, { overlapSeconds: Number(days) * 86_400 })}
      done={(webhook) => revealSecret(t, webhook)}
      onClose={onClose}
    >
      <Select label={t.webhooks.overlap} value={days} onValue={setDays}>
        <option value="0">{t.webhooks.now}</option>
        <option value="1">{t.keys.inDays(1)}</option>
        <option value="7">{t.keys.inDays(7)}</option>
      </Select>
    </FormDialog>
  );
}

function DeleteDialog({ id, onClose }: DialogProps): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  return (
    <FormDialog
      name={`delete webhook ${id}`}
      title={t.webhooks.deleteNamed(id)}
      lead={t.webhooks.deleteText}
      action={t.webhooks.delete}
      danger
      submit={() => ignoreGone(client.webhooks.delete(id))}
      done={() => queries.invalidateQueries({ queryKey: ['webhooks'] })}
      onClose={onClose}
    />
  );
}

function WebhookCard({ webhook }: { webhook: Webhook }): ReactNode {
  const t = useWords();
  const { id, url, events, agents } = webhook;
  return (
    <article className="surface webhook" aria-label={id}>
      <div className="row wrap">
        <span className="emblem">
          <WebhookIcon />
        </span>
        <div className="grow">
          <h2 className="clip">{id}</h2>
          <code className="faint clip">{url}</code>
        </div>
        <div className="row wrap badges">
          {events.map((event) => (
            <span key={event} className="badge">
              {t.webhooks.eventNames[event] ?? event}
            </span>
          ))}
          <span className="badge">{agents?.join(', ') ?? t.webhooks.allAgents}</span>
        </div>
        <div className="row tight last">
          <Opener
            look="quiet"
            icon={<Pencil />}
            label={t.common.editNamed(id)}
            dialog={(close) => <WebhookDialog webhook={webhook} onClose={close} />}
          />
          <Opener
            look="quiet"
            icon={<KeyRound />}
            label={t.webhooks.rotateNamed(id)}
            dialog={(close) => <RotateDialog id={id} onClose={close} />}
          />
          <Opener
            look="quiet"
            icon={<Trash2 />}
            label={t.webhooks.deleteNamed(id)}
            dialog={(close) => <DeleteDialog id={id} onClose={close} />}
          />
        </div>
      </div>
      <Deliveries webhook={id} />
    </article>
  );
}

export default function WebhookList(): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const refusal = useRefusal('admin');
  const query = useQuery({
    queryKey: ['webhooks'],
    queryFn: ({ signal }) => client.webhooks.list({ limit: 100, signal }).all(),
    enabled: !refusal,
  });
  const create = (
    <Opener
      look="primary"
      icon={<Plus />}
      needs="admin"
      dialog={(close) => <WebhookDialog taken={query.data?.map(({ id }) => id)} onClose={close} />}
    >
      {t.webhooks.create}
    </Opener>
  );
  const list = (webhooks: Webhook[]): ReactNode =>
    webhooks.length === 0 ? (
      <Empty icon={<WebhookIcon />} title={t.webhooks.none} text={t.webhooks.noneText} />
    ) : (
      <div className="sheet roomy stack">
        {webhooks.map((webhook) => (
          <WebhookCard key={webhook.id} webhook={webhook} />
        ))}
      </div>
    );
  return (
    <Page title={t.shell.webhooks} lead={t.webhooks.lead} actions={create}>
      {refusal ? (
        <Empty icon={<Lock />} title={t.webhooks.locked} text={refusal} />
      ) : (
        <Loaded query={query}>{list}</Loaded>
      )}
    </Page>
  );
}
