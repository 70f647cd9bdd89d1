import type { ReactNode } from 'react';
import { createValue, useValue } from '../app/value.ts';
import { useWords } from '../words/index.ts';
import { Button } from './button.tsx';
import { CopyButton } from './copy-button.tsx';
import { Dialog } from './dialog.tsx';
import { Notice } from './states.tsx';

interface Secret {
  title: string;
  lead?: string;
  secret: string;
}

const unseen = createValue<Secret[]>([]);

/** Shows a secret that the service tells only once, wherever the user has gone since asking for it. */
export function reveal(secret: Secret): void {
  unseen.set([...unseen.get(), secret]);
}

export function forgetSecrets(): void {
  unseen.set([]);
}

export function Secrets(): ReactNode {
  const t = useWords();
  const [first] = useValue(unseen);
  const close = (): void => unseen.set(unseen.get().filter((other) => other !== first));
  return (
    first && (
      <Dialog key={first.secret} title={first.title} lead={first.lead} onClose={close}>
        <div className="stack">
          <Notice tone="warning">{t.keys.once}</Notice>
          {/* The focus starts on no button, so a second press of Enter cannot close it unread. */}
          <code className="plain code secret" tabIndex={-1} data-first>
            {first.secret}
          </code>
          <div className="dialog-foot">
            <div className="row end">
              <CopyButton text={first.secret} />
              {/* Nor can the second half of a double click. */}
              <Button look="primary" onClick={({ detail }) => detail < 2 && close()}>
                {t.keys.done}
              </Button>
            </div>
          </div>
        </div>
      </Dialog>
    )
  );
}
