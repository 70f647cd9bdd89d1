import { type ReactNode, useState } from 'react';
import type { Attachment, AttachmentInput } from '../../../../shared/client/index.ts';
import { deriveId } from '../agents/derive-id.ts';
import { useAgents, useTree, useWrite } from '../agents/queries.ts';
import { useAccess } from '../app/access.ts';
import { agentPlace, go } from '../app/place.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select, TextArea, TextField } from '../ui/field.tsx';
import { ErrorNotice } from '../ui/states.tsx';
import { Switch } from '../ui/switch.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';

/** The choice of a target that is yet to be made. No id can be this. */
const NEW_AGENT = '+';

interface Props {
  parent: string;
  /** The attachment to edit, as it was when the dialog opened. Without one, a new one is made. */
  seen?: Attachment;
  onClose(): void;
}

export function AttachDialog({ parent, seen, onClose }: Props): ReactNode {
  const t = useWords();
  const { client } = useAccess();
  const write = useWrite();
  const { data: agents = [], error } = useAgents();
  const siblings = useTree(parent).data?.attachments.filter((attachment) => attachment.parent === parent) ?? [];
  const [name, setName] = useState(seen?.name ?? '');
  const [description, setDescription] = useState(seen?.description ?? '');
  const [target, setTarget] = useState(seen?.target ?? '');
  const [instructions, setInstructions] = useState('');
  const [shared, setShared] = useState(seen?.sessionMode === 'shared');

  const owner = agents.find((agent) => agent.id === parent);
  const tools = owner?.tools.flatMap((tool) => ('name' in tool ? tool.name : [])) ?? [];
  const id = seen?.id ?? deriveId(name, 'skill', [...tools, ...siblings.map((sibling) => sibling.id)]);

  /** The form then names the new agent, so that another try does not make a second one. */
  async function createTarget(): Promise<string> {
    const taken = agents.map((agent) => agent.id);
    const input = { name: name.trim(), instructions };
    const made = await write(client.agents.put(deriveId(name, 'agent', taken), input, { ifNoneMatch: '*' }));
    setTarget(made.id);
    return made.id;
  }

  async function submit(): Promise<void> {
    const input: AttachmentInput = {
      name: name.trim(),
      description,
      target: target === NEW_AGENT ? await createTarget() : target,
      sessionMode: shared ? 'shared' : 'isolated',
      approval: seen?.approval,
    };
    await write(client.attachments.put(parent, id, input, seen ? { ifMatch: seen.etag } : { ifNoneMatch: '*' }));
    toast(seen ? t.canvas.saved : t.attach.attached(name.trim()));
    if (!seen) go(agentPlace(parent, 'sub-agents'));
  }

  return (
    <FormDialog
      title={seen ? t.attach.editTitle : t.attach.title}
      lead={t.attach.lead(owner?.name ?? parent)}
      action={seen ? t.common.save : t.attach.action}
      submit={submit}
      onClose={onClose}
    >
      <TextField
        label={t.attach.name}
        hint={name.trim() ? t.common.derivedId(id) : t.attach.nameHint}
        required
        maxLength={200}
        value={name}
        onValue={setName}
      />
      <TextArea
        label={t.attach.when}
        hint={t.attach.whenHint}
        required
        rows={2}
        maxLength={4096}
        value={description}
        onValue={setDescription}
      />
      <Select
        label={t.attach.target}
        hint={seen && target !== seen.target && t.attach.retargeted}
        required
        value={target}
        onValue={setTarget}
      >
        <option value="" disabled>
          {t.attach.choose}
        </option>
        {agents
          .filter((agent) => agent.id !== parent)
          .map((agent) => (
            <option key={agent.id} value={agent.id}>
              {agent.name} ({agent.id})
            </option>
          ))}
        <option value={NEW_AGENT}>{t.attach.newAgent}</option>
      </Select>
      <ErrorNotice error={error} />
      {target === NEW_AGENT && (
        <TextArea label={t.attach.newInstructions} rows={3} value={instructions} onValue={setInstructions} />
      )}
      <Switch
        label={t.mode.label}
        on={shared}
        onValue={setShared}
        hint={
          <>
            <p>{t.mode.whenOn}</p>
            <p>{t.mode.whenOff}</p>
          </>
        }
      />
    </FormDialog>
  );
}
