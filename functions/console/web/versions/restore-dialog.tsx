import type { ReactNode } from 'react';
import type { Agent, AgentVersion } from '../../../../shared/client/index.ts';
import type { StoredRemote } from '../../../../shared/contract/kept-headers.ts';
import { restoredHeaders } from '../../../../shared/contract/restored-headers.ts';
import { useWrite } from '../agents/queries.ts';
import { codeOf, useAccess } from '../app/access.ts';
import type { Attempt } from '../forms/attempt.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toasts.tsx';
import { Changes } from './changes.tsx';
import { useVersionWords } from './words.ts';

function listed(remotes: StoredRemote[]): string {
  return remotes.map(({ name, url, headerNames }) => `${headerNames.join(', ')} (${name ?? url})`).join(', ');
}

interface Props {
  agent: Agent;
  earlier: AgentVersion;
  onClose(): void;
}

/** It restores only over the agent whose differences it shows. */
export function RestoreDialog({ agent, earlier, onClose }: Props): ReactNode {
  const words = useVersionWords();
  const { client } = useAccess();
  const write = useWrite();
  const { missing, erased } = restoredHeaders(earlier.agent, agent);

  async function restore({ repeated }: Attempt): Promise<void> {
    const options = { ifMatch: agent.etag, dropMissingHeaders: missing.length > 0 };
    try {
      await client.agents.restore(agent.id, earlier.version, options);
    } catch (error) {
      if (!repeated || codeOf(error) !== 'precondition_failed') throw error;
      // The change in the way may be this restore, whose answer was lost.
      const { items } = await client.agents.versions(agent.id, { limit: 1 }).page();
      if (items[0]?.restoredFrom !== earlier.version) throw error;
    }
  }

  return (
    <FormDialog
      name={`restore ${agent.id} ${earlier.version}`}
      title={words.restoreNamed(earlier.version)}
      lead={words.restoreLead}
      shape="wide"
      action={words.restore}
      danger={erased.length > 0}
      submit={(attempt) => write(restore(attempt))}
      done={() => toast(words.restored(earlier.version))}
      onClose={onClose}
    >
      {missing.length > 0 && <Notice tone="warning">{words.missing(listed(missing))}</Notice>}
      {erased.length > 0 && <Notice tone="warning">{words.erased(listed(erased))}</Notice>}
      <Changes before={agent} after={earlier.agent} otherwise={<Notice>{words.same}</Notice>} />
    </FormDialog>
  );
}
