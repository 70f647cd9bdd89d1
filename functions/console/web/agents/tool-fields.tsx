import type { ReactNode } from 'react';
import type { Draft } from '../forms/drafts.ts';
import { Check, Select, TextArea, TextField } from '../ui/field.tsx';
import { useWords } from '../words/index.ts';
import { ApprovalField } from './approval.tsx';
import { useProviders } from './queries.ts';
import { TargetFields } from './target-fields.tsx';
import type { ToolValues } from './tool-values.ts';

type Fields = Pick<Draft<ToolValues>, 'values' | 'change'>;

function Naming({ values, change }: Fields): ReactNode {
  const t = useWords();
  return (
    <>
      <TextField
        name="tools.name"
        label={t.agents.name}
        hint={t.tools.nameHint}
        rule={t.tools.nameRule}
        required
        pattern="\s*[\w\-]{1,64}\s*"
        spellCheck={false}
        autoCapitalize="off"
        value={values.name}
        onValue={(name) => change({ name })}
      />
      <TextArea
        name="tools.description"
        label={t.attach.when}
        required
        rows={2}
        value={values.description}
        onValue={(description) => change({ description })}
      />
    </>
  );
}

function LambdaFields({ values, change }: Fields): ReactNode {
  const t = useWords();
  const offered = useProviders()?.toolFunctions ?? [];
  return (
    <div className="field-grid">
      <Select
        name="tools.function"
        label={t.tools.function}
        hint={offered.length === 0 && t.tools.noFunctions}
        required
        value={values.function}
        onValue={(name) => change({ function: name })}
      >
        <option value="" disabled>
          {t.tools.chooseFunction}
        </option>
        {[...new Set([...offered, values.function])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
      <TextField
        name="tools.secrets"
        label={t.tools.secrets}
        hint={t.tools.secretsHint}
        rule={t.tools.nameRule}
        spellCheck={false}
        value={values.secrets}
        onValue={(secrets) => change({ secrets })}
      />
    </div>
  );
}

function AllowFields({ values, change }: Fields): ReactNode {
  const t = useWords();
  return (
    <>
      <Check label={t.tools.allowAll} checked={values.allowAll} onValue={(allowAll) => change({ allowAll })} />
      {!values.allowAll && (
        <TextField
          name="tools.allow"
          label={t.tools.allow}
          hint={t.tools.allowHint}
          spellCheck={false}
          value={values.allow}
          onValue={(allow) => change({ allow })}
        />
      )}
    </>
  );
}

/** The fields that the chosen kind of tool has. `stored` and `version` are as for `TargetFields`. */
export function ToolFields(props: Fields & { stored?: string[]; version: number }): ReactNode {
  const t = useWords();
  const { values, change } = props;
  const { type } = values;
  const named = type === 'http' || type === 'lambda' || type === 'client';
  return (
    <>
      {named && <Naming {...props} />}
      {(type === 'http' || type === 'mcp') && <TargetFields under="tools" {...props} />}
      {type === 'lambda' && <LambdaFields {...props} />}
      {type === 'mcp' && <AllowFields {...props} />}
      {named && (
        <TextArea
          name="tools.inputSchema"
          label={t.tools.schema}
          className="mono"
          required
          rows={6}
          spellCheck={false}
          value={values.inputSchema}
          onValue={(inputSchema) => change({ inputSchema })}
        />
      )}
      {type !== 'client' && type !== 'deliverables' && (
        <ApprovalField withSome={type === 'mcp'} value={values.approval} onValue={(approval) => change({ approval })} />
      )}
      {type === 'mcp' && values.approval === 'some' && (
        <TextField
          name="tools.approval"
          label={t.approval.tools}
          hint={t.tools.listHint}
          spellCheck={false}
          value={values.approvalFor}
          onValue={(approvalFor) => change({ approvalFor })}
        />
      )}
    </>
  );
}
