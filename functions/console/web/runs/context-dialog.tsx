import { useQuery } from '@tanstack/react-query';
import { Eye, Paperclip, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ContextPart, RunContext } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Opener } from '../ui/opener.tsx';
import { Segments } from '../ui/segments.tsx';
import { Loaded } from '../ui/states.tsx';
import { Fold, Json, Plain } from '../ui/text.tsx';
import { useWords } from '../words/index.ts';
import { Reasoning } from './reasoning.tsx';
import { ReceiptLine } from './receipt.tsx';
import { useThreadRuns } from './thread-runs.ts';

function Part({ part }: { part: ContextPart }): ReactNode {
  // As typed, not as Markdown: the point is what the model read.
  if (part.type === 'text') return <Plain text={part.text} />;
  if (part.type === 'reasoning') return <Reasoning text={part.text} />;
  if (part.type === 'file') {
    return (
      <span className="badge">
        <Paperclip />
        {part.name}
      </span>
    );
  }
  return (
    <Fold icon={<Wrench />} title={<code>{part.name}</code>}>
      {part.type === 'call' ? <Json value={part.input} /> : <Plain code text={part.text} />}
    </Fold>
  );
}

function Messages({ run, receipt, messages }: RunContext & { run: string }): ReactNode {
  const t = useWords();
  const [view, setView] = useState('text');
  const choices = [
    { value: 'text', label: t.context.formatted },
    { value: 'json', label: 'JSON' },
  ];
  const shown = messages.map(({ role, content }, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
    <li key={index} data-role={role}>
      <span className="caption">{t.context.roles[role] ?? role}</span>
      {content.map((part, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: nor does this one
        <Part key={place} part={part} />
      ))}
    </li>
  ));
  return (
    <div className="stack">
      <div className="row wrap spread">
        <ReceiptLine run={run} receipt={receipt} />
        <Segments label={t.canvas.view} value={view} onValue={setView} choices={choices} />
      </div>
      {view === 'json' ? <Json value={messages} /> : <ol className="messages">{shown}</ol>}
    </div>
  );
}

function ContextDialog({ run, onClose }: { run: string; onClose(): void }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const { thread } = useThreadRuns();
  const query = useQuery({
    queryKey: ['thread', thread, 'context', run],
    queryFn: ({ signal }) => client.runs.context(thread, run, { signal }),
  });
  return (
    <Dialog title={t.context.title} lead={t.context.lead} shape="wide" onClose={onClose}>
      <Loaded query={query}>{(context) => <Messages {...context} run={run} />}</Loaded>
    </Dialog>
  );
}

export function ContextButton({ run, iconOnly }: { run: string; iconOnly?: boolean }): ReactNode {
  const t = useWords();
  return (
    <Opener
      small
      look="quiet"
      icon={<Eye />}
      label={t.context.title}
      dialog={(close) => <ContextDialog run={run} onClose={close} />}
    >
      {!iconOnly && <span className="if-room">{t.context.title}</span>}
    </Opener>
  );
}
