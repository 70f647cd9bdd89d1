import type { Caller } from './caller.ts';

export const WORKSPACES = ['default', 'tenant'];
export const HASTY_LIMITS = { timeoutSeconds: 6, maxDelegations: 3 };

const look = {
  type: 'http',
  name: 'look',
  description: 'Looks.',
  url: 'https://outside.invalid/tool',
  inputSchema: {},
};
const small = { tools: [look, { type: 'deliverables' }], contextTokens: 2_000 };

const AGENTS = {
  boss: small,
  hasty: { ...small, limits: HASTY_LIMITS },
  lead: small,
  hand: { ...small, tools: [...small.tools, { type: 'mcp', url: 'https://outside.invalid/mcp' }] },
  remote: { endpoint: { url: 'https://outside.invalid/agent' } },
};

const toLead = { team: ['lead', 'shared'], once: ['lead', 'isolated'] };

/** Parent, then attachment, then target and mode. */
export const ATTACHMENTS: Record<string, Record<string, string[]>> = {
  boss: { ...toLead, service: ['remote', 'shared'] },
  hasty: toLead,
  lead: { crew: ['hand', 'shared'], temp: ['hand', 'isolated'] },
};

/** Every prompt in the second workspace brings a secret, which all its servers need. The first has none. */
export function secretOf(workspace: string, marker: string): string | undefined {
  return workspace === WORKSPACES[1] ? `secret-${marker.slice(1, -1)}-token` : undefined;
}

function needingSecret(agent: object): object {
  const headers = { 'X-Token': '{{secrets.token}}' };
  return JSON.parse(JSON.stringify(agent), (_, value) => (value.url ? { ...value, headers } : value));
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
        await inside.request('putAttachment', { agent, attachment }, { target, sessionMode, description: 'Helps.' });
      }
    }
  }
  return key;
}
