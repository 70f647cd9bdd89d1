import type { Run, RunStatus } from '../../shared/client/index.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readFlags } from './flags.ts';
import { columns, FILTER_FLAGS, FILTER_USAGE } from './table.ts';
import { oneLine } from './text.ts';

export const usage = `Usage: subthread runs [options]

Lists the workspace's runs, newest first.

  --status <name>   queued, running, waiting, completed, incomplete, failed or cancelled
  --pending         Only runs with a call that waits for an answer
${FILTER_USAGE}
  --limit <n>       How many at most (default: 20)
${CONNECTION_USAGE}`;

const FLAGS = {
  ...CONNECTION_FLAGS,
  ...FILTER_FLAGS,
  status: { type: 'string' },
  pending: { type: 'boolean' },
  limit: { type: 'string', default: '20' },
} as const;

/** What a reader most needs to know of a run: why it failed, what it waits for, or else what it was asked. */
function gist({ error, pending, prompt }: Run): string {
  if (error) return `${error.code}: ${error.detail}`;
  return pending.length > 0 ? `waits for ${pending.map(({ name }) => name).join(', ')}` : prompt;
}

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, FLAGS);
  if (!/^[1-9]\d*$/.test(flags.limit)) throw new StartError('--limit takes a whole number above 0.');
  const most = Number(flags.limit);
  const { agent, owner, since, until, pending } = flags;
  const search = { status: flags.status as RunStatus, agent, owner, since, until, pending, limit: Math.min(most, 100) };
  const runs: Run[] = [];
  for await (const found of connect(flags).runs.search(search)) if (runs.push(found) === most) break;

  if (flags.json) return console.log(JSON.stringify(runs));
  if (runs.length === 0) return console.log('No run matches.');
  const rows = runs.map((found) => [
    found.createdAt.replace(/\.\d+/, ''),
    found.status,
    found.agent,
    found.owner ?? null,
    found.thread,
    found.id,
    found.usage.inputTokens + found.usage.outputTokens,
    oneLine(gist(found), 60),
  ]);
  console.log(columns(['created', 'status', 'agent', 'owner', 'thread', 'run', 'tokens', ''], rows));
}
