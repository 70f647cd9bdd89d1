import type { Remark } from '../checks/seen.ts';
import type { Caller } from './caller.ts';

export const WORKSPACES = ['default', 'tenant'];
export const PENDING_SECONDS = 600;
export const HASTY_LIMITS = { timeoutSeconds: 6, maxDelegations: 3, pendingSeconds: PENDING_SECONDS };

const look = {
  type: 'http',
  name: 'look',
  description: 'Looks.',
  url: 'https://outside.invalid/tool',
  inputSchema: {},
};
const pay = { ...look, name: 'pay', description: 'Pays.', approval: true };
const ask = { type: 'client', name: 'ask', description: 'Asks.', inputSchema: {} };
const small = {
  tools: [look, pay, ask, { type: 'deliverables' }],
  contextTokens: 2_000,
  limits: { pendingSeconds: PENDING_SECONDS },
};

const AGENTS = {
  boss: small,
  hasty: { ...small, limits: HASTY_LIMITS },
  lead: small,
  hand: { ...small, tools: [...small.tools, { type: 'mcp', url: 'https://outside.invalid/mcp' }] },
  remote: { endpoint: { url: 'https://outside.invalid/agent' } },
};

const toLead = { team: ['lead', 'shared'], once: ['lead', 'isolated'] };

/** Parent, then attachment, then target and mode. A call to `gated` needs an approval. */
export const ATTACHMENTS: Record<string, Record<string, string[]>> = {
  boss: { ...toLead, service: ['remote', 'shared'] },
  hasty: toLead,
  lead: { crew: ['hand', 'shared'], temp: ['hand', 'isolated'], gated: ['hand', 'isolated'] },
};

/** Every prompt in the second workspace brings a secret, which all its servers need. The first has none. */
export function secretOf(workspace: string, marker: string): string | undefined {
  return workspace === WORKSPACES[1] ? `secret-${marker.slice(1, -1)}-token` : undefined;
}

function needingSecret(agent: object): object {
  const headers = { 'X-Token': '{{secrets.token}}' };
  return JSON.parse(JSON.stringify(agent), (_, value) => (value.url ? { ...value, headers } : value));
}

/** Changes which of an agent's tools need an approval, or where one leads, under whatever runs are open. */
export async function remark(caller: Caller, agent: string, change: Remark['change']): Promise<void> {
  const { seen, clock } = caller.world;
  if (seen.remark) return;
  const [before, after] = {
    add: [look, { ...look, approval: true }],
    remove: [pay, { ...pay, approval: false }],
    move: [pay, { ...pay, url: 'https://outside.invalid/moved' }],
  }[change];
  const body = { tools: AGENTS[agent].tools.map((tool) => (tool === before ? after : tool)) };
  const { workspace } = caller;
  seen.remark = { workspace, agent, change, sentAt: clock.now };
  await caller.request('patchAgent', { agent }, workspace === WORKSPACES[0] ? body : needingSecret(body));
  seen.remark.answeredAt = clock.now;
}

/** The same agents in two workspaces. Returns the second one's key. */
export async function hire(caller: Caller): Promise<string> {
  const scopes = ['read', 'run', 'configure', 'admin'];
  const { key } = await caller.request('createKey', {}, { scopes, workspace: WORKSPACES[1] });
  for (const inside of [caller, caller.inTenant(key)]) {
    for (const [agent, body] of Object.entries(AGENTS))
      await inside.request('putAgent', { agent }, inside === caller ? body : needingSecret(body));
    for (const [agent, attachments] of Object.entries(ATTACHMENTS)) {
      for (const [attachment, [target, sessionMode]] of Object.entries(attachments)) {
        const body = { target, sessionMode, description: 'Helps.', approval: attachment === 'gated' };
        await inside.request('putAttachment', { agent, attachment }, body);
      }
    }
  }
  return key;
}
