import { useMutation, useQueryClient } from '@tanstack/react-query';
import { Download, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Thread } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { go, usePlace, withThread } from '../app/place.ts';
import { useDraft } from '../forms/drafts.ts';
import { ignoreGone } from '../forms/errors.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/field.tsx';
import { saveFile } from '../ui/files.ts';
import { Opener } from '../ui/opener.tsx';
import { toast } from '../ui/toasts.tsx';
import { explain, useWords } from '../words/index.ts';

function RenameDialog({ thread, onClose }: { thread: Thread; onClose(): void }): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  const name = `rename ${thread.id}`;
  const draft = useDraft(name, { title: thread.title ?? '' });
  const { title } = draft.values;
  async function submit(): Promise<void> {
    const renamed = await client.threads.put(thread.id, { title: title.trim() || null });
    queries.setQueryData(['thread', thread.id, 'self'], renamed);
    await queries.invalidateQueries({ queryKey: ['threads'] });
  }
  return (
    <FormDialog
      name={name}
      draft={draft}
      title={t.chat.rename}
      action={t.common.save}
      submit={submit}
      onClose={onClose}
    >
      <TextField
        name="title"
        label={t.chat.title}
        hint={t.chat.threadId(thread.id)}
        maxLength={500}
        value={title}
        onValue={(next) => draft.change({ title: next })}
      />
    </FormDialog>
  );
}

export function ThreadActions({ thread }: { thread: Thread }): ReactNode {
  const t = useWords();
  const { client, drafts } = useAccess();
  const queries = useQueryClient();
  const place = usePlace();
  const exporting = useMutation({
    async mutationFn() {
      const lines: string[] = [];
      for await (const line of client.threads.export(thread.id)) lines.push(`${JSON.stringify(line)}\n`);
      saveFile(`${thread.id}.ndjson`, lines);
    },
    onError: (error) => toast(explain(t, error), 'danger'),
  });

  function removed(_: unknown, here: boolean): void {
    for (const name of ['message', 'edit', 'rename']) drafts.delete(`${name} ${thread.id}`);
    if (here) go(withThread(place));
    queries.removeQueries({ queryKey: ['thread', thread.id] });
    queries.invalidateQueries({ queryKey: ['threads'] });
    toast(t.chat.deleted);
  }
  const confirm = (close: () => void): ReactNode => (
    <FormDialog
      title={t.chat.delete}
      lead={t.chat.deleteText}
      action={t.chat.delete}
      danger
      name={`delete ${thread.id}`}
      submit={() => ignoreGone(client.threads.delete(thread.id))}
      done={removed}
      onClose={close}
    />
  );

  return (
    <div className="row tight">
      <Opener
        look="quiet"
        icon={<Pencil />}
        label={t.chat.rename}
        needs="run"
        dialog={(close) => <RenameDialog thread={thread} onClose={close} />}
      />
      <Button
        look="quiet"
        icon={<Download />}
        label={t.chat.export}
        busy={exporting.isPending}
        onClick={() => exporting.mutate()}
      />
      <Opener look="quiet" icon={<Trash2 />} label={t.chat.delete} needs="admin" dialog={confirm} />
    </div>
  );
}
