import type { ReactNode } from 'react';
import type { AgentDefinition } from '../../../../shared/client/index.ts';
import Comparison from '../runs/comparison.tsx';
import { useWords, type Words } from '../words/index.ts';
import { useVersionWords } from './words.ts';

type Field = keyof AgentDefinition;

function linesOf(t: Words, field: Field, agent: AgentDefinition): string[] {
  if (field === 'limits' || field === 'contextTokens') {
    const names: Record<string, string> = t.limits.names;
    const limits = field === 'limits' ? agent.limits : { contextTokens: agent.contextTokens };
    return Object.entries(limits).map(([name, most]) => `${names[name] ?? name} = ${t.format.number(most)}`);
  }
  const items: unknown[] = [agent[field] ?? []].flat();
  return items.map((item) => (typeof item === 'object' ? JSON.stringify(item, null, 2) : String(item)));
}

/** Every line gets its end, or the last would count as changed when another is added after it. */
function textOf(t: Words, field: Field, agent: AgentDefinition | undefined): string {
  return (agent ? linesOf(t, field, agent) : []).map((line) => line && `${line}\n`).join('');
}

interface Props {
  /** Without it, all of `after` is new. */
  before: AgentDefinition | undefined;
  after: AgentDefinition;
  /** Shown if no field differs. */
  otherwise?: ReactNode;
}

export function Changes({ before, after, otherwise }: Props): ReactNode {
  const t = useWords();
  const { headers: _, ...labels } = useVersionWords().fields;
  const changes = (Object.keys(labels satisfies Record<Field, string>) as Field[])
    .map((field) => ({ field, before: textOf(t, field, before), after: textOf(t, field, after) }))
    .filter((change) => change.before !== change.after);
  if (changes.length === 0) return otherwise;
  return changes.map(({ field, ...texts }) => (
    <div key={field} className="version-change">
      <h3>{labels[field]}</h3>
      <Comparison {...texts} />
    </div>
  ));
}
