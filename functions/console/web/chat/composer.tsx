import { ArrowUp, Paperclip, Pencil, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type SubmitEvent, useEffect, useId, useRef } from 'react';
import { nameIn, useTeam } from '../agents/names.ts';
import { useTree } from '../agents/queries.ts';
import { useRefusal } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { isFromConsole } from './message.ts';
import type { Outbox } from './outbox.ts';
import { RecipientSelect } from './recipient.tsx';
import { SendState } from './send-state.tsx';
import { useIsOffline } from './suggestions.tsx';

interface Props {
  outbox: Outbox;
  /** How many messages come after the one that is being edited. */
  later?: number;
  /** Shown above the box while it is empty. */
  suggestions?: ReactNode;
}

function isTouch(): boolean {
  return matchMedia('(pointer: coarse)').matches;
}

export function Composer({ outbox, later = 0, suggestions }: Props): ReactNode {
  const t = useWords();
  const refusal = useRefusal('run');
  const { agent, message, to, busy, change } = outbox;
  const { prompt, files, original } = message;
  const team = useTeam(agent);
  const name = nameIn(useTree(agent).data, agent);
  const isOffline = useIsOffline(agent);
  const box = useRef<HTMLTextAreaElement>(null);
  const caution = useId();
  const picker = useRef<HTMLInputElement>(null);

  const editedRun = original?.id;
  useEffect(() => {
    // On a touch screen the keyboard would cover the conversation, so it opens only for an edit.
    const isWelcome = !isTouch() && !document.activeElement?.closest('.panel, nav');
    if (editedRun || isWelcome) box.current?.focus();
  }, [editedRun]);

  function send(event: SubmitEvent | KeyboardEvent): void {
    event.preventDefault();
    if (prompt.trim() || files.length > 0 || original) outbox.send();
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    // A touch keyboard has no Shift+Enter, so there Enter starts a line.
    if (event.key === 'Enter' && !event.shiftKey && !isTouch()) send(event);
    // Only an edit that has changed nothing is given up so easily.
    if (event.key === 'Escape' && !busy && prompt === original?.prompt && files.length === 0) outbox.stopEditing();
  }
  /** Takes out the files that have one of these names, and adds `added`. */
  function replaceFiles(names: string[], added: File[] = []): void {
    const stays = (file: { name: string }): boolean => !names.includes(file.name);
    change({
      files: [...files.filter(stays), ...added],
      original: original && { ...original, files: original.files.filter(stays) },
    });
    box.current?.focus();
  }
  function attach(input: HTMLInputElement): void {
    const added = new Map([...(input.files ?? [])].map((file) => [file.name, file]));
    replaceFiles([...added.keys()], [...added.values()]);
    input.value = '';
  }

  const allFiles = [...(original?.files ?? []), ...files];
  const isFromApi = original !== null && !isFromConsole(original);
  const keysHint = !isTouch() && t.chat.keysHint;
  return (
    <form className="composer" onSubmit={send}>
      {!prompt && !original && files.length === 0 && suggestions}
      <SendState {...outbox} />
      {isFromApi && (
        <div id={caution}>
          <Notice tone="warning">{t.redo.fromApi}</Notice>
        </div>
      )}
      <div className="surface composer-box">
        {original && (
          <div className="editing row">
            <Pencil />
            <p className="grow">
              <strong>{t.redo.editing}</strong> {original.undo && t.redo.undoes(later)}
            </p>
            <Button
              small
              look="quiet"
              icon={<X />}
              label={t.redo.stopEditing}
              disabled={busy}
              onClick={outbox.stopEditing}
            />
          </div>
        )}
        <textarea
          ref={box}
          rows={1}
          aria-label={t.chat.message}
          aria-describedby={isFromApi ? caution : undefined}
          placeholder={t.chat.messageTo(team.find(({ id }) => id === to)?.name ?? (to || name))}
          disabled={Boolean(refusal)}
          readOnly={busy}
          value={prompt}
          onChange={({ target }) => change({ prompt: target.value })}
          onKeyDown={onKeyDown}
        />
        {allFiles.length > 0 && (
          <div className="row wrap attached">
            {allFiles.map((file) => (
              <Button
                key={file.name}
                small
                icon={<X />}
                label={t.common.removeNamed(file.name)}
                disabled={busy}
                onClick={() => replaceFiles([file.name])}
              >
                <span className="clip">{file.name}</span>
              </Button>
            ))}
          </div>
        )}
        <div className="row controls">
          <input ref={picker} type="file" multiple hidden onChange={({ target }) => attach(target)} />
          <Button
            look="quiet"
            icon={<Paperclip />}
            label={t.chat.addFiles}
            needs="run"
            disabled={busy}
            onClick={() => picker.current?.click()}
          />
          {!original && <RecipientSelect agent={agent} value={to} onValue={outbox.choose} />}
          <Button
            type="submit"
            look="primary"
            className="last"
            icon={<ArrowUp />}
            label={t.chat.send}
            needs="run"
            busy={busy}
          />
        </div>
      </div>
      <p className="hint" data-needed={Boolean(refusal)}>
        {refusal ?? (isOffline && !to ? t.chat.offline : keysHint)}
      </p>
    </form>
  );
}
