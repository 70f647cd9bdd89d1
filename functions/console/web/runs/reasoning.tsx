import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import { Fold, Markdown } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';

export function Reasoning({ text }: { text: string }): ReactNode {
  return (
    <Fold icon={<Brain />} title={useWords().runs.reasoning}>
      <Markdown text={text} />
    </Fold>
  );
}
