import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useAccess } from '../app/access.ts';
import { Unconfirmed } from '../forms/errors.ts';
import { Button } from '../ui/button.tsx';
import { ErrorNotice, Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import type { Outbox, Uploading } from './outbox.ts';

const PROBE_MS = 2_000;

function UploadBar({ name, done, total, cancel }: Uploading): ReactNode {
  const t = useWords();
  return (
    <div className="upload row">
      <div className="grow">
        <div className="row spread">
          <span className="clip">{t.chat.uploading(name)}</span>
          <span className="faint measures">{t.chat.uploaded(t.format.size(done), t.format.size(total))}</span>
        </div>
        <progress aria-label={t.chat.uploading(name)} value={done} max={total} />
      </div>
      <Button small onClick={cancel}>
        {t.chat.cancelUpload}
      </Button>
    </div>
  );
}

/** Says that the service cannot be reached only for as long as that is so. */
function Unreached({ error }: { error: Error }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { isSuccess } = useQuery({
    queryKey: ['health'],
    queryFn: ({ signal }) => client.health({ signal }),
    refetchInterval: ({ state }) => state.status !== 'success' && PROBE_MS,
    gcTime: 0,
  });
  return (
    <div role="status">
      {isSuccess ? <Notice tone="warning">{t.chat.reachable}</Notice> : <ErrorNotice error={error} />}
    </div>
  );
}

/** How far a message has come, or why it has not gone. */
export function SendState({ uploading, error, lostFiles }: Outbox): ReactNode {
  const t = useWords();
  if (uploading) return <UploadBar {...uploading} />;
  if (error) return error instanceof Unconfirmed ? <Unreached error={error} /> : <ErrorNotice error={error} />;
  return lostFiles && <Notice tone="warning">{t.chat.filesLost}</Notice>;
}
