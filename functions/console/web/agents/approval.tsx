import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Attachment } from '../../../../shared/client/index.ts';
import { Select } from '../ui/field.tsx';
import { useWords } from '../words/index.ts';

type Approval = Attachment['approval'];

/** `some`: only those of an MCP server's tools that are listed. */
export type ApprovalChoice = 'never' | 'always' | 'owner' | 'some';

export function choiceOf(approval: Approval | string[] | undefined): ApprovalChoice {
  if (Array.isArray(approval)) return 'some';
  if (approval === 'owner') return approval;
  return approval ? 'always' : 'never';
}

export function approvalOf(choice: ApprovalChoice): Approval {
  return choice === 'owner' ? choice : choice !== 'never';
}

interface Props {
  value: ApprovalChoice;
  onValue(choice: ApprovalChoice): void;
  withSome?: boolean;
}

export function ApprovalField({ value, onValue, withSome }: Props): ReactNode {
  const t = useWords();
  return (
    <Select
      label={t.approval.label}
      hint={value !== 'never' && t.approval.hints[value]}
      value={value}
      onValue={(choice) => onValue(choice as ApprovalChoice)}
    >
      {Object.entries(t.approval.choices)
        .filter(([choice]) => withSome || choice !== 'some')
        .map(([choice, label]) => (
          <option key={choice} value={choice}>
            {label}
          </option>
        ))}
    </Select>
  );
}

export function ApprovalBadge({ approval }: { approval?: Approval | string[] }): ReactNode {
  const t = useWords();
  return (
    (Array.isArray(approval) ? approval.length > 0 : approval) && (
      <span className="badge" data-tone="warning">
        <ShieldCheck />
        {t.approval.label}
      </span>
    )
  );
}
