import type { ReactNode } from 'react';
import { useAccess } from '../app/access.ts';
import { useValue } from '../app/value.ts';
import type { DraftAgent } from '../forms/draft-store.ts';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';

/** Fields that are picked from a list, and so hold nothing worth copying. */
const PICKED = ['type', 'target', 'sessionMode', 'approval', 'function', 'reasoningEffort'];

/** Shows what was typed for agents that have since been deleted, so that it can be copied. */
export function OrphanedDrafts({ isGone }: { isGone(agent: DraftAgent): boolean }): ReactNode {
  const t = useWords();
  const { drafts } = useAccess();
  return [...useValue(drafts.all)].map(([name, { of, changed, unstored }]) => {
    if (!of || !isGone(of)) return null;
    const typed = Object.entries(changed).filter(
      ([field, value]) => typeof value === 'string' && ![...unstored, ...PICKED].includes(field),
    );
    const text = typed.map(([, value]) => value).join('\n\n');
    return (
      <div key={name} className="sheet orphan">
        <Notice tone="warning">
          <div className="stack">
            <p>{t.drafts.orphaned(of.name)}</p>
            <textarea readOnly rows={4} aria-label={t.agents.unsaved} value={text} />
            <div className="row">
              <CopyButton text={text} />
              <Button onClick={() => drafts.delete(name)}>{t.agents.discard}</Button>
            </div>
          </div>
        </Notice>
      </div>
    );
  });
}
