import { type ReactNode, useState } from 'react';
import type { Agent, Tool, ToolInput } from '../../../../shared/client/index.ts';
import type { Attempt } from '../forms/attempt.ts';
import { useDraft } from '../forms/drafts.ts';
import { FieldError } from '../forms/errors.ts';
import { clashes } from '../forms/merge.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select } from '../ui/field.tsx';
import { useWords } from '../words/index.ts';
import { useTeam } from './names.ts';
import { useSaveAgent } from './save-agent.ts';
import { ToolFields } from './tool-fields.tsx';
import { toolInput, toolKey, toolValues } from './tool-values.ts';

interface Props {
  agent: Agent;
  /** The tool to edit, as it was when the dialog opened. Without one, a new one is added. */
  tool?: Tool;
  onClose(): void;
}

function find({ tools }: Agent, like: Tool | ToolInput): Tool | undefined {
  return tools.find((tool) => toolKey(tool) === toolKey(like));
}

export function ToolDialog({ agent, tool, onClose }: Props): ReactNode {
  const t = useWords();
  const save = useSaveAgent();
  const team = useTeam(agent.id);
  const [version] = useState(agent.version);
  const shown = tool && (find(agent, tool) ?? tool);
  const form = tool ? `tool ${toolKey(tool)}` : 'new tool';
  const draft = useDraft(form, toolValues(shown), { of: agent, unstored: ['headers'] });
  const { values, changed, change } = draft;

  function submit(attempt: Attempt): Promise<Agent> {
    const typed = toolInput(t, changed, shown);
    if ('name' in typed && team.some(({ id }) => id === typed.name)) {
      throw new FieldError('tools.name', t.faults.name_taken({ name: typed.name }));
    }
    /** The stored tool that this one replaces: the one that was opened, or what an unanswered try made of it. */
    function replaced(now: Agent): Tool | undefined {
      const wasFree = attempt.once(`free ${toolKey(typed)}`, () => !find(now, typed));
      return (tool && find(now, tool)) ?? (attempt.repeated && wasFree ? find(now, typed) : undefined);
    }
    return save(agent, attempt, {
      headersSince: tool && values.headersSince,
      conflicts(now) {
        const stored = replaced(now);
        return tool !== undefined && (!stored || clashes(draft, toolValues(stored)));
      },
      patchOf(now) {
        const stored = replaced(now);
        if (!stored) return { tools: [...now.tools, typed] };
        const next = tool ? toolInput(t, changed, stored) : typed;
        return { tools: now.tools.map((other) => (other === stored ? next : other)) };
      },
    });
  }

  return (
    <FormDialog
      name={`${form} of ${agent.id}`}
      title={tool ? t.tools.edit : t.tools.add}
      action={t.common.save}
      draft={draft}
      submit={submit}
      onClose={onClose}
    >
      <Select
        name="tools.type"
        label={t.tools.kind}
        hint={t.tools.kindHints[values.type]}
        disabled={Boolean(tool)}
        value={values.type}
        onValue={(type) =>
          change({ type: type as Tool['type'], ...(values.approval === 'some' && { approval: 'always' }) })
        }
      >
        {Object.entries(t.tools.kinds).map(([type, label]) => (
          <option key={type} value={type} disabled={type === 'deliverables' && Boolean(find(agent, { type }))}>
            {label}
          </option>
        ))}
      </Select>
      <ToolFields stored={shown && 'url' in shown ? shown.headerNames : undefined} version={version} {...draft} />
    </FormDialog>
  );
}
