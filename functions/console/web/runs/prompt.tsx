import type { ReactNode } from 'react';
import type { RunFile } from '../../../../shared/client/index.ts';
import { Plain } from '../ui/text.tsx';
import { Excerpt } from './excerpt.tsx';
import { FileChip } from './file-chip.tsx';

interface Props {
  run: string;
  prompt: string;
  files: Omit<RunFile, 'url'>[];
}

/** What a run was sent, as it was typed: Markdown would eat the stars of `2*3*4`. */
export function Prompt({ run, prompt, files }: Props): ReactNode {
  return (
    <div className="prompt">
      <Excerpt text={prompt} Text={Plain} />
      {files.map((file) => (
        <FileChip key={file.name} file={{ ...file, run }} />
      ))}
    </div>
  );
}
