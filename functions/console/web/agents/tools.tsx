import {
  FilePen,
  Globe,
  MessageCircleQuestion,
  Pencil,
  Plug,
  Plus,
  SquareFunction,
  Trash2,
  Wrench,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, Tool } from '../../../../shared/client/index.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Heading } from '../ui/page.tsx';
import { Empty, ScopeNotice } from '../ui/states.tsx';
import { useWords, type Words } from '../words/index.ts';
import { ApprovalBadge } from './approval.tsx';
import { useSaveAgent } from './save-agent.ts';
import { ToolDialog } from './tool-dialog.tsx';
import { toolKey } from './tool-values.ts';

const ICONS = {
  http: <Globe />,
  lambda: <SquareFunction />,
  client: <MessageCircleQuestion />,
  mcp: <Plug />,
  deliverables: <FilePen />,
};

function describe(t: Words, tool: Tool): { name: string; text: string } {
  if ('name' in tool) return { name: tool.name, text: tool.description };
  if (tool.type === 'mcp') {
    const text = tool.allow ? tool.allow.join(', ') || t.tools.noneAllowed : t.tools.allAllowed;
    return { name: new URL(tool.url).host, text };
  }
  return { name: t.tools.kinds.deliverables, text: t.tools.kindHints.deliverables };
}

export function Tools({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const save = useSaveAgent();
  const [editing, setEditing] = useState<{ tool?: Tool }>();
  const [removing, setRemoving] = useState<Tool>();
  if (agent.endpoint) return <Empty icon={<Wrench />} title={t.tools.none} text={t.tools.endpointText} />;

  const rows = agent.tools.map((tool) => {
    const { name, text } = describe(t, tool);
    const url = 'url' in tool && tool.url;
    return (
      <li key={toolKey(tool)} className="row">
        <span className="emblem">{ICONS[tool.type]}</span>
        <div className="grow">
          <div className="row wrap">
            <strong className="clip">{name}</strong>
            {tool.type !== 'deliverables' && <span className="badge">{t.tools.kinds[tool.type]}</span>}
            {'approval' in tool && <ApprovalBadge approval={tool.approval} />}
          </div>
          <p className="muted clamp">{text}</p>
          {url && <code className="faint clip">{url}</code>}
          {tool.type === 'lambda' && <code className="faint clip">{tool.function}</code>}
        </div>
        {tool.type !== 'deliverables' && (
          <Button
            look="quiet"
            icon={<Pencil />}
            label={t.common.editNamed(name)}
            needs="configure"
            onClick={() => setEditing({ tool })}
          />
        )}
        <Button
          look="quiet"
          icon={<Trash2 />}
          label={t.common.removeNamed(name)}
          needs="configure"
          onClick={() => setRemoving(tool)}
        />
      </li>
    );
  });
  return (
    <div className="sheet stack">
      <Heading title={t.tabs.tools} lead={t.tools.lead}>
        <Button icon={<Plus />} needs="configure" onClick={() => setEditing({})}>
          {t.tools.add}
        </Button>
      </Heading>
      <ScopeNotice needs="configure" />
      <div className="surface">
        {rows.length > 0 ? (
          <ul className="rows">{rows}</ul>
        ) : (
          <Empty icon={<Wrench />} title={t.tools.none} text={t.tools.noneText} />
        )}
      </div>
      {editing && <ToolDialog agent={agent} {...editing} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          name={`remove ${toolKey(removing)} of ${agent.id}`}
          title={t.common.removeNamed(describe(t, removing).name)}
          lead={t.tools.removeText}
          action={t.common.remove}
          danger
          submit={(attempt) =>
            save(agent, attempt, {
              conflicts: () => false,
              patchOf: ({ tools }) => ({ tools: tools.filter((tool) => toolKey(tool) !== toolKey(removing)) }),
            })
          }
          onClose={() => setRemoving(undefined)}
        />
      )}
    </div>
  );
}
