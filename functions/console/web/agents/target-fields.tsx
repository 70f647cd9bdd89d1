import type { ReactNode } from 'react';
import type { Draft } from '../forms/drafts.ts';
import { FieldError } from '../forms/errors.ts';
import { Check, TextArea, TextField } from '../ui/field.tsx';
import { useWords, type Words } from '../words/index.ts';

/** Where a tool or an endpoint agent is reached, as typed. */
export interface TargetValues {
  url: string;
  headers: string;
  dropHeaders: boolean;
  /** The agent's version when the user began to replace its headers; 0 while they are untouched. */
  headersSince: number;
}

/** The field of the request that it is in. */
type Under = 'tools' | 'endpoint';

export function targetValues(url = ''): TargetValues {
  return { url, headers: '', dropHeaders: false, headersSince: 0 };
}

/** Headers are left out unless some were typed or the stored ones are dropped; the service then keeps what it has. */
export function targetInput(
  t: Words,
  under: Under,
  { url, headers, dropHeaders }: TargetValues,
): { url: string; headers?: Record<string, string> } {
  const pairs = new Map<string, string>();
  for (const [index, line] of headers.split('\n').entries()) {
    if (!line.trim()) continue;
    const [, name, value = ''] = /^\s*([^:\s]+)\s*:(.*)$/.exec(line) ?? [];
    if (!name) throw new FieldError(`${under}.headers`, t.tools.badHeader(index + 1));
    if (pairs.has(name)) throw new FieldError(`${under}.headers`, t.problems.about(name, t.faults.repeated({})));
    pairs.set(name, value.trim());
  }
  return { url: url.trim(), headers: pairs.size > 0 || dropHeaders ? Object.fromEntries(pairs) : undefined };
}

interface Props extends Pick<Draft<TargetValues>, 'values' | 'change'> {
  under: Under;
  /** The names of the headers that are stored, and the agent's version when the form was opened. */
  stored?: string[];
  version?: number;
}

export function TargetFields({ under, values, change, stored = [], version = 0 }: Props): ReactNode {
  const t = useWords();
  function changeHeaders(some: Partial<TargetValues>): void {
    const { headers, dropHeaders, headersSince } = { ...values, ...some };
    change({ ...some, headersSince: headers || dropHeaders ? headersSince || version : 0 });
  }
  return (
    <>
      <TextField
        name={`${under}.url`}
        label={t.tools.url}
        type="url"
        required
        placeholder="https://"
        value={values.url}
        onValue={(url) => change({ url })}
      />
      <TextArea
        name={`${under}.headers`}
        label={t.tools.headers}
        hint={stored.length > 0 ? t.tools.headersStored(stored.join(', ')) : t.tools.headersHint}
        className="mono"
        rows={2}
        spellCheck={false}
        autoComplete="off"
        placeholder="Authorization: Bearer …"
        value={values.headers}
        onValue={(headers) => changeHeaders({ headers })}
      />
      {stored.length > 0 && (
        <Check
          label={t.tools.dropHeaders}
          checked={values.dropHeaders}
          onValue={(dropHeaders) => changeHeaders({ dropHeaders })}
        />
      )}
    </>
  );
}
