import type { Resealed } from '../../shared/client/index.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { EXIT } from './exit.ts';
import { readFlags } from './flags.ts';
import { count } from './text.ts';

export const usage = `Usage: subthread reseal [options]

Encrypts the stored headers of every workspace under the first of the header keys. It needs the root key, and is safe
to repeat. It exits with 2 if some headers open under none of the keys.

${CONNECTION_USAGE}`;

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, CONNECTION_FLAGS);
  const client = connect(flags);
  const found: Record<Resealed['status'], string[]> = { current: [], resealed: [], unreadable: [] };
  for await (const { id, status } of client.workspaces.list()) {
    if (status !== 'active') continue;
    for await (const result of client.workspaces.reseal(id)) found[result.status].push(`${id}/${result.agent}`);
  }

  const { resealed, unreadable } = found;
  if (unreadable.length > 0) process.exitCode = EXIT.failed;
  if (flags.json) return console.log(JSON.stringify({ resealed, unreadable }));
  console.log(`${count(resealed.length, 'agent')} resealed.`);
  for (const agent of unreadable) {
    console.error(`subthread: no key opens the headers of ${agent}; list its key too, or send the headers again.`);
  }
}
