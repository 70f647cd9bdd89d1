import { useQuery } from '@tanstack/react-query';
import { KeyRound, Lock, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Key, Listing } from '../../../../shared/client/index.ts';
import { useAccess, useRefusal } from '../app/access.ts';
import { Opener } from '../ui/opener.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { KeyRows } from './key-rows.tsx';
import { NewKeyDialog } from './new-key-dialog.tsx';
import { OwnerKeys } from './owner-keys.tsx';

const OWNER_KEYS_SHOWN = 20;

interface Keys {
  own: Key[];
  owners: Key[];
  more: boolean;
}

/** The service lists the workspace's own keys before any owner key. */
async function readKeys(listing: Listing<Key>): Promise<Keys> {
  const keys: Keys = { own: [], owners: [], more: false };
  for await (const key of listing) {
    if (keys.owners.length === OWNER_KEYS_SHOWN) return { ...keys, more: true };
    (key.owner === undefined ? keys.own : keys.owners).push(key);
  }
  return keys;
}

export default function KeyList(): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const refusal = useRefusal('admin');
  const query = useQuery({
    queryKey: ['keys'],
    queryFn: ({ signal }) => readKeys(client.keys.list({ limit: 100, signal })),
    enabled: !refusal,
  });
  const create = (
    <Opener look="primary" icon={<Plus />} needs="admin" dialog={(close) => <NewKeyDialog onClose={close} />}>
      {t.keys.create}
    </Opener>
  );
  const list = ({ own, owners, more }: Keys): ReactNode => (
    <div className="sheet roomy stack">
      <KeyRows keys={own} />
      {own.length === 0 && (
        <div className="surface">
          <Empty icon={<KeyRound />} title={t.keys.none} text={t.keys.noneText} />
        </div>
      )}
      <OwnerKeys some={owners} more={more} />
    </div>
  );
  return (
    <Page title={t.shell.keys} lead={t.keys.lead} actions={create}>
      {refusal ? <Empty icon={<Lock />} title={t.keys.locked} text={refusal} /> : <Loaded query={query}>{list}</Loaded>}
    </Page>
  );
}
