import { isDeepStrictEqual } from 'node:util';
import type { AgentDefinition } from '../../shared/contract/agent-versions.ts';
import type { Agent, AgentInput } from '../../shared/contract/agents.ts';
import type { Answer, KeyedCall } from '../../shared/http/call.ts';
import { openHeaders } from '../../shared/runtime/sealing.ts';
import { all } from '../../shared/store/listing.ts';
import { type AgentBody, type Revision, revisionOf, type StoredAgent, targetsOf } from '../../shared/store/records.ts';
import { definitionOf, viewAgent, viewVersion } from '../../shared/views/agent.ts';
import { type AgentEdit, editAgent } from './agent-edit.ts';
import { checkToolNames } from './graph.ts';
import { withETag } from './versioned.ts';

interface Save {
  id: string;
  before: StoredAgent | undefined;
  input: AgentInput;
  /** What fields that `input` leaves out fall back to. */
  base?: Partial<AgentBody>;
  restoredFrom?: number;
}

/** Sealing is random, so headers are compared by their values. Those that no key opens are compared as they are stored. */
function headerValues({ services, owner }: AgentEdit, agent: AgentBody): Promise<unknown[]> {
  const targets = targetsOf(agent).filter(({ headers }) => headers);
  return Promise.all(targets.map(async (target) => (await openHeaders(services, owner, target)) ?? target.headers));
}

async function changesHeaders(edit: AgentEdit, before: AgentBody, after: AgentBody): Promise<boolean> {
  const sealed = (agent: AgentBody): Set<unknown> =>
    new Set(targetsOf(agent).flatMap(({ headers }) => headers?.sealed ?? []));
  if (isDeepStrictEqual(sealed(before), sealed(after))) return false;
  return !isDeepStrictEqual(await headerValues(edit, before), await headerValues(edit, after));
}

/** Fields are compared as JSON text, because the order of a schema's properties matters to a model. */
async function changedFields(edit: AgentEdit, before: AgentBody, after: AgentBody): Promise<string[]> {
  const [old, next] = [definitionOf(before), definitionOf(after)];
  const fields = Object.keys(next) as (keyof AgentDefinition)[];
  const changed = fields.filter((field) => JSON.stringify(old[field]) !== JSON.stringify(next[field]));
  return (await changesHeaders(edit, before, after)) ? [...changed, 'headers'] : changed;
}

/** Checks and writes an agent, as its next version if that changes anything. Undefined if another write came first. */
export async function saveAgent(
  { services, workspace, caller }: KeyedCall,
  { id, before, input, base = {}, restoredFrom }: Save,
): Promise<Answer<Agent> | undefined> {
  const edit = { services, owner: { workspace: workspace.id, agent: id }, before };
  const edited = await editAgent(edit, input, base);
  if (input.tools) {
    const attached = await all(workspace.attachmentsOf(id).list());
    const attachmentIds = attached.map((attachment) => attachment.id);
    checkToolNames('tools', edited.tools, attachmentIds);
  }

  let revision: Revision = { number: 1, at: services.now(), keyId: caller.keyId };
  if (before) {
    const current = revisionOf(before);
    const changed = await changedFields(edit, before, edited);
    if (changed.length > 0) await workspace.agentVersions.keep(before.inner, viewVersion(before));
    revision = changed.length > 0 ? { ...revision, number: current.number + 1, changed, restoredFrom } : current;
  }
  const written = await workspace.agents.replace(id, { ...edited, revision }, before);
  return written && withETag(viewAgent(written), { created: !before });
}
