import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Paperclip, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, type SubmitEvent, useEffect, useRef, useState } from 'react';
import type { Run } from '../../../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../../../shared/contract/agents.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { useTeam } from '../agents/names.ts';
import { useAgent, useProviders } from '../agents/queries.ts';
import { useAccess, useDraft, useRefusal } from '../app/access.ts';
import { Button } from '../ui/button.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { randomId } from './random-id.ts';

interface Message {
  prompt: string;
  files: File[];
  /** New with every edit, so sending the same message again after a lost answer makes no second run. */
  idempotencyKey: string;
}

interface Props {
  agent: string;
  thread: string;
  draftName: string;
  /** Who is written to at first: a sub-agent's attachment, or by default the agent. */
  firstTo?: string | null;
  onSent(run: Run): unknown;
}

export function Composer({ agent, thread, draftName, firstTo, onSent }: Props): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const refusal = useRefusal('run');
  const team = useTeam(agent);
  const owner = useAgent(agent).data;
  const defaultModel = useProviders()?.defaultModel;
  const [message, setMessage] = useDraft<Message>(draftName);
  const [chosen, choose] = useState(firstTo ?? '');
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const { prompt = '', files = [] } = message ?? {};
  const to = team.find(({ id }) => id === chosen);

  useEffect(() => {
    // On a touch screen the keyboard would cover the conversation.
    if (matchMedia('(pointer: fine)').matches && !document.activeElement?.closest('.panel, nav')) box.current?.focus();
  }, []);

  const sending = useMutation({
    async mutationFn({ prompt, files, idempotencyKey }: Message) {
      if (files.some(({ size }) => size > LIMITS.uploadBytes)) {
        throw new Error(t.chat.tooLarge(t.format.size(LIMITS.uploadBytes)));
      }
      const input = { thread, prompt, files, stream: true };
      const asked = to ? { ...input, parent: agent, attachment: to.id } : { ...input, agent };
      await onSent(await client.runs.start(asked, { idempotencyKey: `${idempotencyKey} ${to?.id ?? '-'}` }));
      setMessage(undefined);
    },
  });

  function edit(change: Partial<Message>): void {
    const next = { prompt, files, ...change, idempotencyKey: randomId() };
    setMessage(next.prompt || next.files.length > 0 ? next : undefined);
  }
  function send(event: SubmitEvent | KeyboardEvent): void {
    event.preventDefault();
    if (message && prompt.trim() && !sending.isPending) sending.mutate(message);
  }
  function attach(input: HTMLInputElement): void {
    edit({ files: [...new Map([...files, ...(input.files ?? [])].map((file) => [file.name, file])).values()] });
    input.value = '';
  }

  const offline = owner && !owner.endpoint && (owner.model ?? defaultModel) === OFFLINE_MODEL;
  const hint = offline && !to ? `${t.agents.offline} ${team.length > 0 ? t.chat.offlineTeam : ''}` : t.chat.keysHint;
  return (
    <form className="composer" onSubmit={send}>
      <ErrorNotice error={sending.error} />
      <div className="surface composer-box">
        <textarea
          ref={box}
          rows={1}
          aria-label={t.chat.message}
          placeholder={t.chat.messageTo(to?.name ?? owner?.name ?? agent)}
          disabled={Boolean(refusal)}
          readOnly={sending.isPending}
          value={prompt}
          onChange={({ target }) => edit({ prompt: target.value })}
          onKeyDown={(event) =>
            event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing && send(event)
          }
        />
        <div className="row wrap">
          <input ref={picker} type="file" multiple hidden onChange={({ target }) => attach(target)} />
          <Button
            look="quiet"
            icon={<Paperclip />}
            label={t.chat.addFiles}
            needs="run"
            onClick={() => picker.current?.click()}
          />
          {team.length > 0 && (
            <label className="recipient">
              <span className="faint">{t.chat.sendTo}</span>
              <select value={to?.id ?? ''} onChange={({ target }) => choose(target.value)}>
                <option value="">{owner?.name ?? agent}</option>
                <optgroup label={t.chat.directly}>
                  {team.map(({ id, name }) => (
                    <option key={id} value={id}>
                      {name}
                    </option>
                  ))}
                </optgroup>
              </select>
            </label>
          )}
          {files.map((file) => (
            <Button
              key={file.name}
              small
              icon={<X />}
              label={t.common.removeNamed(file.name)}
              onClick={() => edit({ files: files.filter((other) => other !== file) })}
            >
              <span className="clip">{file.name}</span>
            </Button>
          ))}
          <Button
            type="submit"
            look="primary"
            className="last"
            icon={<ArrowUp />}
            label={t.chat.send}
            needs="run"
            busy={sending.isPending}
          />
        </div>
      </div>
      <p className="hint">{refusal ?? hint}</p>
    </form>
  );
}
