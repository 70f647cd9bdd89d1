import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { Markdown } from '../ui/text.tsx';

export function Prompt({ prompt, files }: { prompt: string; files: { name: string }[] }): ReactNode {
  return (
    <div className="prompt">
      <Markdown text={prompt} />
      {files.map(({ name }) => (
        <span key={name} className="badge">
          <Paperclip />
          <span className="clip">{name}</span>
        </span>
      ))}
    </div>
  );
}
