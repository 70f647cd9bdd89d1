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
import { usePatchAgent } from './queries.ts';
import { ToolDialog } from './tool-dialog.tsx';

const ICONS = {
  http: <Globe />,
  lambda: <SquareFunction />,
  client: <MessageCircleQuestion />,
  mcp: <Plug />,
  deliverables: <FilePen />,
};

function describe(t: Words, tool: Tool): { name: string; text: string } {
  if ('name' in tool) return { name: tool.name, text: tool.description };
  if (tool.type === 'mcp') return { name: new URL(tool.url).host, text: tool.allow?.join(', ') ?? t.tools.allAllowed };
  return { name: t.tools.kinds.deliverables, text: t.tools.deliverablesText };
}

export function Tools({ agent }: { agent: Agent }): ReactNode {
  const t = useWords();
  const patch = usePatchAgent();
  // A dialog keeps the agent that it was opened on, so that its save cannot undo an edit which came in meanwhile.
  const [editing, setEditing] = useState<{ seen: Agent; tool?: Tool }>();
  const [removing, setRemoving] = useState<{ seen: Agent; tool: Tool }>();
  if (agent.endpoint) return <Empty icon={<Wrench />} title={t.tools.none} text={t.tools.endpointText} />;

  const rows = agent.tools.map((tool) => {
    const { name, text } = describe(t, tool);
    const url = 'url' in tool && tool.url;
    return (
      <li key={`${name} ${url}`} className="row">
        <span className="emblem">{ICONS[tool.type]}</span>
        <div className="grow">
          <strong className="clip">{name}</strong>
          <p className="muted clamp">{text}</p>
          {url && <code className="faint clip">{url}</code>}
          {tool.type === 'lambda' && <code className="faint clip">Lambda: {tool.function}</code>}
        </div>
        {url && (
          <Button
            look="quiet"
            icon={<Pencil />}
            label={t.common.editNamed(name)}
            needs="configure"
            onClick={() => setEditing({ seen: agent, tool })}
          />
        )}
        <Button
          look="quiet"
          icon={<Trash2 />}
          label={t.common.removeNamed(name)}
          needs="configure"
          onClick={() => setRemoving({ seen: agent, tool })}
        />
      </li>
    );
  });
  return (
    <div className="sheet stack">
      <Heading title={t.tabs.tools} lead={t.tools.lead}>
        <Button icon={<Plus />} needs="configure" onClick={() => setEditing({ seen: agent })}>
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
      {editing && <ToolDialog {...editing} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          title={t.common.removeNamed(describe(t, removing.tool).name)}
          lead={t.tools.removeText}
          action={t.common.remove}
          danger
          submit={() => patch(removing.seen, { tools: removing.seen.tools.filter((tool) => tool !== removing.tool) })}
          onClose={() => setRemoving(undefined)}
        />
      )}
    </div>
  );
}
