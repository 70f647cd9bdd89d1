import { type ReactNode, useState } from 'react';
import type { Agent, Tool, ToolInput } from '../../../../shared/client/index.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Select, TextArea, TextField } from '../ui/field.tsx';
import { Notice } from '../ui/states.tsx';
import { useWords } from '../words/index.ts';
import { usePatchAgent } from './queries.ts';
import { TargetFields, targetInput } from './target-fields.tsx';

const FIRST_SCHEMA = { type: 'object', properties: { query: { type: 'string' } } };

/** Edits `tool`, or adds one. */
export function ToolDialog({ seen, tool, onClose }: { seen: Agent; tool?: Tool; onClose(): void }): ReactNode {
  const t = useWords();
  const patch = usePatchAgent();
  const http = tool?.type === 'http' ? tool : undefined;
  const mcp = tool?.type === 'mcp' ? tool : undefined;
  const [type, setType] = useState<string>(tool?.type ?? 'http');
  const [name, setName] = useState(http?.name ?? '');
  const [description, setDescription] = useState(http?.description ?? '');
  const [schema, setSchema] = useState(JSON.stringify(http?.inputSchema ?? FIRST_SCHEMA, null, 2));
  const [allow, setAllow] = useState(mcp?.allow?.join(', ') ?? '');
  const [target, setTarget] = useState({ url: (http ?? mcp)?.url ?? '', headers: '' });

  function inputSchema(): Record<string, unknown> {
    try {
      return JSON.parse(schema);
    } catch (cause) {
      throw new Error(`${t.tools.badSchema} ${(cause as Error).message}`, { cause });
    }
  }
  function typed(): ToolInput {
    if (type === 'deliverables') return { type };
    // With their names sent back, the stored headers are kept even if both the name and the URL change.
    const remote = { ...targetInput(t, target), headerNames: (http ?? mcp)?.headerNames };
    if (type === 'mcp')
      return { type, ...remote, approval: mcp?.approval, allow: allow.match(/[^,\s]+/g) ?? undefined };
    return { type: 'http', name, description, inputSchema: inputSchema(), approval: http?.approval, ...remote };
  }
  async function submit(): Promise<void> {
    const tools = tool ? seen.tools.map((other) => (other === tool ? typed() : other)) : [...seen.tools, typed()];
    await patch(seen, { tools });
  }

  return (
    <FormDialog title={tool ? t.tools.edit : t.tools.add} action={t.common.save} submit={submit} onClose={onClose}>
      <Select label={t.tools.kind} disabled={Boolean(tool)} value={type} onValue={setType}>
        <option value="http">{t.tools.kinds.http}</option>
        <option value="mcp">{t.tools.kinds.mcp}</option>
        <option value="deliverables" disabled={seen.tools.some((other) => other.type === 'deliverables')}>
          {t.tools.kinds.deliverables}
        </option>
      </Select>
      {type === 'http' && (
        <>
          <TextField
            label={t.agents.name}
            hint={t.tools.nameHint}
            required
            pattern="[\w\-]{1,64}"
            value={name}
            onValue={setName}
          />
          <TextArea label={t.attach.when} required rows={2} value={description} onValue={setDescription} />
        </>
      )}
      {type === 'deliverables' ? (
        <Notice>{t.tools.deliverablesText}</Notice>
      ) : (
        <TargetFields stored={(http ?? mcp)?.headerNames} value={target} onValue={setTarget} />
      )}
      {type === 'http' && (
        <TextArea
          label={t.tools.schema}
          className="mono"
          rows={6}
          spellCheck={false}
          value={schema}
          onValue={setSchema}
        />
      )}
      {type === 'mcp' && <TextField label={t.tools.allow} hint={t.tools.allowHint} value={allow} onValue={setAllow} />}
    </FormDialog>
  );
}
