import type { ReactNode } from 'react';
import type { Agent, Attachment } from '../../../../shared/client/index.ts';
import { ApprovalField } from '../agents/approval.tsx';
import { deriveId } from '../agents/derive-id.ts';
import { useTeam } from '../agents/names.ts';
import { useAgents } from '../agents/queries.ts';
import { agentPlace, go, linkTo } from '../app/place.ts';
import { useDraft } from '../forms/drafts.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select, TextArea, TextField } from '../ui/field.tsx';
import { More } from '../ui/more.tsx';
import { ErrorNotice, Notice } from '../ui/states.tsx';
import { Switch } from '../ui/switch.tsx';
import { toast } from '../ui/toasts.tsx';
import { useWords } from '../words/index.ts';
import { Affected } from './card-dialogs.tsx';
import { attachValues, NEW_AGENT, toolNames, useSaveAttachment } from './save-attachment.ts';

interface Props {
  parent: string;
  /** The attachment to edit. Without one, a new one is made. */
  seen?: Attachment;
  /** The parent, for a new one: its draft must not pass to another agent of the same id. */
  of?: Agent;
  onClose(): void;
}

export function AttachDialog({ parent, seen, of, onClose }: Props): ReactNode {
  const t = useWords();
  const { data: agents = [], error } = useAgents();
  const owner = agents.find((agent) => agent.id === parent);
  const siblings = useTeam(parent);
  const form = seen ? `attachment ${parent}/${seen.id} ${seen.createdAt}` : `new attachment of ${parent}`;
  const draft = useDraft(form, attachValues(siblings.find(({ id }) => id === seen?.id) ?? seen), { of });
  const { values, changed, change } = draft;
  const submit = useSaveAttachment(parent, seen?.id, draft);
  const id = seen?.id ?? deriveId(values.name, 'skill', [...toolNames(owner), ...siblings.map(({ id }) => id)]);

  function done({ name }: Attachment, here: boolean): void {
    const canvas = agentPlace(parent, 'sub-agents');
    toast(seen ? t.canvas.saved : t.attach.attached(name), 'success', here ? undefined : linkTo(canvas));
    if (here && !seen) go(canvas);
  }

  return (
    <FormDialog
      name={form}
      title={seen ? t.attach.editTitle : t.attach.title}
      lead={owner?.endpoint ? undefined : t.attach.lead(owner?.name ?? parent)}
      action={seen ? t.common.save : t.attach.action}
      draft={draft}
      submit={submit}
      done={done}
      onClose={onClose}
    >
      {owner?.endpoint && <Notice tone="warning">{t.mode.neverCalled(owner.name)}</Notice>}
      {seen && <Affected parent={parent} />}
      <TextField
        name="name"
        label={t.attach.name}
        hint={values.name.trim() ? t.common.derivedId(id) : t.attach.nameHint}
        required
        maxLength={200}
        value={values.name}
        onValue={(name) => change({ name })}
      />
      <TextArea
        name="description"
        label={t.attach.when}
        hint={t.attach.whenHint}
        required
        rows={2}
        value={values.description}
        onValue={(description) => change({ description })}
      />
      <Select
        name="target"
        label={t.attach.target}
        hint={seen && 'target' in changed && t.attach.retargeted}
        required
        value={values.target}
        onValue={(target) => change({ target })}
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
      {values.target === NEW_AGENT && (
        <TextArea
          name="instructions"
          label={t.attach.newInstructions}
          rows={3}
          value={values.instructions}
          onValue={(instructions) => change({ instructions })}
        />
      )}
      <Switch
        label={t.mode.label}
        on={values.sessionMode === 'shared'}
        onValue={(on) => change({ sessionMode: on ? 'shared' : 'isolated' })}
        hint={
          <>
            <p>{t.mode.whenOn}</p>
            <p>{t.mode.whenOff}</p>
          </>
        }
      />
      <More
        title={t.models.advanced}
        summary={t.problems.about(t.approval.label, t.approval.choices[values.approval])}
        edited={'approval' in changed}
      >
        <ApprovalField value={values.approval} onValue={(approval) => change({ approval })} />
      </More>
    </FormDialog>
  );
}
