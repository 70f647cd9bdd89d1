import type { ReactNode } from 'react';
import { parseJson } from '../../../../shared/contract/json.ts';
import { Json } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';

/** The answer of a run that has an output schema. It is read from its text, which has every digit of a long number. */
export function Structured({ text }: { text: string }): ReactNode {
  return (
    <div className="structured">
      <span className="caption">{useWords().runs.structured}</span>
      <Json value={parseJson(text)} />
    </div>
  );
}
