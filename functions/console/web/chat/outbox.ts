import { useQueryClient } from '@tanstack/react-query';
import type { Run } from '../../../../shared/client/index.ts';
import { useAccess } from '../app/access.ts';
import { linkTo, usePlace, withThread } from '../app/place.ts';
import { randomId } from '../app/random-id.ts';
import { createValue, useValue } from '../app/value.ts';
import type { Attempt } from '../forms/attempt.ts';
import { useDraft } from '../forms/drafts.ts';
import { useSubmit } from '../forms/submit.ts';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { check, deliver, isFromConsole, type Message, messageOf, NO_MESSAGE } from './message.ts';
import { moveRecipient, useRecipient } from './recipient.tsx';
import type { UploadProgress } from './upload.ts';

const TITLE_CHARACTERS = 80;

export interface Uploading extends UploadProgress {
  cancel(): void;
}

/** An upload goes on when the user leaves the chat, and shows again when they come back. */
const uploads = createValue(new Map<string, Uploading | undefined>());

/** Every way in which a chat sends: a typed message, a suggestion, an edit, and a run that is done again. */
export interface Outbox {
  agent: string;
  /** What the box holds: an edit while there is one, and otherwise the next message. */
  message: Message;
  lostFiles: boolean;
  /** The attachment that is written to, or '' for the agent. */
  to: string;
  busy: boolean;
  error: Error | undefined;
  uploading?: Uploading;
  choose(attachment: string): void;
  change(change: Partial<Message>): void;
  send(): void;
  suggest(prompt: string): void;
  edit(run: Run): void;
  stopEditing(): void;
  /** A message from elsewhere is only put in the box, which says what it will go without. */
  repeat(run: Run, how: { undo: boolean }): void;
}

interface Options {
  agent: string;
  thread: string;
  /** The thread is made by its first message. */
  isNew?: boolean;
  /** Not called if the user has left meanwhile. */
  onSent(run: Run): void;
}

/** `typed` is what the box holds. The others leave it as it is. */
interface Sending {
  message: Message;
  kind: 'typed' | 'suggested' | 'repeated';
}

function titleOf(prompt: string): string {
  return [...(prompt.trim().split('\n')[0] ?? '')].slice(0, TITLE_CHARACTERS).join('');
}

export function useOutbox({ agent, thread: given, isNew, onSent }: Options): Outbox {
  const t = useWords();
  const { client } = useAccess();
  const queries = useQueryClient();
  const place = usePlace();
  const name = isNew ? `first message ${agent}` : `message ${given}`;
  const next = useDraft(name, NO_MESSAGE, { unstored: ['files'] });
  const edited = useDraft(`edit ${given}`, NO_MESSAGE, { unstored: ['files'] });
  const draft = edited.values.original ? edited : next;
  const [to, choose] = useRecipient(agent, isNew ? undefined : given);
  const showUpload = (uploading?: Uploading): void => uploads.set(new Map(uploads.get()).set(name, uploading));

  /** Undefined if the user cancels the upload. */
  async function send(attempt: Attempt, { message, kind }: Sending): Promise<Run | undefined> {
    await check(t, message);
    const thread = isNew ? attempt.once('thread', () => given) : given;
    const chosen = to && kind === 'typed' ? { parent: agent, attachment: to } : { agent };
    const recipient = message.original?.to ?? chosen;
    const key = message.key || attempt.once(`key ${message.original?.id ?? message.prompt}`, randomId);
    const stop = new AbortController();
    try {
      const run = await deliver(
        client,
        { ...message, thread, to: recipient },
        {
          // A reload keeps the key but drops the files, which makes it another message.
          idempotencyKey: [key, message.files.length, ...Object.values(recipient)].join(' '),
          signal: stop.signal,
          onProgress: (progress) => showUpload({ ...progress, cancel: () => stop.abort() }),
          onUploaded: showUpload,
        },
      );
      // The message is accepted, so the conversation opens even if it must go by its id.
      if (isNew) await client.threads.put(thread, { title: titleOf(run.prompt) }).catch(() => undefined);
      if (isNew) moveRecipient(agent, thread);
      if (kind === 'typed') draft.discard();
      if (kind === 'repeated') edited.discard();
      return run;
    } catch (error) {
      if (stop.signal.aborted) return undefined;
      // Its original may be undone by now, so the message is kept in the box.
      if (kind === 'repeated') edited.change({ ...message, key });
      throw error;
    } finally {
      showUpload();
    }
  }

  const sending = useSubmit({
    name,
    title: t.chat.send,
    send,
    done(run, here) {
      if (!run) return;
      queries.invalidateQueries({ queryKey: isNew ? ['threads'] : ['thread', given, 'runs'] });
      if (here) onSent(run);
      else toast(t.chat.sent, 'success', linkTo(withThread(place, run.thread)));
    },
  });

  return {
    agent,
    message: draft.values,
    lostFiles: draft.lost.length > 0,
    to,
    busy: sending.busy,
    error: sending.error,
    uploading: useValue(uploads).get(name),
    choose,
    change(change) {
      const { prompt, files, original } = { ...draft.values, ...change };
      if (prompt || files.length > 0 || original) draft.change({ ...change, key: randomId() });
      else draft.discard();
      sending.reset();
    },
    send: () => sending.submit({ message: draft.values, kind: 'typed' }),
    suggest: (prompt) => sending.submit({ message: { ...NO_MESSAGE, prompt }, kind: 'suggested' }),
    edit: (run) => edited.change(messageOf(run, { key: randomId(), undo: true })),
    stopEditing() {
      edited.discard();
      sending.reset();
    },
    repeat(run, { undo }) {
      if (isFromConsole(run)) sending.submit({ message: messageOf(run, { key: '', undo }), kind: 'repeated' });
      else edited.change(messageOf(run, { key: randomId(), undo }));
    },
  };
}
