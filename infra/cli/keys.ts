import type { Key, KeyInput } from '../../shared/client/index.ts';
import { type Action, runAction } from './actions.ts';
import { CONNECTION_USAGE } from './connect.ts';
import { wholeNumber } from './flags.ts';

export const usage = `Usage: subthread keys [ACTION] [options]

Manages the workspace's API keys. It needs the "admin" scope.

  list              List them (the default)
  create            Make one, and print it: it is never shown again
  delete ID         Revoke one

  --owner <id>      With list: only this owner's. With create: make an owner key
  --workspace <id>  With list or create, for the root key: in that workspace

With create:
  --scope <scope>   read, run, configure or admin; may be repeated (default: read and run)
  --name <text>     A label
  --expires <s>     Refuse it after this many seconds
  --agent <id>      An agent that the owner may talk to; may be repeated
  --traces          Let the owner see reasoning, tool calls and sub-agents' prompts
  --daily-tokens <n>
                    Start no run once the owner has used this many in the UTC day

${CONNECTION_USAGE}`;

const FLAGS = {
  owner: { type: 'string' },
  workspace: { type: 'string' },
  scope: { type: 'string', multiple: true },
  name: { type: 'string' },
  expires: { type: 'string' },
  agent: { type: 'string', multiple: true },
  traces: { type: 'boolean' },
  'daily-tokens': { type: 'string' },
} as const;

function describe({ id, name, scopes, owner, agents, traces, dailyTokens, expiresAt }: Key): string {
  const parts = [
    id,
    scopes.join(', '),
    name,
    owner && `owner ${owner}, with ${agents?.join(', ') || 'no agent'}`,
    traces && 'traces',
    dailyTokens !== undefined && `${dailyTokens} tokens a day`,
    expiresAt && `until ${expiresAt}`,
  ];
  return parts.filter(Boolean).join('  ');
}

const ACTIONS: Record<string, Action<typeof FLAGS>> = {
  list: {
    words: 0,
    flags: ['owner', 'workspace'],
    async act({ client, flags: { owner, workspace } }) {
      const json = await client.keys.list({ owner, workspace }).all();
      return { json, lines: json.length > 0 ? json.map(describe) : ['There are no keys.'] };
    },
  },
  create: {
    words: 0,
    flags: Object.keys(FLAGS) as (keyof typeof FLAGS)[],
    async act({ client, flags }) {
      const { owner, workspace, name, traces, agent: agents, scope = ['read', 'run'] } = flags;
      const json = await client.keys.create({
        ...{ owner, workspace, name, traces, agents },
        scopes: scope as KeyInput['scopes'],
        expiresInSeconds: wholeNumber(flags.expires, '--expires'),
        dailyTokens: wholeNumber(flags['daily-tokens'], '--daily-tokens'),
      });
      // The key stands alone, so that a shell can capture it.
      return { json, lines: [json.key] };
    },
  },
  delete: {
    words: 1,
    async act({ client, id }) {
      await client.keys.delete(id);
      return { json: { deleted: id }, lines: [`The key ${id} is revoked.`] };
    },
  },
};

export function run(args: string[]): Promise<void> {
  return runAction(args, FLAGS, ACTIONS);
}
