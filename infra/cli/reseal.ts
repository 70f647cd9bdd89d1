import type { Resealed } from '../../shared/client/index.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { EXIT } from './exit.ts';
import { readFlags } from './flags.ts';
import { count } from './text.ts';

export const usage = `Usage: subthread reseal [options]

Encrypts the stored headers and webhook secrets of every workspace under the first of the header keys. It needs the
root key, and is safe to repeat. It exits with 2 if some open under none of the keys.

${CONNECTION_USAGE}`;

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, CONNECTION_FLAGS);
  const client = connect(flags);
  const none = (): Record<Resealed['status'], string[]> => ({ current: [], resealed: [], unreadable: [] });
  const [agents, webhooks] = [none(), none()];
  for await (const { id, status } of client.workspaces.list()) {
    if (status !== 'active') continue;
    for await (const { agent, webhook, status } of client.workspaces.reseal(id)) {
      (agent ? agents : webhooks)[status].push(`${id}/${agent ?? webhook}`);
    }
  }

  const { resealed, unreadable } = agents;
  if (unreadable.length + webhooks.unreadable.length > 0) process.exitCode = EXIT.failed;
  if (flags.json)
    return console.log(JSON.stringify({ resealed, unreadable, webhooks: { ...webhooks, current: undefined } }));
  console.log(`${count(resealed.length, 'agent')} resealed.`);
  if (webhooks.resealed.length > 0) console.log(`${count(webhooks.resealed.length, 'webhook')} resealed.`);
  for (const webhook of webhooks.unreadable) {
    console.error(`subthread: no key opens the secret of the webhook ${webhook}; list its key too, or rotate it.`);
  }
  for (const agent of unreadable) {
    console.error(`subthread: no key opens the headers of ${agent}; list its key too, or send the headers again.`);
  }
}
